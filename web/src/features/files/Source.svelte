<!-- @component Numbered lines, coloured by the file's extension, and shown a part at a time. -->
<script lang="ts">
  import { baseName } from '../../lib/paths';
  import Highlighted from '../markdown/Highlighted.svelte';
  import MoreLines from './MoreLines.svelte';

  const STEP = 2000;
  interface Props {
    text: string;
    path?: string;
    firstLine?: number;
    rows?: number;
  }

  const { text, path = '', firstLine = 1, rows = 400 }: Props = $props();
  let more = $state(0);
  const lines = $derived(text.replace(/\r?\n$/, '').split(/\r?\n/));
  const shown = $derived(lines.slice(0, rows + more));
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
<div tabindex="0" dir="ltr">
  <pre class="numbers" aria-hidden="true">{shown.map((_, index) => firstLine + index).join('\n')}</pre>
  <pre><Highlighted code={shown.join('\n')} language={baseName(path).split('.').at(-1) ?? ''} /></pre>
</div>
<MoreLines count={lines.length - shown.length} onclick={() => (more += STEP)} />

<style>
  div {
    display: flex;
    flex: none;
    padding-block: 8px;
    overflow-x: auto;
    line-height: 20px;
    outline-offset: -2px;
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
