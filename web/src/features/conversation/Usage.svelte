<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { compact } from '../../lib/format';
  import Lazy from '../../ui/Lazy.svelte';
  import Row from '../../ui/Row.svelte';
  import { useConversation } from './conversation.svelte';

  const { id: session, facts } = useConversation();
  const context = $derived(facts.latest('context_usage'));
  const capacity = $derived(facts.latest('model_status')?.context_window);
</script>

{#if context}
  <div class="card">
    <Row title={t.context}>
      <span class="note">{compact(context.tokens)}{capacity ? ` / ${compact(capacity)}` : ''}</span>
    </Row>
  </div>
{/if}
<Lazy quiet load={() => import('../usage/Spending.svelte')}>
  {#snippet children({ default: Spending })}<Spending of={{ session }} />{/snippet}
</Lazy>
