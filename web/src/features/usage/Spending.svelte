<!-- @component All that a session or a scheduled task has used, with the gateway's charges as they settle. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tu } from '../../i18n/usage';
  import { moment } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { UsageTotals } from '../../protocol';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { activityOf } from './activity';
  import { amountOf, points, tokenCounts } from './amounts';
  import { keepingCharges, type UsageReport } from './charges';

  const RECHECK_MS = 30_000;
  const LISTED = 100;
  const { of }: { of: { session: string } | { schedule: string } } = $props();
  const computer = useComputer();
  const { connection, sessions } = computer;
  const activity = $derived(activityOf(sessions));
  let shown: UsageReport | undefined;
  let unfolded = $state(false);

  const query = new Query(connection, async () => {
    void activity;
    const report = await ('session' in of
      ? connection.call('session_usage', of)
      : connection.call('schedule_usage', of));
    return (shown = keepingCharges(report, shown));
  });

  $effect(() => {
    const { totals, billing_error } = query.value ?? {};
    if (!totals?.pending_requests && !totals?.running && !billing_error) return;
    const timer = setTimeout(() => query.refresh(), RECHECK_MS);
    return () => clearTimeout(timer);
  });

  const costOf = (totals: UsageTotals) =>
    totals.gateway_requests ? points(totals.gateway_cost) : amountOf(totals, 'dollars');

  function partsOf({ turns, sessions }: UsageReport) {
    if ('session' in of)
      return turns.map((totals, index) => ({ totals, title: tu.turnNumber(index + 1), href: undefined }));
    return sessions
      .toSorted((a, b) => (a.started_at ?? 0) - (b.started_at ?? 0))
      .map((totals) => ({
        totals,
        title: totals.started_at ? moment(totals.started_at) : t.untitled,
        href: computer.link('session', { id: totals.session }),
      }));
  }
</script>

{#if query.value?.totals.turns}
  {const { totals, billing_error } = $derived(query.value)}
  {const parts = $derived(partsOf(query.value))}
  <div class="card" role="group" aria-label={t.usage}>
    <Row title={tu.tokens} detail={tokenCounts(totals)}><span class="note">{amountOf(totals, 'tokens')}</span></Row>
    <Row title={t.cost} detail={totals.unpriced_requests ? tu.unpriced(totals.unpriced_requests) : undefined}>
      <span class="note">{amountOf(totals, 'dollars')}</span>
    </Row>
    {#if totals.gateway_requests}
      <Row title={tu.charged} detail={totals.pending_requests ? tu.pending(totals.pending_requests) : undefined}>
        <span class="note">{points(totals.gateway_cost)}</span>
      </Row>
    {/if}
    {#if parts.length > 1}
      <Row title={'session' in of ? tu.byTurn : tu.byRun} onclick={() => (unfolded = !unfolded)}>
        <span class="note">{unfolded ? t.showLess : parts.length}</span>
      </Row>
      {#each unfolded ? parts.slice(-LISTED).reverse() : [] as { totals, ...part }, index (index)}
        <Row {...part} detail={tokenCounts(totals)}><span class="note">{costOf(totals)}</span></Row>
      {/each}
    {/if}
  </div>
  {#if billing_error}<Notice tone="warn">{tu.billingFailed(billing_error)}</Notice>{/if}
{:else if query.error}
  <Notice tone="warn">{query.error}</Notice>
{/if}

<style>
  span {
    flex: none;
  }
</style>
