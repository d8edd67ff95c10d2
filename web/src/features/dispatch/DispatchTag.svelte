<script lang="ts">
  import { td } from '../../i18n/dispatch';
  import type { Dispatch } from '../../protocol';

  const { dispatch }: { dispatch: Dispatch } = $props();
  const { status, tasks } = $derived(dispatch);
  const waits = $derived(status === 'running' && tasks.some((task) => task.status === 'waiting'));
  const good = $derived(status === 'done' && !tasks.some((task) => task.status === 'failed'));
</script>

<span class={['tag', { good, warn: waits || status === 'awaiting', danger: status === 'failed' }]}>
  {waits ? td.task.waiting : td.status[status]}
</span>
