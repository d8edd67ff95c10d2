<script lang="ts">
  import { CircleAlert, Info, TriangleAlert } from 'lucide';
  import type { Snippet } from 'svelte';
  import Icon from './Icon.svelte';

  const { tone = 'info', children }: { tone?: 'info' | 'warn' | 'danger'; children: Snippet } = $props();
  const icons = { info: Info, warn: TriangleAlert, danger: CircleAlert };
</script>

<div class="notice {tone}" role={tone === 'danger' ? 'alert' : undefined}>
  <span><Icon icon={icons[tone]} size={16} /></span>
  <div class="grow">{@render children()}</div>
</div>

<style>
  .notice {
    display: flex;
    gap: 10px;
    padding: 10px 12px;
    border-radius: var(--radius);
    background: var(--sunken);
    color: var(--muted);
    font-size: var(--text-s);
    overflow-wrap: anywhere;
    text-align: start;
    white-space: pre-wrap;
  }
  span {
    padding-top: 2px;
  }
  .warn {
    background: var(--warn-soft);
    color: var(--warn);
  }
  .danger {
    background: var(--danger-soft);
    color: var(--danger);
  }
</style>
