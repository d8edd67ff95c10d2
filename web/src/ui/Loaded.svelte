<!-- @component Shows a query's answer, its error, or that it is on its way. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import { t } from '../i18n/index.svelte';
  import Notice from './Notice.svelte';
  import Spinner from './Spinner.svelte';

  const { query, children }: { query: { value?: T; error?: string }; children: Snippet<[T]> } = $props();
</script>

{#if query.value !== undefined}
  {@render children(query.value)}
{:else if query.error}
  <div class="failed"><Notice tone="danger">{query.error}</Notice></div>
{:else}
  <div class="center"><Spinner label={t.loading} size={20} /></div>
{/if}

<style>
  .failed {
    padding: 12px;
  }
  .center {
    padding: 40px;
    animation: late 0.4s steps(1);
  }
  @keyframes late {
    from {
      opacity: 0;
    }
  }
</style>
