<!-- @component Numbered lines, coloured by the file's extension, and shown a part at a time. -->
<script lang="ts">
  import { baseName } from '../../lib/paths';
  import Highlighted from '../markdown/Highlighted.svelte';
  import MoreLines from './MoreLines.svelte';

  const STEP = 2000;
  const LINE_PX = 20;
  interface Props {
    text: string;
    path?: string;
    firstLine?: number;
    rows?: number;
    /** Lines to set off. */
    marked?: number[];
    /** Hears of a tap on a line. Its caller offers a way by keyboard. */
    onpick?(line: number): void;
  }

  const { text, path = '', firstLine = 1, rows = 400, marked = [], onpick }: Props = $props();
  let more = $state(0);
  const lines = $derived(text.replace(/\r?\n$/, '').split(/\r?\n/));
  const shown = $derived(lines.slice(0, rows + more));

  function onclick({ currentTarget, clientY }: MouseEvent & { currentTarget: Element }) {
    const index = Math.floor((clientY - currentTarget.getBoundingClientRect().top) / LINE_PX);
    onpick?.(firstLine + Math.min(index, shown.length - 1));
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
<div class="source" tabindex="0" dir="ltr" style:--line-height="{LINE_PX}px">
  <div class="rows" role="presentation" {onclick}>
    {#each new Set(marked) as line (line)}
      {#if line - firstLine < shown.length}<span style:top="{(line - firstLine) * LINE_PX}px"></span>{/if}
    {/each}
    <pre class="numbers" aria-hidden="true">{shown.map((_, index) => firstLine + index).join('\n')}</pre>
    <pre><Highlighted code={shown.join('\n')} language={baseName(path).split('.').at(-1) ?? ''} /></pre>
  </div>
</div>
<MoreLines count={lines.length - shown.length} onclick={() => (more += STEP)} />

<style>
  .source {
    flex: none;
    padding-block: 8px;
    overflow-x: auto;
    line-height: var(--line-height);
    outline-offset: -2px;
  }
  .rows {
    position: relative;
    display: flex;
    width: max-content;
    min-width: 100%;
    isolation: isolate;
  }
  span {
    position: absolute;
    z-index: -1;
    inset-inline: 0;
    height: var(--line-height);
    background: var(--warn-soft);
  }
  pre {
    padding-right: 14px;
  }
  .numbers {
    padding-left: 12px;
    color: var(--muted);
    text-align: end;
    user-select: none;
  }
</style>
