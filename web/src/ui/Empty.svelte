<script lang="ts">
  import type { IconNode } from 'lucide';
  import type { Snippet } from 'svelte';
  import Icon from './Icon.svelte';

  const { icon, title, text, children }: { icon: IconNode; title: string; text?: string; children?: Snippet } =
    $props();
</script>

<div>
  <span><Icon {icon} size={24} /></span>
  <h2>{title}</h2>
  {#if text}<p class="note">{text}</p>{/if}
  {@render children?.()}
</div>

<style>
  div {
    display: grid;
    place-content: center;
    justify-items: center;
    gap: 6px;
    margin: auto;
    padding: 40px 24px;
    text-align: center;
  }
  span {
    margin-bottom: 8px;
    padding: 14px;
    border-radius: 16px;
    background: var(--accent-soft);
    color: var(--accent);
  }
  h2 {
    font-size: var(--text-l);
  }
  p {
    max-width: 340px;
    margin-bottom: 8px;
  }
</style>
