<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useConversation } from './conversation.svelte';
  import Usage from './Usage.svelte';

  const { facts } = useConversation();
  const tokens = $derived(facts.latest('context_usage')?.tokens);
  const capacity = $derived(facts.latest('model_status')?.context_window);
  let open = $state(false);
</script>

{#if tokens && capacity}
  {const percent = $derived(Math.min(100, Math.round((100 * tokens) / capacity)))}
  <button type="button" class="center" aria-label={t.contextUsed(percent)} onclick={() => (open = true)}>
    <svg viewBox="0 0 20 20" aria-hidden="true">
      <circle cx="10" cy="10" r="8" />
      <circle cx="10" cy="10" r="8" class={{ full: percent > 80 }} pathLength="100" stroke-dasharray="{percent} 100" />
    </svg>
  </button>
{/if}
{#if open}<Sheet title={t.usage} onclose={() => (open = false)}><Usage /></Sheet>{/if}

<style>
  button {
    flex: none;
    width: 30px;
    height: var(--tap);
    border-radius: var(--radius-s);
  }
  svg {
    width: 17px;
    fill: none;
    rotate: -90deg;
    stroke: var(--line-strong);
    stroke-width: 2.6;
  }
  circle + circle {
    stroke: var(--accent);
    stroke-linecap: round;
  }
  circle.full {
    stroke: var(--warn);
  }
</style>
