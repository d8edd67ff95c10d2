<!-- @component A call of one of an agent's own tools, with the way to what it made. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { parseFields, textField, type Fields } from '../../lib/json';
  import { moment } from '../../lib/format';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Entry } from '../conversation/entry.svelte';
  import Fold from '../conversation/Fold.svelte';
  import Output from '../conversation/Output.svelte';
  import { AGENT_TOOLS, splitSummary, type AgentTool } from './calls';

  const { entry, tool }: { entry: Entry; tool: AgentTool } = $props();
  const computer = useComputer();
  const { agents, sessions } = computer;
  const { id: session } = useConversation();
  const own = $derived(agents.get(sessions.get(session)?.agent));
  const { first, rest } = $derived(splitSummary(tool, entry.tool.summary));
  const result = $derived(parseFields(entry.text));
  const title = $derived(
    tool === 'message_agent' && first
      ? t.messageFor(agents.nameOf(first))
      : (t.agentActions[`${tool} ${first}`] ?? t.tool[tool]),
  );

  const timerLine = ({ at, body }: Fields) =>
    [moment(Number(at) * 1000, agents.timeZone), body].filter(Boolean).join(' · ');

  const text = $derived.by(() => {
    if (entry.failed || !result) return textField(result, 'error') || entry.text;
    if (Array.isArray(result.timers)) return result.timers.map(timerLine).join('\n') || t.noOutput;
    if (Array.isArray(result.memory)) return [result.brief, result.memory].flat().join('\n');
    return result.at ? timerLine({ ...result, body: rest }) : rest;
  });

  const [label, href] = $derived.by(() => {
    const [report, recipient] = [textField(result, 'report'), agents.get(textField(result, 'agent'))];
    if (report) return [t.readReport, computer.link('report', { id: report })];
    if (recipient) return [t.openNamed(recipient.name), computer.link('agent', { id: recipient.id })];
    if (tool === 'question') return [t.inbox, computer.link('inbox')];
    const tab = tool === 'timer' ? 'schedules' : 'brief';
    return own ? [tool === 'timer' ? t.itsTimers : t.itsBrief, computer.link('agent', { id: own.id, tab })] : [];
  });
</script>

<Fold {entry} {title} subject={rest} prose={tool !== 'brief'} icon={AGENT_TOOLS[tool]}>
  {#snippet mark()}{#if entry.failed}<span class="tag danger">{t.state.failed}</span>{/if}{/snippet}
  <div class="card">
    {#if textField(result, 'content')}<Output text={textField(result, 'content')} />{/if}
    <div class="row">
      <p class="note grow" dir="auto">{text}</p>
      {#if href && !entry.failed}<Button small {href}>{label}</Button>{/if}
    </div>
  </div>
</Fold>

<style>
  .row {
    flex-wrap: wrap;
    padding: 8px 8px 8px 12px;
  }
  p {
    flex-basis: 45%;
    white-space: pre-wrap;
  }
</style>
