<script lang="ts">
  import { markChanges, parseDiff } from './diff';
  import MoreLines from './MoreLines.svelte';

  const STEP = 400;
  const SIGNS = { added: '+', removed: '−', same: '', hunk: '', file: '' };
  const { diff, rows = STEP }: { diff: string; rows?: number } = $props();
  let more = $state(0);

  /** Whoever shows a diff of one file names it, and nothing is skipped before the first hunk that needs saying. */
  const lines = $derived.by(() => {
    const all = markChanges(parseDiff(diff));
    const oneFile = all.filter(({ kind }) => kind === 'file').length <= 1;
    const shown = oneFile ? all.filter(({ kind }) => kind !== 'file') : all;
    return shown[0]?.kind === 'hunk' && shown.length > 1 ? shown.slice(1) : shown;
  });
</script>

<div class="mono diff" dir="ltr">
  {#each lines.slice(0, rows + more) as { kind, text, number, change }, index (index)}
    <div class={kind}>
      <span class="number" aria-hidden="true">{kind === 'hunk' ? '⋯' : number}</span>
      <span class="sign">{SIGNS[kind]}</span>
      <!-- prettier-ignore -->
      <span class="text">{#if change}{text.slice(0, change[0])}<mark>{text.slice(...change)}</mark>{text.slice(change[1])}{:else}{text}{/if}</span>
    </div>
  {/each}
</div>
<MoreLines count={lines.length - rows - more} onclick={() => (more += STEP)} />

<style>
  .diff {
    display: grid;
    grid-template-columns: auto auto 1fr;
    font-size: var(--text-xs);
    line-height: 20px;
  }
  .diff > div {
    display: grid;
    grid-column: 1 / -1;
    grid-template-columns: subgrid;
    min-height: 20px;
  }
  .number {
    padding-left: 8px;
    color: var(--muted);
    text-align: end;
    user-select: none;
  }
  .sign {
    width: 20px;
    color: var(--tone);
    text-align: center;
    user-select: none;
  }
  .text {
    padding: 0 10px 0 4ch;
    text-indent: -4ch;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .added {
    --tone: var(--added);
    background: var(--added-soft);
  }
  .removed {
    --tone: var(--danger);
    background: var(--danger-soft);
  }
  mark {
    border-radius: 3px;
    background: color-mix(in srgb, var(--tone) 20%, transparent);
    color: inherit;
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
