<!-- @component A modal hides the rest of the page from everyone, so each sheet has one of these too. -->
<script lang="ts">
  import { toasts } from './toasts.svelte';

  function act() {
    toasts.current?.action?.run();
    toasts.current = undefined;
  }
</script>

<div class="toasts" role="status">
  {#if toasts.current}
    <p class="row">
      {toasts.current.text}
      {#if toasts.current.action}<button onclick={act}>{toasts.current.action.label}</button>{/if}
    </p>
  {/if}
</div>

<style>
  .toasts {
    position: absolute;
    z-index: 9;
    inset: calc(env(safe-area-inset-top) + var(--bar) + 8px) var(--gutter) auto;
    display: flex;
    justify-content: center;
    pointer-events: none;
  }
  :global(.app:has(dialog)) > .toasts {
    display: none;
  }
  p {
    max-width: 520px;
    padding: 10px 16px;
    border-radius: var(--radius);
    background: var(--ink);
    box-shadow: var(--shadow-high);
    color: var(--page);
    font-size: var(--text-s);
    overflow-wrap: anywhere;
  }
  button {
    flex: none;
    margin: -10px -16px -10px 0;
    padding: 10px 16px;
    font-weight: 650;
    pointer-events: auto;
  }
</style>
