<!-- @component Watches a requirement's session for its last reply. The list has only the end of that, too little to agree to. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import Button from '../../ui/Button.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Section from '../../ui/Section.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import Requests from '../approvals/Requests.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Markdown from '../markdown/Markdown.svelte';

  /** `failed` says that `ending` is why it failed. */
  const { session, ending, failed }: { session: string; ending?: string | null; failed: boolean } = $props();
  const computer = useComputer();
  const conversation = computer.conversations.open(untrack(() => session));
  const { facts, transcript } = conversation;
  conversation.watchWhileShown();

  const turn = $derived(transcript.entries.slice(transcript.entries.findLastIndex(({ kind }) => kind === 'user') + 1));
  const entry = $derived(turn.findLast(({ kind }) => kind === 'assistant'));
  const reply = $derived(conversation.loaded ? entry?.text : !failed && ending);
  const error = $derived(
    (turn.at(-1)?.kind === 'error' && turn.at(-1)?.text) || (failed && !entry?.text.includes(ending ?? '') && ending),
  );
  const working = $derived(facts.running && !facts.approvals.length);
</script>

<Section title={tr.lastReply}>
  {#snippet action()}
    <Button small kind="quiet" href={computer.link('session', { id: session })}>{tr.openSession}</Button>
  {/snippet}
  {#if reply || working}
    <div class="card stack">
      {#if reply}{#key entry}<Markdown text={reply} streaming={entry?.live} />{/key}{/if}
      {#if entry?.rest}<p class="note">{tr.partOnly}</p>{/if}
      {#if working}<p class="row note"><Spinner label={t.state.running} size={14} />{t.phase.working}</p>{/if}
    </div>
  {/if}
  {#if error}<Notice tone="danger">{error}</Notice>{/if}
  <Requests {session} {facts} />
</Section>

<style>
  .card {
    padding: 12px 16px;
  }
</style>
