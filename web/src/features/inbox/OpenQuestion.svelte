<!-- @component What an agent has asked without waiting. A half-written answer outlasts a reload. -->
<script lang="ts">
  import { MessageCircleQuestionMark, X } from 'lucide';
  import { untrack } from 'svelte';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { moment } from '../../lib/format';
  import { Kept } from '../../lib/kept.svelte';
  import type { AgentQuestion } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import AskCard from '../approvals/AskCard.svelte';
  import Origin from '../approvals/Origin.svelte';
  import { toAgent } from '../composer/outbox.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { fromNow } from '../schedules/times';

  const { question, withOrigin = false }: { question: AgentQuestion; withOrigin?: boolean } = $props();
  const computer = useComputer();
  const { agents, inbox } = computer;
  const { id, agent } = untrack(() => question);
  const draft = new Kept<string>(`${computer.saved.id}.agent.${agent}.answer.${id}`);
  const typed = $derived(draft.value?.trim() ?? '');
  let busy = $state(false);

  async function answer(text: string) {
    busy = true;
    busy = await attempt(() => inbox.answer(id, text));
    if (busy) draft.value = undefined;
  }

  async function close() {
    if (await attempt(() => inbox.close(id)))
      toast(t.dismissed, { label: t.undo, run: () => attempt(() => inbox.reopen(id)) });
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key === 'Enter' && (event.metaKey || event.ctrlKey) && typed && !busy) void answer(typed);
  }

  // The deadline, or another window, may settle it in mid-sentence. The words then wait in the box that messages the agent.
  $effect(() => {
    const { title } = untrack(() => question);
    return computer.connection.listen((frame) => {
      if (frame.type !== 'questions' || busy || !typed) return;
      if ([...frame.questions, ...frame.closed].some((other) => other.id === id)) return;
      computer.drafts.of(toAgent(agent)).restore(`${title}\n${typed}`, []);
      draft.value = undefined;
      toast(ta.answerKept(agents.nameOf(agent)));
    });
  });
</script>

<AskCard icon={MessageCircleQuestionMark} title={ta.asks(agents.nameOf(agent))}>
  {#snippet corner()}
    {#if question.importance === 'high'}<span class="tag warn">{ta.important}</span>{/if}
    <Button small icon={X} label={t.dismiss} onclick={close} />
  {/snippet}
  <h3 dir="auto">{question.title}</h3>
  {#if question.body}<div class="body"><Markdown text={question.body} /></div>{/if}
  {#if question.assumption || question.default || question.due_at}
    <dl>
      {#if question.assumption}<dt>{ta.assumption}</dt>
        <dd>{question.assumption}</dd>{/if}
      {#if question.default}<dt>{t.default}</dt>
        <dd>{question.default}</dd>{/if}
      {#if question.due_at}<dt>{ta.deadline}</dt>
        <dd>{moment(question.due_at)} · {fromNow(question.due_at, tab.now)}</dd>{/if}
    </dl>
  {/if}
  <textarea
    class="field"
    rows="1"
    dir="auto"
    aria-label={ta.yourAnswer}
    placeholder={ta.yourAnswer}
    bind:value={() => draft.value ?? '', (text) => (draft.value = text || undefined)}
    {onkeydown}></textarea>
  {#if withOrigin}<Origin session={question.session} at={question.asked_at} withAgent={false} />{/if}
  {#snippet answers()}
    {#if question.default && !typed}<Button disabled={busy} onclick={() => answer(question.default)}>
        {ta.useDefault}
      </Button>{/if}
    <Button kind="primary" disabled={busy || !typed} onclick={() => answer(typed)}>{t.answer}</Button>
  {/snippet}
</AskCard>

<style>
  h3,
  .body {
    padding-inline: 2px;
    overflow-wrap: anywhere;
  }
  h3 {
    font-weight: 500;
  }
  .body {
    font-size: var(--text-s);
  }
  dl {
    display: grid;
    grid-template-columns: auto 1fr;
    gap: 3px 12px;
    padding: 9px 12px;
    border-radius: var(--radius-s);
    background: var(--sunken);
    font-size: var(--text-s);
  }
  dt {
    color: var(--muted);
  }
  dd {
    overflow-wrap: anywhere;
  }
  /* It stays in view under a long question. */
  textarea {
    position: sticky;
    bottom: 0;
    min-height: var(--tap);
  }
</style>
