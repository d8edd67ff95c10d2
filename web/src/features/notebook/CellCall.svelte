<!-- @component The agent's call of `python` or `r`, shown as its cell. Folded, it still shows plots, tables and errors. -->
<script lang="ts">
  import { NotebookPen } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import type { Language } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Written from '../artifacts/Written.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Entry } from '../conversation/entry.svelte';
  import Fold from '../conversation/Fold.svelte';
  import ToolResultView from '../conversation/ToolResultView.svelte';
  import { readResult } from '../conversation/tools';
  import { cellOfCall, gistOf, isOpen, LANGUAGES } from './cell';
  import Code from './Code.svelte';
  import { isResult } from './display';
  import { useNotebookLink } from './links';
  import { useNotebook } from './notebook.svelte';
  import Outputs from './Outputs.svelte';

  const { entry, language }: { entry: Entry; language: Language } = $props();
  const { facts } = useConversation();
  const notebook = useNotebook();
  const link = useNotebookLink();
  const firstLine = (code: string) => code.trim().split('\n', 1)[0] ?? '';

  const start = $derived(firstLine(entry.tool.summary).replace(/…$/, ''));
  const asking = $derived(facts.approvals.some(({ call_id }) => call_id === entry.tool.callId));
  const agents = $derived(notebook.cells.filter(({ author }) => author === 'agent'));
  const named = $derived(cellOfCall(entry));
  /** Until the result names it, a cell is known by its code. */
  const running = $derived(
    entry.live && !asking
      ? agents.find((it) => isOpen(it) && it.language === language && firstLine(it.code).startsWith(start))
      : undefined,
  );
  const cell = $derived(notebook.get(named) ?? running);
  const subject = $derived(gistOf(cell?.code ?? entry.tool.summary));
  const result = $derived(readResult(entry.text));
  const open = $derived(entry.live && Boolean(cell?.outputs.length));
  const hasResults = $derived(cell?.outputs.some((it) => isResult(it, language)));

  notebook.seek(() => named);
</script>

<Fold {entry} {open} title={LANGUAGES[language]} {subject} icon={NotebookPen}>
  {#snippet mark()}
    {#if asking || result.deferred}
      <span class="tag warn">{asking ? t.state.waiting : t.deferred}</span>
    {:else if cell?.status === 'queued' || cell?.status === 'interrupted'}
      <span class="tag">{tn.statuses[cell.status]}</span>
    {:else if entry.failed}
      <span class="tag danger">{t.state.failed}</span>
    {/if}
  {/snippet}
  <div class="card">
    {#if cell}
      <Code code={cell.code} {language} />
      <Outputs {cell} />
      <Written versions={cell.artifacts} />
      <div class="more"><Button small kind="quiet" href={link({ cell: cell.cell })}>{tn.inNotebook}</Button></div>
    {:else}
      {#if entry.tool.summary}<Code code={entry.tool.summary} {language} />{/if}
      {#if !entry.live}<ToolResultView {result} />{/if}
    {/if}
  </div>
</Fold>
{#if cell && hasResults && !(entry.expanded ?? open)}
  <div class="card results"><Outputs {cell} results /></div>
{/if}

<style>
  .more {
    display: grid;
    border-top: 1px solid var(--line);
  }
  .results {
    width: fit-content;
    max-width: 100%;
    margin-block: 2px 8px;
  }
</style>
