<!-- @component A version's comments, and the form for one more. What is typed outlasts a reload. -->
<script lang="ts">
  import { Pin, X } from 'lucide';
  import { untrack } from 'svelte';
  import { tn } from '../../i18n/notebook';
  import { touch } from '../../lib/environment.svelte';
  import { isComposing } from '../../lib/keys';
  import { Kept } from '../../lib/kept.svelte';
  import type { Anchor, Comment } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Content } from './content';
  import { describePlace } from './place';

  interface Props {
    version: string;
    content?: Content;
    comments: Comment[];
    anchor?: Anchor;
  }

  let { version, content, comments, anchor = $bindable() }: Props = $props();
  const { connection, saved } = useComputer();
  const { id: session, artifacts } = useConversation();
  const draft = new Kept<string>(`${saved.id}.comment.${untrack(() => version)}`);
  const text = $derived(draft.value?.trim() ?? '');
  let busy = $state(false);

  const setLine = (line?: number | null) => (anchor = line ? { kind: 'line', line } : undefined);
  const remove = (comment: string) => attempt(() => artifacts.removeComment(session, comment));

  async function pin(event: SubmitEvent) {
    event.preventDefault();
    if (!text || busy) return;
    busy = true;
    if (await attempt(() => connection.call('comment_pin', { session, version, text, anchor }))) {
      draft.value = anchor = undefined;
    }
    busy = false;
  }

  function onkeydown(event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) {
    if (event.key !== 'Enter' || isComposing(event)) return;
    if (!event.metaKey && !event.ctrlKey && (touch.current || event.shiftKey)) return;
    event.preventDefault();
    event.currentTarget.form?.requestSubmit();
  }
</script>

<Section title={tn.comments}>
  {#if comments.length}
    <ol class="card">
      {#each comments as { comment, text, anchor, state }, index (comment)}
        <li class="row">
          <span class="badge">{index + 1}</span>
          <div class="grow">
            <p class="text" dir="auto">{text}</p>
            <p class="note">{[describePlace(anchor), tn.commentStates[state]].filter(Boolean).join(' · ')}</p>
          </div>
          {#if state === 'pinned'}
            <Button small icon={X} label={tn.removeComment(text)} onclick={() => remove(comment)} />
          {/if}
        </li>
      {/each}
    </ol>
  {/if}
  <form class="stack" onsubmit={pin}>
    <textarea
      class="field"
      dir="auto"
      aria-label={tn.comment}
      placeholder={tn.commentHint}
      bind:value={() => draft.value ?? '', (text) => (draft.value = text || undefined)}
      {onkeydown}></textarea>
    <div class="row note">
      {#if anchor?.kind === 'point'}
        <span role="status">{describePlace(anchor)}</span>
        <Button small icon={X} label={tn.clearPlace} onclick={() => (anchor = undefined)} />
      {:else if content?.image && !anchor}
        {tn.pointHint}
      {:else if content?.text}
        <label class="row">
          {tn.line}
          <input
            class="field"
            type="number"
            min="1"
            bind:value={() => (anchor?.kind === 'line' ? anchor.line : undefined), setLine}
          />
        </label>
      {/if}
      <span class="grow"></span>
      <Button kind="primary" type="submit" icon={Pin} disabled={!text || busy} {busy}>{tn.pin}</Button>
    </div>
  </form>
</Section>

<style>
  ol {
    padding: 0;
  }
  li {
    align-items: start;
    gap: 10px;
    padding: 9px 6px 9px 12px;
  }
  li + li {
    border-top: 1px solid var(--line);
  }
  .badge {
    margin-top: 2px;
  }
  .text {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .note {
    font-size: var(--text-xs);
  }
  form {
    gap: 8px;
  }
  form .note {
    padding-left: 4px;
  }
  textarea.field {
    min-height: 60px;
  }
  input {
    width: 90px;
    color: var(--ink);
    font-size: var(--text);
  }
</style>
