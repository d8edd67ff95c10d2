<script lang="ts">
  let { label, checked = $bindable() }: { label: string; checked: boolean } = $props();
</script>

<button type="button" role="switch" aria-label={label} aria-checked={checked} onclick={() => (checked = !checked)}>
  <span></span>
</button>

<style>
  button {
    padding: 8px;
    border-radius: var(--radius-l);
  }
  span {
    display: block;
    width: 42px;
    padding: 3px;
    border-radius: 13px;
    background: var(--line-strong);
  }
  span::after {
    content: '';
    display: block;
    width: 20px;
    height: 20px;
    border-radius: 50%;
    background: #fff;
    transition: translate 0.15s;
  }
  [aria-checked='true'] span {
    background: var(--accent);
  }
  [aria-checked='true'] span::after {
    translate: 16px;
  }
</style>
