<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import RemoteImage from '../files/RemoteImage.svelte';

  const FOLDED_CHARACTERS = 1200;
  const { text, images, open = false }: { text: string; images: string[]; open?: boolean } = $props();
  const start = $derived(new RegExp(`^.{0,${FOLDED_CHARACTERS}}`, 'su').exec(text)?.[0] ?? '');
  let whole = $derived(open);
</script>

<div class="message">
  <span class="unseen">{t.you}</span>
  {#if images.length}
    <div class="row">
      {#each images as path, index (index)}<RemoteImage {path} />{/each}
    </div>
  {/if}
  {#if text}<p dir="auto">{whole || start === text ? text : `${start}…`}</p>{/if}
  {#if start !== text}
    <button class="note" aria-expanded={whole} onclick={() => (whole = !whole)}>
      {whole ? t.showLess : t.showAll}
    </button>
  {/if}
</div>

<style>
  .message {
    position: relative;
    display: flex;
    flex-direction: column;
    align-items: end;
    gap: 6px;
    padding-left: 12%;
  }
  .row {
    flex-wrap: wrap;
    justify-content: end;
  }
  p {
    max-width: 100%;
    padding: 9px 15px;
    border-radius: 18px;
    background: light-dark(#efece6, #2b2d2b);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  button {
    padding: 4px 12px;
  }
</style>
