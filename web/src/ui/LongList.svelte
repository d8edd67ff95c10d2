<!-- @component A long list, a part at a time. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import { t } from '../i18n/index.svelte';
  import Button from './Button.svelte';

  const STEP = 200;
  const { items, key, children }: { items: T[]; key(item: T): unknown; children: Snippet<[T, number]> } = $props();
  let limit = $state(STEP);
</script>

{#each items.slice(0, limit) as item, index (`${index} ${key(item)}`)}{@render children(item, index)}{/each}
{#if items.length > limit}<Button kind="quiet" onclick={() => (limit += STEP)}>{t.showMore}</Button>{/if}
