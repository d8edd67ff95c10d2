<!-- @component What an agent has been doing, and what it waits for. -->
<script lang="ts">
  import { MessageCircle } from 'lucide';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import type { AgentRow, SessionRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Section from '../../ui/Section.svelte';
  import ActionCard from '../approvals/ActionCard.svelte';
  import { toAgent } from '../composer/outbox.svelte';
  import UnsentMessage from '../composer/UnsentMessage.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import OpenQuestion from '../inbox/OpenQuestion.svelte';
  import ReportList from '../inbox/ReportList.svelte';
  import SessionList from '../sessions/SessionList.svelte';
  import MessageList from './MessageList.svelte';

  const FEW = 5;
  /** The daemon lists no more than this. */
  const MOST_MESSAGES = 1000;

  /** `listed` has the sessions that are too old for the page to know. */
  const { agent, listed }: { agent: AgentRow; listed: SessionRow[] } = $props();
  const { actions, connection, inbox, outbox, sessions } = useComputer();
  const { id, held, enabled } = $derived(agent);
  const shown = $state({ sessions: FEW, messages: FEW });

  const own = <T extends { agent: string | null }>(items: T[]) => items.filter((item) => item.agent === id);
  const rows = $derived([
    ...own(sessions.current),
    ...listed.filter((row) => !row.archived && !sessions.get(row.session)),
  ]);
  const questions = $derived(own(inbox.questions));
  const deferred = $derived(actions.open.filter(({ session_id }) => rows.some((row) => row.session === session_id)));
  const reports = $derived(own(inbox.reports).slice(0, 3));
  const unsent = $derived(outbox.of(toAgent(id)));

  const log = new Query(connection, () => {
    void [held, enabled];
    return connection.call('message_list', { agent: id, limit: Math.min(shown.messages + 1, MOST_MESSAGES) });
  });
  const messages = $derived(log.value?.messages ?? []);

  // A message that has to wait is announced by nothing but the change that sent it.
  const NEWS = ['message_accepted', 'message_delivered', 'schedules', 'timers', 'questions', 'report_posted'];
  $effect(() => connection.listen(({ type }) => NEWS.includes(type) && log.refresh()));
</script>

{#snippet more(list: keyof typeof shown, count: number)}
  {#if count > shown[list]}<Button small kind="quiet" onclick={() => (shown[list] *= 5)}>{t.showMore}</Button>{/if}
{/snippet}

{#if unsent.length}
  <div>
    {#each unsent as message (message.key)}<UnsentMessage {message} />{/each}
  </div>
{/if}
{#if questions.length || deferred.length}
  <Section title={t.needsYou}>
    {#each questions as question (question.id)}<OpenQuestion {question} withOrigin />{/each}
    {#each deferred as action (action.id)}<ActionCard {action} withSession />{/each}
  </Section>
{/if}
{#if rows.length}
  <Section title={t.sessions}>
    <SessionList rows={rows.slice(0, shown.sessions)} withAgent={false} />
    {@render more('sessions', rows.length)}
  </Section>
{/if}
{#if reports.length}<Section title={ta.reports}><ReportList {reports} /></Section>{/if}
{#if messages.length}
  <Section title={ta.messages}>
    <MessageList messages={messages.slice(0, shown.messages)} />
    {@render more('messages', messages.length)}
  </Section>
{:else if log.error}
  <Notice tone="danger">{log.error}</Notice>
{:else if log.value && !rows.length && !unsent.length}
  <Empty icon={MessageCircle} title={ta.nothingYet} text={ta.nothingYetText} />
{/if}
