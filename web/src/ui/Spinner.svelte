<script lang="ts">
  const { label, size = 16 }: { label: string; size?: number } = $props();
</script>

<span role="img" aria-label={label} style:width="{size}px" style:height="{size}px"></span>

<style>
  span {
    display: block;
    flex: none;
    border: 2px solid var(--line-strong);
    border-top-color: var(--accent);
    border-radius: 50%;
    animation: turn 0.9s linear infinite;
  }
  @keyframes turn {
    to {
      rotate: 1turn;
    }
  }
</style>
