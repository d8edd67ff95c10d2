<!-- @component Shows code that is fetched on demand. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import { t } from '../i18n/index.svelte';
  import Button from './Button.svelte';
  import Loaded from './Loaded.svelte';

  const { load, children }: { load(): Promise<T>; children: Snippet<[T]> } = $props();
  let query = $state.raw<{ value?: T; error?: string }>({});

  $effect(() => {
    load().then(
      (value) => (query = { value }),
      () => (query = { error: t.partMissing }),
    );
  });
</script>

<Loaded {query} {children} />
{#if query.error}<div class="center"><Button onclick={() => location.reload()}>{t.reload}</Button></div>{/if}
