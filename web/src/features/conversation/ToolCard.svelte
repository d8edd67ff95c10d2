<script lang="ts">
  import {
    Bot,
    FileText,
    Folder,
    Globe,
    ListChecks,
    MessageCircleQuestionMark,
    Pencil,
    Search,
    SquareTerminal,
    Wrench,
  } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { relativeTo } from '../../lib/paths';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { countChanges } from '../files/diff';
  import DiffStat from '../files/DiffStat.svelte';
  import { useConversation } from './conversation.svelte';
  import type { Entry } from './entry.svelte';
  import Fold from './Fold.svelte';
  import ToolResultView from './ToolResultView.svelte';
  import { familyOf, readResult, toolName } from './tools';
  import WholeOutput from './WholeOutput.svelte';

  const ICONS = {
    command: SquareTerminal,
    read: FileText,
    edit: Pencil,
    search: Search,
    list: Folder,
    web: Globe,
    agent: Bot,
    plan: ListChecks,
    question: MessageCircleQuestionMark,
  };

  const { entry, cwd }: { entry: Entry; cwd: string } = $props();
  const computer = useComputer();
  const { facts } = useConversation();
  const family = $derived(familyOf(entry.tool.name));
  const title = $derived(family ? t.tool[family] : toolName(entry.tool.name));
  const result = $derived(readResult(entry.text));
  const subject = $derived(computer.shortPath(relativeTo(entry.tool.summary || result.subject, cwd)).split('\n', 1)[0]);
  const asking = $derived(facts.approvals.some(({ call_id }) => call_id === entry.tool.callId));
  let whole = $state(false);
</script>

<Fold
  {entry}
  {title}
  {subject}
  prose={family === 'agent' || family === 'plan' || family === 'question'}
  icon={family ? ICONS[family] : Wrench}
  open={Boolean(result.diff || (entry.live && result.text))}
>
  {#snippet mark()}
    {#if asking || result.deferred}
      <span class="mark waits">{asking ? t.state.waiting : t.deferred}</span>
    {:else if entry.failed && !(family === 'search' && result.exitCode === 1)}
      <span class="mark">{result.exitCode ? t.exitCode(result.exitCode) : t.state.failed}</span>
    {:else if result.diff}
      <DiffStat {...countChanges(result.diff)} />
    {/if}
  {/snippet}
  <div class="card">
    <ToolResultView result={family === 'search' ? { ...result, command: '' } : result} live={entry.live} />
    {#if entry.rest}
      <div class="more"><Button small kind="quiet" onclick={() => (whole = true)}>{t.wholeOutput}</Button></div>
    {/if}
  </div>
</Fold>

{#if whole && entry.rest}<WholeOutput {title} outputId={entry.rest.outputId} onclose={() => (whole = false)} />{/if}

<style>
  .mark {
    flex: none;
    color: var(--danger);
    font-size: var(--text-xs);
  }
  .waits {
    color: var(--warn);
  }
  .more {
    display: grid;
    border-top: 1px solid var(--line);
  }
</style>
