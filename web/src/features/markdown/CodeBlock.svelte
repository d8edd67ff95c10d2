<script lang="ts">
  import CopyButton from '../../ui/CopyButton.svelte';
  import Highlighted from './Highlighted.svelte';

  const { code, language = '' }: { code: string; language?: string } = $props();
</script>

<div class="code card" style:--lines={code.split('\n').length}>
  <div class="row note">
    <span class="grow clip">{language}</span>
    <CopyButton text={code} />
  </div>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
  <pre tabindex="0" dir="ltr"><Highlighted {code} {language} /></pre>
</div>

<style>
  .code {
    background: var(--sunken);
    /* Its clips make it costly to paint, so out of view it only holds its place. */
    content-visibility: auto;
    contain-intrinsic-height: auto calc(var(--tap) + 6px + var(--lines) * 1.6 * var(--text-code));
  }
  .row {
    padding: 2px 2px 0 14px;
    font-size: var(--text-xs);
  }
  pre {
    padding: 0 14px 12px;
    overflow-x: auto;
    outline-offset: -2px;
  }
</style>
