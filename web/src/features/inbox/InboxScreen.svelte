<!-- @component Every question and report, with those that were put aside or read. -->
<script lang="ts">
  import { Inbox } from 'lucide';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { ClosedQuestion } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import OpenQuestion from './OpenQuestion.svelte';
  import ReportList from './ReportList.svelte';

  const computer = useComputer();
  const { agents, inbox } = computer;

  const readAll = () =>
    attempt(async () => {
      for (const { id } of inbox.unread) await inbox.markRead(id);
    });

  function describe({ agent, closed_by, closed_reason, closed_at }: ClosedQuestion) {
    const by =
      closed_by === 'user' ? ta.closedBy.user : closed_by === 'superseded' ? ta.closedBy.superseded : ta.closedBy.agent;
    return [agents.nameOf(agent), by, closed_reason, ago(closed_at, tab.now)].filter(Boolean).join(' · ');
  }
</script>

<TopBar title={t.inbox} back={computer.link('home')} />
<div class="scroll">
  <div class="measure page">
    <Loaded query={{ value: inbox.hasMore }}>
      {#if inbox.questions.length}
        <Section title={ta.openQuestions(inbox.questions.length)}>
          {#each inbox.questions as question (question.id)}<OpenQuestion {question} withOrigin />{/each}
        </Section>
      {/if}
      {#if inbox.closed.length}
        <Section title={ta.putAside}>
          <div class="card">
            {#each inbox.closed as question (question.id)}
              <Row title={question.title} detail={describe(question)}>
                {#snippet action()}<Button small onclick={() => attempt(() => inbox.reopen(question.id))}>
                    {ta.reopen}
                  </Button>{/snippet}
              </Row>
            {/each}
          </div>
        </Section>
      {/if}
      {#if inbox.reports.length}
        <Section title={ta.reports}>
          {#snippet action()}
            {#if inbox.unread.length}<Button small kind="quiet" onclick={readAll}>{ta.markAllRead}</Button>{/if}
          {/snippet}
          <ReportList reports={inbox.reports} />
          {#if inbox.hasMore}<Button onclick={() => inbox.loadOlder()}>{t.showOlder}</Button>{/if}
        </Section>
      {:else if !inbox.questions.length && !inbox.closed.length}
        <Empty icon={Inbox} title={ta.emptyInbox} text={ta.emptyInboxText} />
      {/if}
    </Loaded>
  </div>
</div>
