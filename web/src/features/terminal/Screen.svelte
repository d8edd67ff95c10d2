<!-- @component The dark box that a terminal is drawn in. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { preferences } from '../settings/preferences.svelte';
  import type { Shell } from './shell.svelte';

  const { shell, show }: { shell: Shell; show(element: HTMLElement): () => void } = $props();

  $effect(() => {
    Object.assign(shell, { screenReader: preferences.spokenTerminal });
  });
</script>

<div class="screen">
  <div {@attach (element) => untrack(() => show(element))}></div>
</div>

<style>
  .screen {
    position: relative;
    flex: 1;
    overflow: hidden;
    background: #141514;
  }
  .screen > div {
    position: absolute;
    inset: 10px 2px 6px 12px;
  }
  .screen :global(.xterm-viewport) {
    background: none;
  }
  /* iOS zooms in on a smaller field. */
  .screen :global(textarea) {
    font-size: 16px;
  }
</style>
