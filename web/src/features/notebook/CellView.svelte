<script lang="ts">
  import { CircleStop, Pencil, RotateCw } from 'lucide';
  import { tn } from '../../i18n/notebook';
  import type { Cell } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import Written from '../artifacts/Written.svelte';
  import { duration, isOpen, LANGUAGES } from './cell';
  import Code from './Code.svelte';
  import { useNotebook } from './notebook.svelte';
  import Outputs from './Outputs.svelte';

  const { cell, onedit, onrun }: { cell: Cell; onedit(): void; onrun(): void } = $props();
  const notebook = useNotebook();
  const { language, code, status, execution_count: count, duration_ms: ms } = $derived(cell);
  const skipped = $derived(notebook.recovery?.skipped.find((skipped) => skipped.cell === cell.cell));
  const facts = $derived([LANGUAGES[language], tn.authors[cell.author], ms !== null && duration(ms)]);
</script>

<article aria-label={tn.cellNamed(LANGUAGES[language], count)}>
  <div class="row note head">
    {#if status === 'running'}
      <Spinner label={tn.statuses.running} size={14} />
    {:else if count}
      <span class="mono">[{count}]</span>
    {/if}
    <span class="clip">{facts.filter(Boolean).join(' · ')}</span>
    {#if status !== 'ok' && status !== 'running'}
      <span class={['tag', { danger: status === 'error' }]}>{tn.statuses[status]}</span>
    {/if}
    <span class="row tools">
      {#if isOpen(cell)}
        <Button small kind="quiet" icon={CircleStop} onclick={() => attempt(() => notebook.interrupt(cell))}>
          {status === 'queued' ? tn.withdraw : tn.interrupt}
        </Button>
      {:else}
        <CopyButton text={code} />
        <Button small icon={Pencil} label={tn.editCopy} onclick={onedit} />
        <Button small icon={RotateCw} label={tn.runAgain} onclick={onrun} />
      {/if}
    </span>
  </div>
  <div class="card">
    <Code {code} {language} />
    <Outputs {cell} />
    <Written versions={cell.artifacts} />
  </div>
  {#if skipped}<p class="note skipped">{tn.notRecovered(skipped.reason)}</p>{/if}
</article>

<style>
  .head {
    padding: 0 0 2px 4px;
    font-size: var(--text-xs);
  }
  .tools {
    gap: 0;
    margin-left: auto;
  }
  .skipped {
    padding: 4px 4px 0;
    color: var(--warn);
    font-size: var(--text-xs);
  }
</style>
