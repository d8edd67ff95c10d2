<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import type { RequirementRow } from '../../protocol';
  import { useComputer } from '../computers/computer.svelte';
  import { isStopped, LANES } from './rows';

  const { row }: { row: RequirementRow } = $props();
  const { sessions } = useComputer();
  const { status } = $derived(row);
  const stopped = $derived(isStopped(sessions, row));
  const good = $derived((status === 'review' && !stopped) || status === 'done');
  const danger = $derived(status === 'failed');
</script>

<span class={['tag', { good, danger, warn: LANES[status] === 'yours' && !good && !danger }]}>
  {stopped ? t.state.interrupted : tr.status[status]}
</span>
