<script lang="ts">
  import { Lightbulb, MessagesSquare, RotateCcw, Split, Square } from 'lucide';
  import { go } from '../../app/router.svelte';
  import { td } from '../../i18n/dispatch';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { Dispatch } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import ActionCard from '../approvals/ActionCard.svelte';
  import WaitingSession from '../approvals/WaitingSession.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import DispatchPlan from './DispatchPlan.svelte';
  import DispatchTag from './DispatchTag.svelte';
  import Tasks from './Tasks.svelte';

  const { id }: { id: string } = $props();
  const computer = useComputer();
  const { actions, connection, dispatches, drafts, requirements } = computer;
  const dispatch = $derived(dispatches.get(id));
  /** Those that wait for the user's approval are on the plan's card. */
  const tasks = $derived(
    dispatch?.tasks.filter(({ status }) => status !== 'planned' || dispatch.status !== 'awaiting') ?? [],
  );
  const requirement = $derived(requirements.get(dispatch?.requirement));
  const waiting = $derived(tasks.flatMap(({ status, session }) => (status === 'waiting' && session) || []));
  const stalled = $derived(computer.stalled.filter(({ session }) => waiting.includes(session)));
  const deferred = $derived(waiting.flatMap((session) => actions.of(session)));
  const ended = $derived(tasks.every(({ status }) => status === 'done' || status === 'failed'));
  const goesOn = $derived(
    dispatches.going.some((it) => it.id === id) ||
      tasks.some(({ status }) => status === 'sent' || status === 'running' || status === 'waiting'),
  );
  let stopping = $state(false);

  function again({ text, requirement }: Dispatch) {
    const draft = drafts.of(`dispatch:${requirement ?? ''}`);
    if (!draft.text.includes(text)) draft.restore(text, []);
    go(computer.link('dispatches', { requirement: requirement ?? undefined }));
  }
</script>

{#snippet busy(text: string)}<p class="row note aside"><Spinner label={t.state.running} size={14} />{text}</p>{/snippet}

<TopBar title={t.dispatch} back={computer.link('dispatches')}>
  {#if goesOn}<Button icon={Square} label={td.stop} onclick={() => (stopping = true)} />{/if}
</TopBar>
<div class="scroll">
  <div class="measure page">
    <Loaded query={{ value: dispatches.loaded || undefined }}>
      {#if dispatch}
        {const { text, status, summary, mode, created_at } = $derived(dispatch)}
        <div class="stack">
          <div class="card stack">
            <p class="words" dir="auto">{text}</p>
            <p class="row note">
              <span class="grow">{t.modes[mode]} · {ago(created_at, tab.now)}</span>
              <span class="row" role="status"><DispatchTag {dispatch} /></span>
            </p>
          </div>
          {#if status === 'planning'}{@render busy(td.splitting)}{/if}
          {#if status === 'awaiting'}<DispatchPlan {dispatch} />{/if}
          {#each stalled as row (row.session)}<WaitingSession {row} />{/each}
          {#each deferred as action (action.id)}<ActionCard {action} withSession />{/each}
        </div>
        {#if summary}
          <Section title={td.summary}>
            {#snippet action()}<CopyButton text={summary} />{/snippet}
            <div class="card stack"><Markdown text={summary} /></div>
          </Section>
        {/if}
        {#if tasks.length}
          <Section title={td.tasks}>
            {#snippet action()}<span class="note aside">
                {td.tasksDone(tasks.filter(({ status }) => status === 'done').length, tasks.length)}
              </span>{/snippet}
            <Tasks {tasks} />
            {#if status === 'running' && ended}{@render busy(td.summing)}{/if}
          </Section>
        {/if}
        <div class="card">
          {#if requirement}
            <Row
              icon={Lightbulb}
              title={requirement.title}
              detail={requirement.id}
              href={computer.link('requirement', { id: requirement.id })}
            />
          {/if}
          <Row
            icon={MessagesSquare}
            title={td.conversation}
            href={computer.link('session', { id, dispatcher: true })}
          />
          {#if status === 'failed' || status === 'cancelled'}
            <Row icon={RotateCcw} title={td.again} onclick={() => again(dispatch)} />
          {/if}
        </div>
      {:else}
        <Empty icon={Split} title={td.gone}><Button href={computer.link('dispatches')}>{td.all}</Button></Empty>
      {/if}
    </Loaded>
  </div>
</div>

{#if stopping && goesOn}
  <Confirm
    title={td.stop}
    text={td.stopText}
    action={t.stop}
    keep={td.letItRun}
    onconfirm={() => attempt(() => connection.call('dispatch_cancel', { dispatch: id }))}
    onclose={() => (stopping = false)}
  />
{/if}

<style>
  .card.stack {
    gap: 10px;
    padding: 12px 14px;
  }
  .words {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
