<script lang="ts">
  const { added, removed }: { added: number; removed: number } = $props();
</script>

<span class="mono"><ins>+{added}</ins> <del>−{removed}</del></span>

<style>
  span {
    flex: none;
    font-size: var(--text-xs);
  }
  ins {
    color: var(--added);
    text-decoration: none;
  }
  del {
    color: var(--danger);
    text-decoration: none;
  }
</style>
