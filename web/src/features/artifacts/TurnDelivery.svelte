<!-- @component What the turn that ends with this reply handed over. No entry names its turn, but a cell does. -->
<script lang="ts">
  import { tn } from '../../i18n/notebook';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Entry } from '../conversation/entry.svelte';
  import { cellOfCall } from '../notebook/cell';
  import { useNotebook } from '../notebook/notebook.svelte';
  import DeliveryView from './DeliveryView.svelte';

  const { reply }: { reply: Entry } = $props();
  const { transcript, artifacts } = useConversation();
  const notebook = useNotebook();
  const lastCell = $derived.by(() => {
    const earlier = transcript.entries.slice(0, transcript.entries.lastIndexOf(reply));
    const found = earlier.findLast((entry) => entry.kind === 'user' || cellOfCall(entry));
    return found && cellOfCall(found);
  });
  const turn = $derived(notebook.get(lastCell)?.execution_id);
  const delivery = $derived(artifacts.deliveries.find(({ execution_id }) => execution_id === turn));

  notebook.seek(() => lastCell);
</script>

{#if delivery}
  <p class="note">{tn.delivered}</p>
  <DeliveryView {delivery} />
{/if}

<style>
  p {
    padding-block: 12px 6px;
  }
</style>
