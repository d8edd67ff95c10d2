<!-- @component A bar for each day or week. It acts as a slider, so a finger, a mouse and the arrow keys all read one out. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tu } from '../../i18n/usage';
  import type { UsageSum } from '../../protocol';
  import { amountOf, sizeOf, tokenCounts, write, type Measure } from './amounts';
  import { roundUp, type Span } from './series';

  const HEIGHT = 150;
  /** So that a little is not taken for nothing. */
  const LEAST_HEIGHT = 2;
  const WIDEST_BAR = 44;
  const { spans, measure, label }: { spans: Span[]; measure: Measure; label: string } = $props();
  let width = $state(0);
  let at = $derived(spans.length - 1);

  const largest = $derived(Math.max(...spans.map(({ sum }) => (sum && sizeOf(sum, measure)) ?? 0)));
  const top = $derived(largest && roundUp(largest));
  const marks = $derived(!top ? [] : measure !== 'dollars' && top < 10 && top % 2 ? [1] : [1, 0.5]);
  const slot = $derived(width / spans.length);
  const bar = $derived(Math.min(slot * 0.72, WIDEST_BAR));
  const shown = $derived(spans[at]);
  const amount = $derived(shown?.sum ? amountOf(shown.sum, measure) : tu.nothingUsed);

  const dates = $derived(new Intl.DateTimeFormat(t.locale, { month: 'short', day: 'numeric' }));
  const nameOf = (span?: Span) => span && dates.formatRange(span.from, span.to);

  /** Each starts at the axis, and so the smaller ones cover the larger. */
  function layersOf(sum: UsageSum): [kind: string, size: number][] {
    const size = sizeOf(sum, measure) ?? 0;
    if (measure !== 'tokens') return [['input', size]];
    return [
      ['output', size],
      ['input', sum.input_tokens],
      ['cached', sum.cached_input_tokens],
    ];
  }

  function point({ offsetX }: PointerEvent) {
    at = Math.max(0, Math.min(spans.length - 1, Math.floor(offsetX / slot)));
  }

  function step(event: KeyboardEvent) {
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: spans.length - 1 }[event.key];
    if (to === undefined || !spans[to]) return;
    event.preventDefault();
    at = to;
  }
</script>

<div class="card">
  <p class="row"><span class="grow">{nameOf(shown)}</span><b>{amount}</b></p>
  <p class="note clip">{shown?.sum ? `${tu.turnCount(shown.sum.turns)} · ${tokenCounts(shown.sum)}` : '\u00a0'}</p>
  <div class="plot">
    <div class="axis" aria-hidden="true">
      {#each marks as mark (mark)}<span>{write(top * mark, measure)}</span>{/each}
    </div>
    <div
      class="bars"
      role="slider"
      tabindex="0"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={spans.length - 1}
      aria-valuenow={at}
      aria-valuetext="{nameOf(shown)}: {amount}"
      bind:clientWidth={width}
      onpointerdown={point}
      onpointermove={point}
      onkeydown={step}
    >
      <svg height={HEIGHT} aria-hidden="true">
        <rect class="chosen" x={at * slot} width={slot} height={HEIGHT} rx="3" />
        {#each [...marks, 0] as mark (mark)}<line x2="100%" y1={HEIGHT * (1 - mark)} y2={HEIGHT * (1 - mark)} />{/each}
        {#each spans as { sum }, index (index)}
          {const x = $derived(index * slot + (slot - bar) / 2)}
          {#if sum && sizeOf(sum, measure) === null}
            <rect class="unknown" {x} y={HEIGHT - 12} width={bar} height="12" />
          {:else if sum}
            {#each layersOf(sum).filter(([, size]) => size) as [kind, size] (kind)}
              {const height = $derived(Math.max(LEAST_HEIGHT, (HEIGHT * size) / top))}
              <rect class={kind} {x} y={HEIGHT - height} width={bar} {height} />
            {/each}
          {/if}
        {/each}
      </svg>
    </div>
    <p class="row ends" aria-hidden="true">
      <span>{spans[0] && dates.format(spans[0].from)}</span><span>{dates.format(spans.at(-1)?.to)}</span>
    </p>
  </div>
  <p class="row legend">
    {#if measure === 'tokens'}
      {#each ['cached', 'input', 'output'] as const as kind (kind)}
        <span class="row">
          <svg aria-hidden="true"><rect class={kind} width="10" height="10" rx="2" /></svg>{tu[kind]}
        </span>
      {/each}
    {:else if spans.some(({ sum }) => sum && sizeOf(sum, measure) === null)}
      <span class="row"><svg aria-hidden="true"><rect class="unknown" width="10" height="10" /></svg>{tu.unknown}</span>
    {/if}
  </p>
</div>

<style>
  .card {
    padding: 12px 14px;
    font-variant-numeric: tabular-nums;
  }
  b {
    font-weight: 600;
  }
  .plot {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 4px 8px;
    margin-top: 20px;
  }
  .axis,
  .ends,
  .legend {
    color: var(--muted);
    font-size: var(--text-xs);
  }
  .axis {
    display: grid;
    grid-template-rows: 1fr 1fr;
    text-align: end;
    translate: 0 -0.75em;
  }
  .bars {
    touch-action: pan-y;
  }
  svg {
    display: block;
    width: 100%;
    overflow: visible;
    pointer-events: none;
  }
  line {
    stroke: var(--line);
  }
  .chosen {
    fill: var(--hover);
  }
  .input {
    fill: var(--accent);
  }
  .cached {
    fill: color-mix(in srgb, var(--accent) 42%, var(--raised));
  }
  .output {
    fill: var(--attention);
  }
  .unknown {
    fill: none;
    stroke: var(--muted);
    stroke-dasharray: 2 2;
  }
  .ends {
    grid-column: 2;
    justify-content: space-between;
  }
  .legend {
    justify-content: center;
    gap: 16px;
    min-height: 1.5em;
  }
  .legend span {
    gap: 5px;
  }
  .legend svg {
    width: 10px;
    height: 10px;
  }
</style>
