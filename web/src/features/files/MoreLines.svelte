<script lang="ts">
  import { t } from '../../i18n/index.svelte';

  const { count, onclick }: { count: number; onclick(): void } = $props();
</script>

{#if count > 0}<button class="note" aria-expanded="false" {onclick}>{t.moreLines(count)}</button>{/if}

<style>
  button {
    width: 100%;
    height: calc(var(--tap) - 8px);
    border-top: 1px solid var(--line);
    outline-offset: -2px;
    text-align: center;
  }
</style>
