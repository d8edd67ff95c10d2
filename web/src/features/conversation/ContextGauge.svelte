<!-- @component How full the model's context is. A phone gives it room only once that matters. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { wide } from '../../lib/environment.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useConversation } from './conversation.svelte';
  import Usage from './Usage.svelte';

  const FILLING_PERCENT = 70;
  const { facts } = useConversation();
  const tokens = $derived(facts.latest('context_usage')?.tokens ?? 0);
  const capacity = $derived(facts.latest('model_status')?.context_window);
  const percent = $derived(capacity ? Math.min(100, Math.ceil((100 * tokens) / capacity)) : 0);
  const filling = $derived(percent >= FILLING_PERCENT);
  let open = $state(false);
</script>

{#if percent && (wide.current || filling)}
  <button class={['row note', { filling }]} aria-label={t.contextUsed(percent)} onclick={() => (open = true)}>
    <span style:--used="{percent}%"></span>{percent}%
  </button>
{/if}
{#if open}<Sheet title={t.usage} onclose={() => (open = false)}><Usage /></Sheet>{/if}

<style>
  button {
    flex: none;
    gap: 5px;
    height: var(--tap);
    padding: 0 7px;
    border-radius: var(--radius-s);
  }
  .filling {
    color: var(--warn);
  }
  span {
    width: 13px;
    height: 13px;
    border: 1.5px solid;
    border-radius: 50%;
    background: conic-gradient(currentColor var(--used), transparent 0);
  }
</style>
