<script lang="ts">
  import {
    BookOpen,
    Bot,
    FileText,
    Folder,
    Globe,
    History,
    Hourglass,
    ListChecks,
    MessageCircleQuestionMark,
    Pencil,
    Plug,
    Search,
    SquareTerminal,
    Wrench,
  } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { relativeTo } from '../../lib/paths';
  import Button from '../../ui/Button.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { countChanges } from '../files/diff';
  import DiffStat from '../files/DiffStat.svelte';
  import { useConversation } from './conversation.svelte';
  import type { Entry } from './entry.svelte';
  import Fold from './Fold.svelte';
  import ToolResultView from './ToolResultView.svelte';
  import { familyOf, inShort, readResult, skillAt, toolName } from './tools';

  const ICONS = {
    command: SquareTerminal,
    read: FileText,
    edit: Pencil,
    search: Search,
    recall: History,
    skill: BookOpen,
    wait: Hourglass,
    list: Folder,
    web: Globe,
    agent: Bot,
    plan: ListChecks,
    question: MessageCircleQuestionMark,
  };

  /** Families whose subject is no command or path. */
  const IN_WORDS = ['agent', 'wait', 'plan', 'question', 'recall', 'skill'];

  const { entry, cwd }: { entry: Entry; cwd: string } = $props();
  const computer = useComputer();
  const { facts } = useConversation();
  const { name, summary } = $derived(entry.tool);
  const isMcp = $derived(name.startsWith('mcp__'));
  const skill = $derived(familyOf(name) === 'read' && skillAt(summary));
  const family = $derived(skill ? 'skill' : familyOf(name));
  const title = $derived(family ? t.tool[family] : toolName(name));
  const result = $derived(readResult(entry.text));
  const target = $derived(skill || (isMcp ? inShort(summary) : summary) || result.subject);
  const subject = $derived(computer.shortPath(relativeTo(target, cwd)).split('\n', 1)[0]);
  const asking = $derived(facts.approvals.some(({ call_id }) => call_id === entry.tool.callId));
  let whole = $state(false);
</script>

<Fold
  {entry}
  {title}
  {subject}
  prose={IN_WORDS.includes(family ?? '')}
  icon={family ? ICONS[family] : isMcp ? Plug : Wrench}
  open={Boolean(result.diff || (entry.live && result.text))}
>
  {#snippet mark()}
    {#if asking || result.deferred}
      <span class="mark waits">{asking ? t.state.waiting : t.deferred}</span>
    {:else if entry.failed && result.page}
      <span class="mark">HTTP {result.page.status}</span>
    {:else if entry.failed && !(family === 'search' && result.exitCode === 1)}
      <span class="mark">{result.exitCode ? t.exitCode(result.exitCode) : t.state.failed}</span>
    {:else if result.diff}
      <DiffStat {...countChanges(result.diff)} />
      {#if result.hunks}<span class="tag">{t.someApplied(...result.hunks)}</span>{/if}
    {/if}
  {/snippet}
  <div class="card">
    {#if isMcp && target}<pre class="arguments">{target}</pre>{/if}
    <ToolResultView result={family === 'search' ? { ...result, command: '' } : result} live={entry.live} />
    {#if entry.rest}
      <div class="more"><Button small kind="quiet" onclick={() => (whole = true)}>{t.wholeOutput}</Button></div>
    {/if}
  </div>
</Fold>

{#if whole && entry.rest}
  {const { outputId } = $derived(entry.rest)}
  <Lazy quiet load={() => import('./WholeOutput.svelte')}>
    {#snippet children({ default: WholeOutput })}<WholeOutput
        {title}
        {outputId}
        onclose={() => (whole = false)}
      />{/snippet}
  </Lazy>
{/if}

<style>
  .mark {
    flex: none;
    color: var(--danger);
    font-size: var(--text-xs);
  }
  .waits {
    color: var(--warn);
  }
  .arguments {
    padding: 8px 12px;
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .more {
    display: grid;
    border-top: 1px solid var(--line);
  }
</style>
