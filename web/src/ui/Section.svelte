<script lang="ts">
  import type { Snippet } from 'svelte';

  const { title, action, children }: { title: string; action?: Snippet; children: Snippet } = $props();
</script>

<section>
  <div class="row">
    <h2 class="grow clip">{title}</h2>
    {@render action?.()}
  </div>
  <div class="stack">{@render children()}</div>
</section>

<style>
  .row {
    gap: 0;
    height: 28px;
    margin: 0 0 6px 4px;
  }
  h2 {
    color: var(--muted);
    font-size: var(--text-s);
  }
</style>
