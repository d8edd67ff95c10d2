<script lang="ts">
  import { Circle, CircleCheck, CircleDot } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import type { PlanStep } from '../../protocol';
  import Icon from '../../ui/Icon.svelte';

  const { steps }: { steps: PlanStep[] } = $props();
</script>

<ol class="stack">
  {#each steps as { step, status }, index (index)}
    <li data-status={status}>
      <span role="img" aria-label={t.progress[status] ?? status}>
        <Icon icon={status === 'completed' ? CircleCheck : status === 'in_progress' ? CircleDot : Circle} />
      </span>
      {step}
    </li>
  {/each}
</ol>

<style>
  ol {
    gap: 10px;
    padding: 12px 14px;
  }
  li {
    display: flex;
    gap: 12px;
    overflow-wrap: anywhere;
  }
  span {
    padding-top: 3px;
    color: var(--accent);
  }
  [data-status='completed'],
  [data-status='pending'] span {
    color: var(--muted);
  }
  [data-status='in_progress'] {
    font-weight: 550;
  }
</style>
