<script lang="ts">
  import { Check, Ellipsis, LightbulbOff, Play, RotateCcw } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { RequirementState } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import ActionCard from '../approvals/ActionCard.svelte';
  import WaitingSession from '../approvals/WaitingSession.svelte';
  import Composer from '../composer/Composer.svelte';
  import { submit } from '../composer/submit';
  import UnsentMessage from '../composer/UnsentMessage.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import RemoteImage from '../files/RemoteImage.svelte';
  import GateCard from './GateCard.svelte';
  import LatestReply from './LatestReply.svelte';
  import LinkedSessions from './LinkedSessions.svelte';
  import ProgressView from './ProgressView.svelte';
  import ProposalCard from './ProposalCard.svelte';
  import RequirementMenu from './RequirementMenu.svelte';
  import { isStopped, projectName, speakerOf, titleOf } from './rows';
  import StartSheet from './StartSheet.svelte';
  import StatusTag from './StatusTag.svelte';
  import Steps from './Steps.svelte';

  const { id }: { id: string } = $props();
  const computer = useComputer();
  const { actions, connection, drafts, outbox, projects, requirements, sessions } = computer;
  const row = $derived(requirements.get(id));
  const speaker = $derived(row && speakerOf(row));
  const stalled = $derived(
    computer.stalled.filter(({ session }) => session !== speaker && row?.sessions.includes(session)),
  );
  let sheet = $state<'menu' | 'start'>();
  const onclose = () => (sheet = undefined);

  const put = (state: RequirementState) =>
    attempt(() => connection.call('requirement_update', { requirement: id, state }));

  async function finish() {
    if (await put('done')) toast(tr.markedDone(id), { label: t.undo, run: () => put('open') });
  }
</script>

<TopBar
  title={row ? titleOf(row) : id}
  detail={row && `${id} · ${projectName(projects, row.project)}`}
  back={computer.link('requirements')}
>
  {#if row}<Button icon={Ellipsis} label={tr.options} onclick={() => (sheet = 'menu')} />{/if}
</TopBar>
<div class="scroll">
  <div class="measure page">
    <Loaded query={{ value: requirements.loaded || undefined }}>
      {#if row}
        <div class="stack">
          <div class="card stack note-card">
            <p class="words" dir="auto">{row.text}</p>
            {#if row.images.length}
              <div class="row images">
                {#each row.images as path (path)}<RemoteImage {path} size={76} />{/each}
              </div>
            {/if}
            <p class="row note">
              <span class="grow">{tr.source[row.source]} · {ago(row.created_at, tab.now)}</span>
              <StatusTag {row} />
            </p>
            {#if speaker && (row.state === 'open' || row.state === 'done')}<div class="steps"><Steps {row} /></div>{/if}
          </div>
          {#if row.proposal}<ProposalCard {row} proposal={row.proposal} />{/if}
          {#if row.state === 'done' || row.state === 'parked' || (speaker && row.state === 'idea')}
            <Button icon={RotateCcw} onclick={() => put(speaker ? 'open' : 'idea')}>{tr.reopen}</Button>
          {:else if !speaker && row.state !== 'proposed'}
            <Button kind="primary" icon={Play} onclick={() => (sheet = 'start')}>{tr.start}</Button>
          {/if}
        </div>
        {#if speaker}
          <div class="stack">
            {#key speaker}<LatestReply
                session={speaker}
                ending={row.last_reply}
                failed={row.status === 'failed'}
              />{/key}
            {#each outbox.of(speaker) as message (message.key)}<UnsentMessage {message} />{/each}
            {#each stalled as other (other.session)}<WaitingSession row={other} />{/each}
            {#each row.sessions.flatMap((session) => actions.of(session)) as action (action.id)}
              <ActionCard {action} withSession />
            {/each}
            {#if row.gate && row.status === 'confirm'}<GateCard {row} gate={row.gate} />{/if}
            {#if isStopped(sessions, row)}
              <Notice tone="warn">{tr.stopped}</Notice>
            {:else if row.status === 'review' && !row.gate}
              <Button icon={Check} onclick={finish}>{tr.markDone}</Button>
            {/if}
          </div>
        {/if}
        {#if row.progress}
          <Section title={tr.progress}>
            {#snippet action()}
              {#if row.progress_at}<span class="note aside">{ago(row.progress_at, tab.now)}</span>{/if}
            {/snippet}
            <ProgressView progress={row.progress} />
          </Section>
        {/if}
        {#if row.sessions.length}<LinkedSessions {row} />{/if}
      {:else}
        <Empty icon={LightbulbOff} title={tr.gone}>
          <Button href={computer.link('requirements')}>{tr.all}</Button>
        </Empty>
      {/if}
    </Loaded>
  </div>
</div>
{#if speaker && row?.state === 'open'}
  <!-- It is the session's own draft and outbox, so a reply waits out a lost connection and runs once. -->
  {const draft = $derived(drafts.of(speaker))}
  <Composer
    {draft}
    placeholder={row.gate ? tr.correct : tr.reply}
    onsend={() => attempt(() => submit(computer, speaker, draft))}
  >
    {#if row.gate}<span class="note clip">{tr.readOnly}</span>{/if}
  </Composer>
{/if}

{#if row && sheet === 'menu'}
  <RequirementMenu {row} {onclose} />
{:else if row && sheet === 'start'}
  <StartSheet {row} {onclose} />
{/if}

<style>
  .note-card {
    gap: 10px;
    padding: 14px 14px 12px;
  }
  .words {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .images {
    flex-wrap: wrap;
    gap: 6px;
  }
  .steps {
    margin-inline: -14px;
    padding: 12px 12px 0;
    border-top: 1px solid var(--line);
  }
</style>
