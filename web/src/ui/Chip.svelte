<!-- @component Shows a choice that is in force, and opens its picker. -->
<script lang="ts">
  import { ChevronDown, type IconNode } from 'lucide';
  import Icon from './Icon.svelte';

  const { label, value, icon, onclick }: { label: string; value: string; icon?: IconNode; onclick(): void } = $props();
</script>

<button type="button" class={{ named: !icon }} aria-haspopup="dialog" aria-label="{label}: {value}" {onclick}>
  {#if icon}<Icon {icon} size={15} />{/if}
  <span class="clip">{value}</span>
  {#if !icon}<Icon icon={ChevronDown} size={13} />{/if}
</button>

<style>
  button {
    display: flex;
    align-items: center;
    gap: 5px;
    min-width: 30px;
    height: var(--tap);
    padding: 0 7px;
    border-radius: var(--radius-s);
    color: var(--muted);
    font-size: var(--text-s);
  }
  /* A long name gives way before a short choice does. */
  .named {
    flex-shrink: 1000;
    min-width: 64px;
  }
  @media (hover: hover) {
    button:hover {
      background: var(--hover);
    }
  }
</style>
