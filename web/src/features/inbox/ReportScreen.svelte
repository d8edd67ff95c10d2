<!-- @component One report, which counts as read once it has been on screen. -->
<script lang="ts">
  import { ArrowRight, FileX } from 'lucide';
  import { go } from '../../app/router.svelte';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { moment } from '../../lib/format';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import AgentTag from '../agents/AgentTag.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Markdown from '../markdown/Markdown.svelte';

  const { id }: { id: string } = $props();
  const computer = useComputer();
  const { connection, inbox } = computer;
  const report = $derived(inbox.reports.find((report) => report.id === id));
  const next = $derived(inbox.unread.find((report) => report.id !== id));

  $effect(() => {
    if (!connection.online) return;
    if (!report && inbox.reports.length && inbox.hasMore) inbox.loadOlder();
    // It is tried again with the next connection.
    if (report && !report.read && tab.visible) inbox.markRead(id).catch(console.warn);
  });
</script>

<TopBar title={t.tool.report} back={computer.link('home')}>
  {#if report}<CopyButton text={`${report.title}\n\n${report.body}`} />{/if}
</TopBar>
<div class="scroll">
  {#if report}
    <article class="measure page">
      <div>
        <h2 dir="auto">{report.title}</h2>
        <p class="note">
          <a href={computer.link('agent', { id: report.agent })}><AgentTag id={report.agent} /></a> · {moment(
            report.at,
          )}
        </p>
      </div>
      {#if report.body}<Markdown text={report.body} />{/if}
      <div class="row">
        {#if report.session}<Button href={computer.link('session', { id: report.session })}>
            {ta.openSession}
          </Button>{/if}
        {#if next}
          <Button
            kind="primary"
            icon={ArrowRight}
            onclick={() => go(computer.link('report', { id: next.id }), { replace: true })}
          >
            {ta.nextUnread}
          </Button>
        {/if}
      </div>
    </article>
  {:else}
    <Loaded query={{ value: (connection.online && inbox.hasMore === false) || undefined }}>
      <Empty icon={FileX} title={ta.reportGone}><Button href={computer.link('inbox')}>{t.inbox}</Button></Empty>
    </Loaded>
  {/if}
</div>

<style>
  article {
    gap: 18px;
    padding-top: 22px;
  }
  h2 {
    margin-bottom: 6px;
    font-size: 1.375rem;
    letter-spacing: -0.02em;
    line-height: 1.25;
    overflow-wrap: anywhere;
  }
  a {
    color: var(--ink);
    font-weight: 550;
  }
</style>
