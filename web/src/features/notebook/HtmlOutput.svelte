<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import { inertHtml } from './html';
  import './table.css';

  const { source }: { source: string } = $props();
  const { nodes, scripted } = $derived(inertHtml(source));
  const shows = $derived(Boolean(nodes.textContent.trim() || nodes.querySelector('img')));
</script>

{#if shows}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
  <div
    class="data"
    role="group"
    aria-label={t.output}
    tabindex="0"
    {@attach (box) => box.replaceChildren(nodes.cloneNode(true))}
  ></div>
{/if}
{#if scripted}<p class="note">{tn.scriptsLeftOut}</p>{/if}

<style>
  div {
    max-height: 420px;
    margin: 8px 12px;
  }
  div :global(img) {
    max-width: 100%;
  }
  div :global(a) {
    color: var(--accent);
    text-decoration: underline;
  }
  p {
    padding: 8px 12px;
  }
</style>
