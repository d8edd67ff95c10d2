<!-- @component Edits one of an agent's files. The agent writes them too, so a save never overwrites a change unseen. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { ta } from '../../../i18n/agents';
  import { t } from '../../../i18n/index.svelte';
  import { causeOf } from '../../../lib/format';
  import { Refused } from '../../../link/errors';
  import { Query } from '../../../link/query.svelte';
  import Button from '../../../ui/Button.svelte';
  import Loaded from '../../../ui/Loaded.svelte';
  import Notice from '../../../ui/Notice.svelte';
  import Sheet from '../../../ui/Sheet.svelte';
  import { attempt, toast } from '../../../ui/toasts.svelte';
  import { useComputer } from '../../computers/computer.svelte';
  import Diff from '../../files/Diff.svelte';
  import type { Edits } from './edits.svelte';
  import { briefFile, changeBetween, titleOf } from './files';

  const props: { agent: string; file: string; edits: Edits; onchange(): void; onclose(): void } = $props();
  // An undo can come after the sheet has closed.
  const { agent, file, edits, onchange, onclose } = untrack(() => ({ ...props }));
  const { connection } = useComputer();
  const inBrief = briefFile(file);
  const edit = $derived(edits.get(file));
  const stored = new Query(connection, read);
  const text = $derived(edit?.text ?? stored.value);
  /** The file as it is now, if that is not what the edit began from. */
  const theirs = $derived(edit && stored.value !== edit.base && stored.value !== edit.text ? stored.value : undefined);
  const removes = $derived(!inBrief && Boolean(stored.value) && !edit?.text.trim());
  let busy = $state(false);

  async function read() {
    if (inBrief) return (await connection.call('agent_get', { agent })).brief[file] ?? '';
    try {
      return (await connection.call('agent_memory_read', { agent, file })).content;
    } catch (error) {
      if (error instanceof Refused && error.code === 'not_found') return '';
      throw error;
    }
  }

  function write(text: string) {
    edits.set(file, text === stored.value ? undefined : { text, base: edit?.base ?? stored.value ?? '' });
  }

  /** Tells whether it was saved. After a conflict the other version is fetched, and so shown. */
  async function store(content: string) {
    busy = true;
    const saved = await connection
      .call('agent_file_save', { agent, file, content, base: stored.value ?? edit?.base })
      .then(
        () => true,
        (error) => {
          if (error instanceof Refused && error.code === 'conflict') stored.refresh();
          else toast(causeOf(error));
          return false;
        },
      );
    busy = false;
    onchange();
    return saved;
  }

  async function save() {
    const content = edit?.text;
    if (content === undefined || busy || !(await store(content))) return;
    // What was typed while it was on its way is still to be saved.
    const text = edits.get(file)?.text ?? content;
    stored.value = content;
    edits.set(file, text === content ? undefined : { text, base: content });
    if (text === content) onclose();
  }

  async function remove() {
    const undo = { agent, file, content: stored.value ?? '', base: '' };
    if (!(await store(''))) return;
    edits.set(file, undefined);
    onclose();
    toast(ta.noteDeleted, {
      label: t.undo,
      run: () => attempt(() => connection.call('agent_file_save', undo).then(onchange)),
    });
  }

  function discard() {
    const discarded = edit;
    edits.set(file, undefined);
    toast(ta.discarded, { label: t.undo, run: () => edits.set(file, discarded) });
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 's' || !(event.metaKey || event.ctrlKey)) return;
    event.preventDefault();
    if (theirs === undefined) void save();
  }
</script>

<Sheet title={titleOf(file)} large {onclose}>
  <Loaded query={{ value: text, error: stored.error }}>
    {#if edit && theirs !== undefined}
      <div role="alert"><Notice tone="warn">{ta.changedMeanwhile}</Notice></div>
      <div class="card"><Diff diff={changeBetween(edit.base, theirs)} rows={10} /></div>
    {/if}
    <textarea
      class={['field', { short: theirs !== undefined }]}
      dir="auto"
      aria-label={titleOf(file)}
      placeholder={inBrief && ta.briefHints[inBrief]}
      bind:value={() => text, (text) => write(text ?? '')}
      {onkeydown}></textarea>
  </Loaded>
  {#snippet footer()}
    {#if removes}<Button kind="danger" disabled={busy} onclick={remove}>{t.delete}</Button>{/if}
    {#if edit}<Button disabled={busy} onclick={discard}>
        {theirs === undefined ? ta.discard : ta.takeTheirs}
      </Button>{/if}
    <Button kind="primary" disabled={!edit || removes || busy} onclick={save}>
      {theirs === undefined ? t.save : ta.keepMine}
    </Button>
  {/snippet}
</Sheet>

<style>
  textarea {
    height: calc(var(--view-height) * 0.5);
    max-height: none;
  }
  .short {
    height: calc(var(--view-height) * 0.28);
  }
</style>
