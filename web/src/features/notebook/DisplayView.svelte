<script lang="ts">
  import { tn } from '../../i18n/notebook';
  import Output from '../conversation/Output.svelte';
  import { plainOutput } from '../conversation/tools';
  import Source from '../files/Source.svelte';
  import { svgImage } from '../files/svg';
  import Markdown from '../markdown/Markdown.svelte';
  import type { Display } from './display';
  import HtmlOutput from './HtmlOutput.svelte';
  import Plot from './Plot.svelte';

  const { display }: { display: Display } = $props();
  // As a text of its own it stays equal while later outputs arrive, and is not sanitised again.
  const source = $derived('source' in display ? display.source : '');
  const kind = $derived(display.kind);
  const drawing = $derived(kind === 'svg' && svgImage(source));
</script>

{#if display.kind === 'picture'}
  <Plot src={display.src} width={display.width} />
{:else if drawing}
  <Plot src={drawing} />
{:else if kind === 'html'}
  <HtmlOutput {source} />
{:else if kind === 'markdown'}
  <div><Markdown text={source} /></div>
{:else if kind === 'json'}
  <Source text={source} path="output.json" rows={20} />
{:else if display.kind === 'unknown'}
  <p class="note">{tn.cannotShow(display.types)}</p>
{:else if display.plain}
  <Output text={plainOutput(display.plain)} columns />
{/if}

<style>
  div,
  p {
    padding: 8px 12px;
  }
</style>
