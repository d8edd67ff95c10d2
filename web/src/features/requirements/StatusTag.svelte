<script lang="ts">
  import { tr } from '../../i18n/requirements';
  import type { RequirementStatus } from '../../protocol';
  import { LANES } from './rows';

  const { status }: { status: RequirementStatus } = $props();
  const good = $derived(status === 'review' || status === 'done');
  const danger = $derived(status === 'failed');
</script>

<span class={['tag', { good, danger, warn: LANES[status] === 'yours' && !good && !danger }]}>{tr.status[status]}</span>
