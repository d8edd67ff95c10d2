<!-- @component A cell's code. A long one shows its start until more is asked for. -->
<script lang="ts">
  import type { Language } from '../../protocol';
  import MoreLines from '../files/MoreLines.svelte';
  import Highlighted from '../markdown/Highlighted.svelte';

  const FOLDED_LINES = 16;
  const { code, language }: { code: string; language: Language } = $props();
  let whole = $state(false);
  const lines = $derived(code.trimEnd().split('\n'));
  const shown = $derived(whole || lines.length < FOLDED_LINES + 4 ? lines : lines.slice(0, FOLDED_LINES));
</script>

<div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
  <pre tabindex="0" dir="ltr"><Highlighted code={shown.join('\n')} {language} /></pre>
  <MoreLines count={lines.length - shown.length} onclick={() => (whole = true)} />
</div>

<style>
  div {
    background: var(--sunken);
  }
  div:not(:last-child) {
    border-bottom: 1px solid var(--line);
  }
  pre {
    padding: 9px 12px;
    overflow-x: auto;
    outline-offset: -2px;
  }
</style>
