<!-- @component A requirement on the board. -->
<script lang="ts">
  import { Image } from 'lucide';
  import { tr } from '../../i18n/requirements';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { RequirementRow } from '../../protocol';
  import Icon from '../../ui/Icon.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { LANES, projectName, titleOf } from './rows';
  import StatusTag from './StatusTag.svelte';

  const { row }: { row: RequirementRow } = $props();
  const computer = useComputer();
  const { id, status, progress, project, images } = $derived(row);
  const latest = $derived(LANES[status] !== 'closed' && (progress?.blocked[0] ?? progress?.doing[0] ?? progress?.note));
  const place = $derived(project ? `${projectName(computer.projects, project)} · ` : '');
</script>

<a class="card" href={computer.link('requirement', { id })}>
  <span class="row facts">
    <span class="grow">{id}</span>
    {#if status === 'running'}
      {tr.step[row.gate?.stage === 'plan' ? 'plan' : row.gate ? 'understand' : 'work']}
      <Spinner label={tr.status.running} size={13} />
    {:else if status !== 'idea'}<StatusTag {row} />{/if}
  </span>
  <span class="title lines" dir="auto">{titleOf(row)}</span>
  {#if latest}<span class="note lines" dir="auto">{latest}</span>{/if}
  <span class="row facts">
    <span class="grow clip">{place}{ago(row.updated_at, tab.now)}</span>
    {#if images.length}<span role="img" aria-label={tr.images(images.length)}>
        <Icon icon={Image} size={14} />
      </span>{/if}
  </span>
</a>

<style>
  a {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 3px;
    padding: 9px 12px 9px 14px;
  }
  a:hover {
    border-color: var(--line-strong);
  }
  .title {
    font-weight: 500;
    line-height: 1.35;
    overflow-wrap: anywhere;
  }
  .facts {
    gap: 6px;
    min-height: 22px;
    color: var(--muted);
    font-size: var(--text-xs);
  }
</style>
