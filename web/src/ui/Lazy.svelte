<!-- @component Shows code that is fetched on demand. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import { t } from '../i18n/index.svelte';
  import Button from './Button.svelte';
  import Loaded from './Loaded.svelte';

  interface Props {
    load(): Promise<T>;
    /** Takes no room meanwhile, as befits a sheet or a card. */
    quiet?: boolean;
    children: Snippet<[T]>;
  }

  const { load, quiet, children }: Props = $props();
  let query = $state.raw<{ value?: T; error?: string }>({});

  $effect(() => {
    load().then(
      (value) => (query = { value }),
      () => (query = { error: t.partMissing }),
    );
  });
</script>

{#if !quiet || query.value || query.error}<Loaded {query} {children} />{/if}
{#if query.error}<div class="center"><Button onclick={() => location.reload()}>{t.reload}</Button></div>{/if}
