<!-- @component One of the daemon's sentences, in which backticks mark what is to be typed. -->
<script lang="ts">
  const { text }: { text: string } = $props();
</script>

{#each text.split(/`([^`\n]+)`/) as part, index (index)}{#if index % 2}<code>{part}</code>{:else}{part}{/if}{/each}

<style>
  code {
    color: var(--ink);
    font-size: 0.92em;
  }
</style>
