<!-- @component What a skill is and where it comes from, before it is installed or removed. -->
<script lang="ts">
  import { Download } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { ts } from '../../i18n/skills';
  import { causeOf } from '../../lib/format';
  import type { CatalogSkill } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';

  interface Props {
    skill: CatalogSkill;
    backend: string;
    onchanged(skill: CatalogSkill): void;
    onclose(): void;
  }

  const { skill, backend, onchanged, onclose }: Props = $props();
  const computer = useComputer();
  let busy = $state(false);
  let removing = $state(false);
  let error = $state<string>();

  async function install() {
    // The sheet may be closed before the download ends.
    const wanted = skill;
    [busy, error] = [true, undefined];
    try {
      const { path } = await computer.connection.call('skill_install', {
        source: wanted.source,
        skill: wanted.id,
        backend,
      });
      onchanged(wanted);
      toast(ts.installedIn(wanted.name, computer.shortPath(path)));
    } catch (cause) {
      error = causeOf(cause);
      if (closed) toast(`${wanted.name}: ${error}`);
    }
    busy = false;
  }

  async function remove() {
    const wanted = skill;
    if (await attempt(() => computer.connection.call('skill_remove', { skill: wanted.id, backend }))) onchanged(wanted);
  }

  let closed = false;
  $effect(() => () => (closed = true));
</script>

<Sheet title={skill.name} {onclose}>
  <p class="aside" dir="auto">{skill.description}</p>
  {#if skill.tags.length}
    <p class="row tags">
      {#each skill.tags as tag, index (index)}<span class="tag">{tag}</span>{/each}
    </p>
  {/if}
  <div class="card">
    <Row title={ts.source}><span class="note">{ts.sources[skill.source]}</span></Row>
    {#if skill.license}<Row title={ts.license} detail={skill.license} />{/if}
    {#if /^https?:\/\//.test(skill.homepage)}
      <Row title={ts.homepage}>
        {#snippet detail()}<a href={skill.homepage} target="_blank" rel="noopener noreferrer">
            {skill.homepage}
          </a>{/snippet}
      </Row>
    {/if}
  </div>
  {#if !skill.redistributable}
    <Notice tone="warn">{ts.notRedistributable}</Notice>
  {:else}
    <Notice>{skill.installed ? ts.replaces : ts.caution}</Notice>
  {/if}
  {#if error}<Notice tone="danger">{error}</Notice>{/if}
  {#snippet footer()}
    {#if skill.installed}<Button disabled={busy} onclick={() => (removing = true)}>{t.remove}</Button>{/if}
    <Button kind="primary" icon={Download} {busy} disabled={busy || !skill.redistributable} onclick={install}>
      {skill.installed ? ts.reinstall : ts.install}
    </Button>
  {/snippet}
</Sheet>

{#if removing}
  <Confirm
    title={ts.removeNamed(skill.name)}
    text={ts.removeText}
    action={t.remove}
    onconfirm={remove}
    onclose={() => (removing = false)}
  />
{/if}

<style>
  p {
    overflow-wrap: anywhere;
  }
  .tags {
    flex-wrap: wrap;
    gap: 4px;
  }
  .tag {
    background: var(--hover);
  }
  a {
    text-decoration: underline;
  }
</style>
