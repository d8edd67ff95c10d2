<!-- @component What stops an agent from running away, and how near it is today. -->
<script lang="ts">
  import { ta } from '../../../i18n/agents';
  import { t } from '../../../i18n/index.svelte';
  import { compact } from '../../../lib/format';
  import type { AgentRow, Spending } from '../../../protocol';
  import Section from '../../../ui/Section.svelte';
  import ValueRow from '../../../ui/ValueRow.svelte';
  import { useComputer } from '../../computers/computer.svelte';
  import { readAmount } from './amounts';
  import ValueSheet from './ValueSheet.svelte';

  const BRAKES = ['daily_token_budget', 'daily_cost_budget_usd', 'max_wakeups_per_hour', 'max_hops'] as const;
  type Brake = (typeof BRAKES)[number];

  const { agent, spent }: { agent: AgentRow; spent?: Spending } = $props();
  const { agents } = useComputer();
  const used: Partial<Record<Brake, number>> = $derived({
    daily_token_budget: spent?.tokens,
    daily_cost_budget_usd: spent?.cost_usd,
  });
  let open = $state<Brake>();

  const isBudget = (brake: Brake) => brake.startsWith('daily');
  const isMoney = (brake: Brake) => brake === 'daily_cost_budget_usd';
  const show = (brake: Brake, amount: number) =>
    isMoney(brake) ? amount.toLocaleString(t.locale, { style: 'currency', currency: 'USD' }) : compact(amount);

  function save(brake: Brake, typed: string) {
    const amount = typed || !isBudget(brake) ? readAmount(typed) : null;
    if (amount === undefined) throw new Error(ta.notANumber);
    if (amount && !isMoney(brake) && !Number.isSafeInteger(amount)) throw new Error(ta.notWhole);
    return agents.update(agent.id, { [brake]: amount });
  }
</script>

<Section title={ta.brakes}>
  <div class="card">
    {#each BRAKES as brake (brake)}
      {const [limit, today] = $derived([agent[brake], used[brake]])}
      <ValueRow
        title={ta.brakeNames[brake]}
        detail={today === undefined ? undefined : ta.usedToday(show(brake, today))}
        value={limit === null ? ta.noLimit : show(brake, limit)}
        onclick={() => (open = brake)}
      />
      {#if limit && today !== undefined}
        <div class={['gauge', { full: today >= limit }]} style:--share="{Math.min(today / limit, 1) * 100}%"></div>
      {/if}
    {/each}
  </div>
  <p class="note aside">{ta.brakesHint}</p>
</Section>

{#if open}
  {const brake = $derived(open)}
  <ValueSheet
    title={ta.brakeNames[brake]}
    label={ta.limit}
    hint={ta.brakeHints[brake]}
    placeholder={isBudget(brake) ? ta.noLimit : undefined}
    inputmode={isMoney(brake) ? 'decimal' : 'numeric'}
    value={String(agent[brake] ?? '')}
    onsave={(typed) => save(brake, typed)}
    onclose={() => (open = undefined)}
  />
{/if}

<style>
  .gauge {
    --fill: var(--accent);
    height: 4px;
    margin: 0 14px 12px;
    border-radius: 2px;
    background: linear-gradient(to right, var(--fill) var(--share), var(--line) 0);
  }
  .full {
    --fill: var(--attention);
  }
</style>
