<script lang="ts">
  import { ArrowDown, MessageCircle } from 'lucide';
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import UnsentMessage from '../composer/UnsentMessage.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { loadMender } from '../markdown/mender.svelte';
  import { useConversation } from './conversation.svelte';
  import EntryView from './EntryView.svelte';
  import { Scroller, type Found } from './scroller.svelte';

  const { cwd, found }: { cwd: string; found?: Found } = $props();
  const { outbox } = useComputer();
  const conversation = useConversation();
  const { transcript, facts } = conversation;
  const scroller = new Scroller(
    conversation,
    untrack(() => found?.entry),
  );

  const unsent = $derived(outbox.of(conversation.id));
  const newestUnsent = $derived(unsent.at(-1)?.key);
  const last = $derived(transcript.entries.at(-1));
  const working = $derived(!facts.approvals.length && (facts.phase || (facts.running && !last?.live)));
  const announcement = $derived.by(() => {
    if (facts.approvals.length) return t.state.waiting;
    if (facts.running) return t.phase.working;
    if (transcript.proposal) return t.ask.plan;
    return facts.latest('turn_ended') && last?.kind === 'assistant' ? last.text.slice(0, 2000) : '';
  });

  $effect(() => {
    if (newestUnsent) untrack(() => scroller.follow());
  });

  // Ahead of the turn's first words.
  $effect(() => {
    if (facts.running) loadMender();
  });

  function holdForFold({ target }: Event) {
    if (target instanceof Element && target.closest('[aria-expanded]')) scroller.hold();
  }
</script>

<div class="column timeline" onclickcapture={holdForFold}>
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
  <section class="scroll" tabindex="0" aria-label={t.conversation} {@attach scroller.attach}>
    <div class="measure rows">
      {#each scroller.shown as entry (entry.key)}
        {const isFound = $derived(entry === found?.entry)}
        <div data-row={entry.kind} aria-current={isFound || undefined} {@attach isFound && found?.mark}>
          <EntryView {entry} {cwd} />
        </div>
      {/each}
      {#if scroller.complete}
        {#if working}<p class="row note"><span class="pulse"></span>{t.phase[facts.phase ?? 'working']}</p>{/if}
        {#each unsent as message (message.key)}<UnsentMessage {message} />{/each}
      {/if}
      {#if !last && !unsent.length && !facts.running}<Empty icon={MessageCircle} title={t.newHeading} />{/if}
    </div>
  </section>
  {#if !scroller.following}
    <div class="latest">
      <Button kind="outline" icon={ArrowDown} label={t.toLatest} onclick={() => scroller.follow()} />
    </div>
  {/if}
  <p class="unseen" role="status">{announcement}</p>
</div>

<style>
  .timeline {
    position: relative;
  }
  section {
    overflow-anchor: none;
  }
  .rows {
    padding-block: 8px 20px;
  }
  [data-row] {
    padding-top: 12px;
    contain: layout style;
  }
  [data-row='user'] {
    padding-block: 20px 6px;
  }
  [data-row='tool'],
  [data-row='plan'],
  [data-row='reasoning'] {
    padding-top: 6px;
    margin-bottom: -6px;
  }
  .note {
    margin-top: 14px;
  }
  .pulse {
    width: 9px;
    height: 9px;
    margin-inline: 3px 4px;
    border-radius: 50%;
    background: var(--accent);
    animation: pulse 0.8s ease-in-out infinite alternate;
  }
  .latest {
    position: absolute;
    bottom: 10px;
    left: 50%;
    display: flex;
    border-radius: 50%;
    box-shadow: var(--shadow);
    translate: -50%;
  }
  @keyframes pulse {
    to {
      opacity: 0.35;
      scale: 0.7;
    }
  }
</style>
