<!-- @component Sums as bars, the largest first. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { UsageSum } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Section from '../../ui/Section.svelte';
  import { amountOf, sizeOf, type Measure } from './amounts';

  const FIRST = 6;
  const { title, sums, measure }: { title: string; sums: [string, UsageSum][]; measure: Measure } = $props();
  const rows = $derived(
    sums
      .map(([name, sum]) => ({ name, sum, size: sizeOf(sum, measure) }))
      .sort((a, b) => (b.size ?? -1) - (a.size ?? -1)),
  );
  let all = $state(false);
</script>

<Section {title}>
  {#snippet action()}
    {#if rows.length > FIRST}
      <Button small kind="quiet" onclick={() => (all = !all)}>{all ? t.showLess : t.showAll}</Button>
    {/if}
  {/snippet}
  <ul class="card stack" aria-label={title}>
    {#each all ? rows : rows.slice(0, FIRST) as { name, sum, size } (name)}
      <li>
        <p class="row">
          <span class="grow clip" title={name}>{name}</span><span class="note">{amountOf(sum, measure)}</span>
        </p>
        <svg aria-hidden="true">
          <rect class={size === null ? 'unknown' : 'track'} width="100%" height="6" rx="3" />
          {#if size}<rect width="{Math.max(1.5, (100 * size) / (rows[0]?.size ?? size))}%" height="6" rx="3" />{/if}
        </svg>
      </li>
    {/each}
  </ul>
</Section>

<style>
  ul {
    padding: 12px 14px 16px;
    font-size: var(--text-s);
    font-variant-numeric: tabular-nums;
    list-style: none;
  }
  svg {
    display: block;
    width: 100%;
    height: 6px;
    margin-top: 4px;
    overflow: visible;
    fill: var(--accent);
  }
  .track {
    fill: var(--hover);
  }
  .unknown {
    fill: none;
    stroke: var(--line-strong);
    stroke-dasharray: 2 2;
  }
</style>
