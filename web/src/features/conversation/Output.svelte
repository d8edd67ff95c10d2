<script lang="ts">
  /** With `columns`, long lines scroll, so that a printed table keeps its shape. */
  const { text, live = false, columns = false }: { text: string; live?: boolean; columns?: boolean } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
<div class={{ live }} tabindex="0"><pre class={{ columns }}>{text}</pre></div>

<style>
  div {
    max-height: 300px;
    overflow-y: auto;
    outline-offset: -2px;
  }
  /* A reversed column stays scrolled to its end. */
  .live {
    display: flex;
    flex-direction: column-reverse;
    max-height: 170px;
  }
  pre {
    padding: 8px 12px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .columns {
    width: max-content;
    white-space: pre;
  }
</style>
