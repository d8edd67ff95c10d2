<!-- @component The way from the understanding to the review, and where a requirement is on it. -->
<script lang="ts">
  import { Check } from 'lucide';
  import { tr } from '../../i18n/requirements';
  import type { RequirementRow } from '../../protocol';
  import Icon from '../../ui/Icon.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { isStopped } from './rows';

  const { row }: { row: RequirementRow } = $props();
  const { sessions } = useComputer();
  const { gate, status } = $derived(row);
  // Without a gate, nothing says which of its steps there were, if any.
  const steps = $derived(
    (['understand', 'plan', 'work', 'review'] as const).filter(
      (step) => (step !== 'understand' || gate) && (step !== 'plan' || gate?.plan),
    ),
  );
  const worked = $derived((status === 'review' && !isStopped(sessions, row)) || status === 'proposal');
  const current = $derived(gate?.stage ?? (worked ? 'review' : 'work'));
  const at = $derived(status === 'done' ? steps.length : steps.findIndex((step) => step === current));
</script>

<ol class="row" aria-label={tr.steps}>
  {#each steps as step, index (step)}
    <li class={['row', { past: index < at }]} aria-current={index === at ? 'step' : undefined}>
      <span class="mark center" aria-hidden="true">
        {#if index < at}<Icon icon={Check} size={12} />{:else}{index + 1}{/if}
      </span>
      {tr.step[step]}
      {#if index < at}<span class="unseen">{tr.stepDone}</span>{/if}
    </li>
  {/each}
</ol>

<style>
  ol {
    flex-wrap: wrap;
    gap: 5px;
    padding: 0 2px;
    color: var(--muted);
    font-size: var(--text-xs);
    white-space: nowrap;
  }
  li {
    position: relative;
    gap: 5px;
  }
  li:not(:last-child) {
    flex: 1 1 auto;
  }
  li:not(:last-child)::after {
    content: '';
    flex: 1;
    border-top: 1px solid var(--line-strong);
  }
  li.past::after {
    border-color: var(--accent);
  }
  .mark {
    flex: none;
    width: 20px;
    height: 20px;
    border-radius: 50%;
    box-shadow: inset 0 0 0 1px var(--line-strong);
    font-size: 0.7rem;
    font-weight: 600;
  }
  .past .mark {
    background: var(--accent-soft);
    box-shadow: none;
    color: var(--accent);
  }
  [aria-current] {
    color: var(--ink);
    font-weight: 600;
  }
  [aria-current] .mark {
    background: var(--accent);
    box-shadow: none;
    color: var(--on-accent);
  }
</style>
