<!-- @component A picture from a cell, which opens large. Plots are drawn for white paper, so they get it in both themes. -->
<script lang="ts">
  import { tn } from '../../i18n/notebook';
  import Sheet from '../../ui/Sheet.svelte';

  const { src, width }: { src: string; width?: number } = $props();
  let open = $state(false);
</script>

<button title={tn.enlarge} aria-haspopup="dialog" onclick={() => (open = true)}>
  <img {src} alt={tn.plot} style:max-width={width && `min(100%, ${width}px)`} />
</button>

{#if open}
  <Sheet title={tn.plot} large onclose={() => (open = false)}>
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
    <div tabindex="0"><img {src} alt={tn.plot} /></div>
  </Sheet>
{/if}

<style>
  button {
    display: block;
    max-width: calc(100% - 24px);
    margin: 10px 12px;
    cursor: zoom-in;
  }
  img {
    display: block;
    border-radius: 6px;
    background: #ffffff;
  }
  button img {
    max-width: 100%;
    max-height: 420px;
  }
  div {
    overflow-x: auto;
  }
  div img {
    max-width: max(100%, 760px);
    margin-inline: auto;
  }
</style>
