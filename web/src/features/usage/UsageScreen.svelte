<!-- @component What this computer's turns have used. Each total is also the switch that charts it. -->
<script lang="ts">
  import { ChartColumn, RefreshCw } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tu } from '../../i18n/usage';
  import { Query } from '../../link/query.svelte';
  import type { ChannelUsage, ProjectUsage } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Section from '../../ui/Section.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import { activityOf } from './activity';
  import { amountOf, type Measure } from './amounts';
  import DayChart from './DayChart.svelte';
  import { spansOf, sumsBy } from './series';
  import Shares from './Shares.svelte';

  const PERIODS = [7, 30, 90, 365];
  const MOST_BARS = 90;
  const computer = useComputer();
  const { connection, projects, sessions } = computer;
  const activity = $derived(activityOf(sessions));
  let period = $state(30);
  let measure = $state<Measure>('tokens');

  const query = new Query(connection, async () => {
    void activity;
    const [count, today] = [period, new Date()];
    const usage = await connection.call('usage_local', { days: count, tz_offset: today.getTimezoneOffset() });
    const weekly = count > MOST_BARS;
    return { ...usage, weekly, spans: spansOf(usage.days, count, weekly ? 7 : 1, today) };
  });

  function projectOf({ cwd }: ProjectUsage) {
    const chat = /\/\.jucode\/chats(\/|$)/.test(cwd);
    return cwd ? projects.nameOf(projects.folderOf({ cwd, chat })) : tu.unknown;
  }

  const channelOf = ({ channel_kind, channel }: ChannelUsage) =>
    [tu.channels[channel_kind], channel !== channel_kind && channel].filter(Boolean).join(' · ') || tu.unknown;
</script>

<TopBar title={t.usage} back={computer.link('home')}>
  <Button icon={RefreshCw} label={t.refresh} onclick={() => query.refresh()} />
</TopBar>
<div class="scroll">
  <div class="measure page">
    <Segmented
      label={tu.period}
      options={PERIODS.map((days) => [`${days}`, days > MOST_BARS ? tu.year : tu.days(days)])}
      value={String(period)}
      onchange={(days) => (period = Number(days))}
    />
    <Loaded {query}>
      {#snippet children({ totals, spans, weekly, days, warnings, by_project, by_model, by_engine, by_channel })}
        {#each warnings ?? [] as warning, index (index)}<Notice tone="warn">{warning}</Notice>{/each}
        {#if days.length}
          {const title = $derived(weekly ? tu.byWeek : tu.byDay)}
          <div class="totals" role="group" aria-label={tu.measure}>
            {#each ['tokens', 'dollars', 'turns'] as const as it (it)}
              <button class="card" aria-pressed={it === measure} onclick={() => (measure = it)}>
                <span class="note">{tu[it]}</span>
                <b>{amountOf(totals, it)}</b>
              </button>
            {/each}
            <p class="note aside">
              {tu.reference}
              {#if totals.unpriced_requests}{tu.leftOut(totals.unpriced_requests)}{/if}
              {#if by_channel.some(({ channel_kind }) => channel_kind === 'jucode')}{tu.pointsApart}{/if}
            </p>
          </div>
          <Section {title}><DayChart {spans} {measure} label={title} /></Section>
          <div class="shares">
            <Shares title={tu.byProject} sums={sumsBy(by_project, projectOf)} {measure} />
            <Shares title={tu.byModel} sums={sumsBy(by_model, ({ model }) => model || tu.unknown)} {measure} />
            <Shares
              title={tu.byEngine}
              sums={sumsBy(by_engine, ({ engine }) => engineName(engine) || tu.unknown)}
              {measure}
            />
            <Shares title={tu.byChannel} sums={sumsBy(by_channel, channelOf)} {measure} />
          </div>
        {:else}
          <Empty icon={ChartColumn} title={tu.emptyTitle} text={tu.emptyText} />
        {/if}
      {/snippet}
    </Loaded>
  </div>
</div>

<style>
  .page {
    gap: 16px;
  }
  .totals {
    display: grid;
    grid-template-columns: repeat(3, 1fr);
    gap: 8px;
  }
  .totals p {
    grid-column: 1 / -1;
    font-size: var(--text-xs);
  }
  button {
    display: grid;
    min-width: max-content;
    padding: 10px 12px;
  }
  [aria-pressed='true'] {
    border-color: var(--accent);
    background: var(--accent-soft);
  }
  b {
    font-size: clamp(var(--text-l), 4.8vw, var(--text-xl));
    font-weight: 600;
    letter-spacing: -0.02em;
  }
  .shares {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr));
    gap: 16px 12px;
  }
</style>
