<script lang="ts">
  import { Bot, Cpu, Folder, GitBranch, MessageCircle } from 'lucide';
  import { tick, untrack } from 'svelte';
  import { go, route } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { keep, recall } from '../../lib/storage';
  import { Query } from '../../link/query.svelte';
  import type { ApprovalMode } from '../../protocol';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import ValueRow from '../../ui/ValueRow.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import Composer from '../composer/Composer.svelte';
  import ModelList from '../composer/ModelList.svelte';
  import ModePicker from '../composer/ModePicker.svelte';
  import { checkLength, submit } from '../composer/submit';
  import { useComputer } from '../computers/computer.svelte';
  import { askCatalog, hasChoice } from '../gateway/catalog';
  import GatewayRow from '../gateway/GatewayRow.svelte';
  import { engineName } from './engines.svelte';
  import FolderPicker from './FolderPicker.svelte';

  /** An empty `cwd` is a chat. What is left out is the computer's default. */
  type Choices = { cwd?: string; engine?: string; model?: string; mode?: ApprovalMode; gateway?: boolean };

  const { cwd: asked }: { cwd?: string } = $props();
  const computer = useComputer();
  const { connection, engines, projects } = computer;
  const key = `${computer.saved.id}.new-session`;
  const draft = computer.drafts.of('');
  const choices = $state<Choices>(recall(key) ?? {});
  choices.cwd = untrack(() => asked) ?? choices.cwd;
  let worktree = $state(false);
  let picking = $state<'folder' | 'engine' | 'model'>();

  const cwd = $derived(choices.cwd ?? projects.all[0]?.path ?? '');
  const engine = $derived(engines.get(choices.engine) ?? engines.startable.find(({ ready }) => ready));
  const info = $derived(engine ?? engines.get('jucode'));
  const mode = $derived(choices.mode === 'plan' && !info?.plan_mode ? undefined : choices.mode);
  const folder = new Query(connection, async () => cwd && connection.call('fs_list', { path: cwd, dirs_only: true }));
  const inRepository = $derived(Boolean(folder.value && folder.value.git));
  const canChoose = $derived(hasChoice(info?.engine));
  const catalog = askCatalog(connection, () => canChoose);
  /** A choice of the gateway holds until it is taken back, so that no session runs on another account unasked. */
  const gateway = $derived(canChoose && Boolean(choices.gateway));
  const models = $derived(
    gateway
      ? catalog.value?.models.map(({ name, display_name }) => ({ model: name, label: display_name }))
      : info?.models.map((model) => ({ model })),
  );
  const model = $derived(choices.model ?? (gateway ? undefined : info?.models[0]));

  function choose(change: Choices) {
    keep(key, Object.assign(choices, change));
    picking = undefined;
  }

  const start = () =>
    attempt(async () => {
      checkLength(draft);
      const place = cwd ? { cwd, worktree: worktree && inRepository } : { chat: true };
      const options = { model: choices.model, approval_mode: mode, jucode_gateway: gateway || undefined };
      const { session } = await connection.call('session_create', { ...place, engine: info?.engine, options });
      choose({ cwd });
      // An engine can take seconds to start, and the user may have gone elsewhere.
      if (route.screen === 'new') go(computer.link('session', { id: session }), { replace: true });
      // Watched first, or its first approval could be put off as if nobody were there.
      await tick();
      await submit(computer, session, draft);
    });
</script>

<TopBar title={t.newSession} back={computer.link('home')} />
<div class="column screen">
  <div class="scroll">
    <div class="measure stack">
      <h2>{t.newHeading}</h2>
      <div class="card">
        <ValueRow
          icon={cwd ? Folder : MessageCircle}
          title={t.project}
          value={cwd ? projects.nameOf(cwd) : t.plainChat}
          onclick={() => (picking = 'folder')}
        />
        <ValueRow
          icon={Bot}
          title={t.engine}
          value={engineName(info?.engine ?? 'jucode')}
          onclick={() => (picking = 'engine')}
        />
        {#if info && (gateway || (canChoose && catalog.value?.signed_in))}
          <GatewayRow engine={info.engine} on={gateway} onchange={(gateway) => choose({ gateway, model: undefined })} />
        {/if}
        <ValueRow icon={Cpu} title={t.model} value={model ?? t.default} onclick={() => (picking = 'model')} />
        {#if inRepository}
          <Row icon={GitBranch} title={t.worktree} detail={t.worktreeDetail}>
            {#snippet action()}<Switch label={t.worktree} bind:checked={worktree} />{/snippet}
          </Row>
        {/if}
      </div>
      {#if info && !info.ready}<Notice tone="warn"><WithCode text={info.detail} /></Notice>{/if}
    </div>
  </div>
  <Composer {draft} placeholder={t.firstMessage} onsend={start}>
    <ModePicker {mode} withPlan={info?.plan_mode} onpick={(mode) => choose({ mode })} />
  </Composer>
</div>

{#if picking === 'folder'}
  <FolderPicker {cwd} onpick={(cwd) => choose({ cwd })} onclose={() => (picking = undefined)} />
{:else if picking === 'engine'}
  <Sheet title={t.engine} onclose={() => (picking = undefined)}>
    <div class="card">
      {#each engines.startable as { engine, ready } (engine)}
        <Row
          title={engineName(engine)}
          detail={ready ? undefined : t.notFound}
          selected={engine === info?.engine}
          onclick={() => choose({ engine, model: undefined })}
        />
      {/each}
    </div>
  </Sheet>
{:else if picking === 'model'}
  <Sheet title={t.model} onclose={() => (picking = undefined)}>
    <ModelList models={models ?? []} current={model} onpick={(model) => choose({ engine: info?.engine, model })} />
  </Sheet>
{/if}

<style>
  .scroll {
    display: flex;
  }
  .stack {
    margin-top: auto;
    padding: 16px 10px 12px;
  }
  h2 {
    margin: 0 8px 8px;
    font-size: var(--text-xl);
    letter-spacing: -0.02em;
    line-height: 1.2;
  }
  @media (min-width: 860px) {
    .screen {
      --measure: 680px;
      justify-content: center;
      padding-bottom: 10vh;
    }
    .scroll {
      flex: 0 1 auto;
    }
  }
</style>
