<!-- @component `/tree` and `/rewind`: the places that the conversation can go on from. -->
<script lang="ts">
  import { CornerDownRight, GitBranch } from 'lucide';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { runCommand } from '../composer/submit';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { linesOf, type Line } from './tree';

  const STEP = 200;
  const DEEPEST_INDENT = 5;
  const FORK = /^branch: /;
  const { kind, onclose }: { kind: 'tree' | 'rewind'; onclose(): void } = $props();
  const computer = useComputer();
  const { connection } = computer;
  const { id: session, facts } = useConversation();
  let limit = $state(STEP);
  let name = $state('');

  // The list comes as an event. It is asked for again when a turn or another client has changed it.
  const latest = () => facts.latest(kind === 'tree' ? 'tree_view' : 'checkpoint_view');
  const stale = latest();
  const asked = new Query(connection, () => {
    void facts.running;
    return connection.call('command', { session, input: `/${kind}` });
  });
  const view = $derived(latest());
  const lines = $derived.by((): Line[] | undefined => {
    if (!view || view === stale) return undefined;
    if (view.type === 'tree_view') return linesOf(view.nodes);
    return view.items.map((item) => ({
      ...item,
      parent_id: null,
      active: false,
      depth: 0,
      turnsOff: false,
      current: true,
    }));
  });

  async function run(input: string) {
    if (await attempt(() => runCommand(computer, session, input))) onclose();
  }

  function fork(event: SubmitEvent) {
    event.preventDefault();
    void run(`/fork ${name}`);
  }

  const inView = (line: Element) => line.scrollIntoView({ block: 'center' });
</script>

{#snippet forking()}
  <form class="row" onsubmit={fork}>
    <input class="field" aria-label={te.branchName} placeholder={te.branchName} bind:value={name} />
    <Button type="submit" icon={GitBranch} disabled={facts.running}>{te.fork}</Button>
  </form>
{/snippet}

<Sheet title={t.views[kind]} {onclose} footer={kind === 'tree' ? forking : undefined}>
  <p class="note aside">{kind === 'tree' ? te.treeText : te.rewindText}</p>
  {#if facts.running}<Notice tone="warn">{te.afterTheTurn}</Notice>{/if}
  <Loaded query={{ value: lines, error: asked.error }}>
    {#snippet children(lines)}
      {#if lines.length > limit}<Button kind="quiet" onclick={() => (limit += STEP)}>{t.showOlder}</Button>{/if}
      {#if lines.length}
        <div class="card">
          {#each lines.slice(-limit) as line (line.id)}
            {const { id, label, depth, turnsOff, current, active } = $derived(line)}
            <Row
              title={kind === 'tree' ? label.replace(FORK, '') : label}
              disabled={facts.running}
              onclick={() => (active ? onclose() : run(`${kind === 'tree' ? '/checkout' : '/rewind'} ${id}`))}
            >
              {#snippet lead()}
                <span
                  class={['row mark', { current }]}
                  style:margin-left="{Math.min(depth, DEEPEST_INDENT) * 20}px"
                  {@attach (active || (kind === 'rewind' && line === lines.at(-1))) && inView}
                >
                  {#if kind === 'tree' && FORK.test(label)}
                    <Icon icon={GitBranch} size={16} />
                  {:else if turnsOff}
                    <Icon icon={CornerDownRight} size={16} />
                  {:else}
                    <i></i>
                  {/if}
                </span>
              {/snippet}
              {#if active}<span class="tag">{te.here}</span>{/if}
            </Row>
          {/each}
        </div>
      {:else}
        <Notice>{te.noRequests}</Notice>
      {/if}
    {/snippet}
  </Loaded>
</Sheet>

<style>
  .mark {
    flex: none;
    justify-content: center;
    width: 16px;
    color: var(--muted);
  }
  .current,
  .tag {
    color: var(--accent);
  }
  .tag {
    background: var(--accent-soft);
  }
  i {
    width: 8px;
    height: 8px;
    border: 1.5px solid;
    border-radius: 50%;
  }
  .current i {
    background: currentColor;
  }
</style>
