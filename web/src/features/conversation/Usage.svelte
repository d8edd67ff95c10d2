<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { compact } from '../../lib/format';
  import Row from '../../ui/Row.svelte';
  import { useConversation } from './conversation.svelte';

  const { facts } = useConversation();
  const context = $derived(facts.latest('context_usage'));
  const capacity = $derived(facts.latest('model_status')?.context_window);
  const { input, cached, output } = $derived(facts.usage);
</script>

{#if context}
  <div class="card">
    <Row title={t.context}>
      <span class="note">{compact(context.tokens)}{capacity ? ` / ${compact(capacity)}` : ''}</span>
    </Row>
    {#if input}
      <Row title={t.tokensWatched} detail={t.tokenCounts(compact(input), compact(cached), compact(output))} />
    {/if}
    {#if context.cost}<Row title={t.cost}><span class="note">${context.cost.toFixed(2)}</span></Row>{/if}
  </div>
{/if}
