<!-- @component A dispatch's tasks, to approve or refuse. A half-written note outlasts a reload. -->
<script lang="ts">
  import { Split } from 'lucide';
  import { untrack } from 'svelte';
  import { td } from '../../i18n/dispatch';
  import { t } from '../../i18n/index.svelte';
  import { Kept } from '../../lib/kept.svelte';
  import type { Dispatch } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import AskCard from '../approvals/AskCard.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Tasks from './Tasks.svelte';

  const { dispatch, withRequest }: { dispatch: Dispatch; withRequest?: boolean } = $props();
  const computer = useComputer();
  const id = untrack(() => dispatch.id);
  const note = new Kept<string>(`${computer.saved.id}.dispatch.${id}.note`);
  /** A later plan comes beside tasks that have begun. */
  const planned = $derived(dispatch.tasks.filter(({ status }) => status === 'planned'));
  let busy = $state(false);

  async function answer(approve: boolean) {
    const answer = { dispatch: id, approve, note: note.value?.trim() || undefined };
    busy = true;
    if (await attempt(() => computer.connection.call('dispatch_confirm', answer))) note.value = undefined;
    busy = false;
  }

  // Another window may answer in mid-sentence. The words then wait in the dispatcher's conversation.
  $effect(() =>
    computer.connection.listen((frame) => {
      if (frame.type !== 'dispatches' || busy || !note.value?.trim()) return;
      if (frame.dispatches.some((other) => other.id === id && other.status === 'awaiting')) return;
      computer.drafts.of(id).restore(note.value, []);
      note.value = undefined;
      toast(td.noteKept);
    }),
  );
</script>

<AskCard icon={Split} title={td.startThese(planned.length)}>
  {#snippet corner()}<span class="tag">{t.modes[dispatch.mode]}</span>{/snippet}
  {#if withRequest}<a class="note clip aside" href={computer.link('dispatch', { id })}>{dispatch.text}</a>{/if}
  <Tasks tasks={planned} />
  <textarea
    class="field"
    rows="1"
    dir="auto"
    aria-label={td.note}
    placeholder={td.note}
    readonly={busy}
    bind:value={() => note.value ?? '', (text) => (note.value = text || undefined)}></textarea>
  {#snippet answers()}
    <Button disabled={busy} onclick={() => answer(false)}>{td.refuse}</Button>
    <Button kind="primary" disabled={busy} onclick={() => answer(true)}>{td.approve}</Button>
  {/snippet}
</AskCard>

<style>
  .tag {
    margin-right: 6px;
  }
  a {
    outline-offset: -2px;
  }
  textarea {
    min-height: var(--tap);
  }
</style>
