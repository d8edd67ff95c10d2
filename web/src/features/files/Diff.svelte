<script lang="ts">
  import { parseDiff } from './diff';
  import MoreLines from './MoreLines.svelte';

  const STEP = 400;
  const SIGNS = { added: '+', removed: '−', same: '', hunk: '', file: '' };
  const { diff, rows = STEP }: { diff: string; rows?: number } = $props();
  let more = $state(0);

  /** Whoever shows a diff of one file names it, and nothing is skipped before the first hunk that needs saying. */
  const lines = $derived.by(() => {
    const all = parseDiff(diff);
    const oneFile = all.filter(({ kind }) => kind === 'file').length <= 1;
    const shown = oneFile ? all.filter(({ kind }) => kind !== 'file') : all;
    return shown[0]?.kind === 'hunk' && shown.length > 1 ? shown.slice(1) : shown;
  });
</script>

<div class="mono diff" dir="ltr">
  {#each lines.slice(0, rows + more) as { kind, text, number }, index (index)}
    <div class={kind}>
      <span class="number" aria-hidden="true">{kind === 'hunk' ? '⋯' : number}</span>
      <span class="sign">{SIGNS[kind]}</span>
      <span class="text">{text}</span>
    </div>
  {/each}
</div>
<MoreLines count={lines.length - rows - more} onclick={() => (more += STEP)} />

<style>
  .diff {
    display: grid;
    grid-template-columns: auto auto 1fr;
    font-size: var(--text-xs);
    line-height: 1.6;
  }
  .diff > div {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    min-height: 1.6em;
  }
  .number {
    padding-left: 8px;
    color: var(--muted);
    text-align: end;
    user-select: none;
  }
  .sign {
    width: 20px;
    text-align: center;
    user-select: none;
  }
  .text {
    padding-right: 10px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .added {
    background: var(--added-soft);
  }
  .added .sign {
    color: var(--added);
  }
  .removed {
    background: var(--danger-soft);
  }
  .removed .sign {
    color: var(--danger);
  }
  .hunk,
  .file {
    padding-block: 2px;
    background: var(--sunken);
    color: var(--muted);
  }
  .file {
    color: var(--ink);
    font-weight: 600;
  }
</style>
