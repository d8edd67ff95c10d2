<!-- @component Everything under the conversation that the user acts on, within reach of a thumb. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { ApprovalMode } from '../../protocol';
  import Lazy from '../../ui/Lazy.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import ActionCard from '../approvals/ActionCard.svelte';
  import BlockedCard from '../approvals/BlockedCard.svelte';
  import Requests from '../approvals/Requests.svelte';
  import Composer from '../composer/Composer.svelte';
  import ModelPicker from '../composer/ModelPicker.svelte';
  import ModePicker from '../composer/ModePicker.svelte';
  import { submit } from '../composer/submit';
  import { useComputer } from '../computers/computer.svelte';
  import Questions from '../inbox/Questions.svelte';
  import Activity from './Activity.svelte';
  import ContextGauge from './ContextGauge.svelte';
  import { useConversation } from './conversation.svelte';
  import { useViews, viewFor } from './views.svelte';

  const computer = useComputer();
  const { connection } = computer;
  const { id: session, facts, transcript, artifacts } = useConversation();
  const views = useViews();
  const draft = computer.drafts.of(session);

  const row = $derived(computer.sessions.get(session));
  const engine = $derived(computer.engines.get(row?.engine));
  const actions = $derived(computer.actions.of(session));
  const blocked = $derived(facts.uncertain.length > 0 && (!row || row.state === 'blocked'));
  const canSteer = $derived(facts.running && (row?.engine === 'jucode' || Boolean(engine?.ops.includes('steer'))));
  const mode = $derived(facts.latest('approval_mode_pending')?.mode ?? facts.latest('approval_mode')?.mode);

  const gated = $derived(computer.requirements.of(session)?.gate?.session === session);
  const trust = $derived(facts.latest('trust_prompt'));
  const proposal = $derived(facts.running ? undefined : transcript.proposal);
  const last = $derived(transcript.entries.at(-1));
  const outOfRoom = $derived(!facts.running && last?.kind === 'info' && /^Paused: .*\/unpin/.test(last.text));

  const taken = $derived(computer.outbox.of(session).flatMap(({ comments }) => comments ?? []));
  const pinned = $derived(
    artifacts.comments.filter(({ comment, state }) => state === 'pinned' && !taken.includes(comment)),
  );

  const cards = $derived(
    facts.approvals.length + computer.leftBy(session) + [blocked, trust, proposal, outOfRoom].filter(Boolean).length,
  );
  let models = $state<ModelPicker>();
  let composer = $state<Composer>();

  $effect(() => {
    // An answered card takes the focus away with it.
    void cards;
    if (document.activeElement === document.body) composer?.offerFocus();
  });

  /** Some bare commands are answered by a list, which only a sheet shows. */
  async function send() {
    const comments = pinned.map(({ comment }) => comment);
    const view = viewFor(draft.text, engine);
    if (view) views.open = view;
    else if (/^\s*\/(model|effort)\s*$/.test(draft.text)) models?.show();
    else return attempt(() => submit(computer, session, draft, comments));
    // The built-in engine's `/mcp` also reads config.json again, and names the rows that it skips.
    if (view === 'mcp' && engine?.ops.includes('mcp_set')) return attempt(() => submit(computer, session, draft));
    draft.text = '';
  }

  const stop = () => attempt(() => connection.call('interrupt', { session }));
  const setMode = (mode: ApprovalMode) => attempt(() => connection.call('set_approval_mode', { session, mode }));
</script>

{#snippet comments()}
  <Lazy quiet load={() => import('../artifacts/PinnedComments.svelte')}>
    {#snippet children({ default: PinnedComments })}<PinnedComments comments={pinned} />{/snippet}
  </Lazy>
{/snippet}

<div class="cards measure stack">
  <Activity {engine} />
  {#if facts.latest('pending_messages')?.messages.length}
    <Lazy quiet load={() => import('../composer/Queue.svelte')}>
      {#snippet children({ default: Queue })}<Queue {draft} {canSteer} />{/snippet}
    </Lazy>
  {/if}
  {#if blocked}<BlockedCard {session} calls={facts.uncertain} />{/if}
  <Requests {session} {facts} />
  {#if proposal}{#key proposal.id}<Lazy quiet load={() => import('../plans/PlanCard.svelte')}>
        {#snippet children({ default: PlanCard })}<PlanCard plan={proposal} />{/snippet}
      </Lazy>{/key}{/if}
  {#if outOfRoom}<Lazy quiet load={() => import('../approvals/PausedCard.svelte')}>
      {#snippet children({ default: PausedCard })}<PausedCard {session} onmodel={() => models?.show()} />{/snippet}
    </Lazy>{/if}
  {#if trust}<Lazy quiet load={() => import('../approvals/TrustCard.svelte')}>
      {#snippet children({ default: TrustCard })}<TrustCard
          {session}
          cwd={trust.cwd}
          repository={trust.repo_root}
        />{/snippet}
    </Lazy>{/if}
  {#if gated}<Lazy quiet load={() => import('../requirements/SessionGate.svelte')}>
      {#snippet children({ default: SessionGate })}<SessionGate {session} />{/snippet}
    </Lazy>{/if}
  {#each actions as action (action.id)}<ActionCard {action} />{/each}
  <Questions questions={computer.inbox.questionsIn(session)} />
</div>
<Composer
  bind:this={composer}
  {draft}
  placeholder={facts.running ? t.queueMessage : t.reply}
  commands={facts.latest('command_list')?.commands}
  suggestion={facts.latest('prompt_suggestion')?.text}
  enclosed={pinned.length ? comments : undefined}
  onsend={send}
  onstop={facts.running ? stop : undefined}
>
  {#if !gated}<ModePicker {mode} withPlan={engine?.plan_mode} onpick={setMode} />{/if}
  <ModelPicker bind:this={models} {engine} />
  <ContextGauge />
</Composer>

<style>
  .cards {
    position: relative;
    flex: 0 1 auto;
    gap: 8px;
    min-height: 0;
    max-height: 62%;
    padding-inline: 10px;
    overflow-y: auto;
    overscroll-behavior: contain;
  }
  .cards > :global(*) {
    flex: none;
  }
  .cards > :global(:last-child) {
    margin-bottom: 8px;
  }
  /* A lone card shrinks, and scrolls inside, so that its buttons stay in view. */
  .cards > :global(.ask:only-of-type) {
    flex: 0 1 auto;
    min-height: 110px;
  }
</style>
