<script lang="ts">
  import { tr } from '../../i18n/requirements';
  import type { Progress } from '../../protocol';

  const PARTS = ['blocked', 'doing', 'next', 'done', 'decided', 'files'] as const;
  const { progress }: { progress: Progress } = $props();
</script>

<div class="card stack">
  {#if progress.goal}<p class="goal" dir="auto">{progress.goal}</p>{/if}
  <dl>
    {#each PARTS.filter((part) => progress[part].length) as part (part)}
      <dt class={part}>{tr.parts[part]}</dt>
      <dd>
        {#each progress[part] as item, index (index)}<p class={{ mono: part === 'files' }} dir="auto">{item}</p>{/each}
      </dd>
    {/each}
  </dl>
  {#if progress.note}<p class="note" dir="auto">{progress.note}</p>{/if}
</div>

<style>
  .card {
    padding: 12px 14px;
    overflow-wrap: anywhere;
  }
  .goal {
    font-weight: 500;
  }
  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    align-items: baseline;
    gap: 8px 16px;
    font-size: var(--text-s);
  }
  dl:not(:has(dt)) {
    display: none;
  }
  dt {
    color: var(--muted);
  }
  .blocked {
    color: var(--danger);
  }
  dd p + p {
    margin-top: 3px;
  }
</style>
