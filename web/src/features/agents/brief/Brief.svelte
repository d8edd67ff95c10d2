<!-- @component An agent's brief and its notes, each of which opens in the editor. -->
<script lang="ts">
  import { Plus, StickyNote } from 'lucide';
  import { untrack } from 'svelte';
  import { ta } from '../../../i18n/agents';
  import Button from '../../../ui/Button.svelte';
  import LongList from '../../../ui/LongList.svelte';
  import Row from '../../../ui/Row.svelte';
  import Section from '../../../ui/Section.svelte';
  import { useComputer } from '../../computers/computer.svelte';
  import ValueSheet from '../settings/ValueSheet.svelte';
  import { Edits } from './edits.svelte';
  import FileEditor from './FileEditor.svelte';
  import { BRIEF, briefFile, titleOf } from './files';

  interface Props {
    agent: string;
    brief: Partial<Record<string, string>>;
    memory: string[];
    onchange(): void;
  }

  const LONGEST_TOPIC_BYTES = 100;
  const { agent, brief, memory, onchange }: Props = $props();
  const edits = new Edits(`${useComputer().saved.id}.agent.${untrack(() => agent)}.file.`);
  /** A draft stays within reach when its note is new, or was removed. */
  const notes = $derived([...new Set([...memory, ...edits.files.filter((file) => !briefFile(file))])].sort());
  let open = $state<string>();
  let naming = $state(false);

  function name(typed: string) {
    const stem = typed.replace(/\.md$/, '').replace(/\s+/g, '-');
    if (!/^[\p{L}\p{N}_-]+$/u.test(stem) || new Blob([stem]).size > LONGEST_TOPIC_BYTES)
      throw new Error(ta.badNoteName);
    [naming, open] = [false, `memory/${stem}.md`];
  }
</script>

{#snippet mark(file: string)}
  {#if edits.get(file)}<span class="tag warn">{ta.unsaved}</span>{/if}
{/snippet}

<Section title={ta.tabs.brief}>
  <div class="card">
    {#each BRIEF as file (file)}
      <Row title={titleOf(file)} onclick={() => (open = file)}>
        {#snippet detail()}<span class="lines">
            {brief[file]?.trim().slice(0, 400) || `${ta.empty} · ${ta.briefHints[file]}`}
          </span>{/snippet}
        {@render mark(file)}
      </Row>
    {/each}
  </div>
  <p class="note aside">{ta.briefText}</p>
</Section>
<Section title={ta.memory}>
  {#if notes.length}
    <div class="card notes">
      <LongList items={notes} key={(file) => file}>
        {#snippet children(file)}
          <Row icon={StickyNote} title={titleOf(file)} onclick={() => (open = file)}>{@render mark(file)}</Row>
        {/snippet}
      </LongList>
    </div>
  {:else}
    <p class="note aside">{ta.noNotes}</p>
  {/if}
  <Button icon={Plus} onclick={() => (naming = true)}>{ta.newNote}</Button>
</Section>

{#if naming}
  <ValueSheet
    title={ta.newNote}
    label={ta.topic}
    value=""
    action={ta.write}
    onsave={name}
    onclose={() => (naming = false)}
  />
{:else if open}
  <FileEditor {agent} file={open} {edits} {onchange} onclose={() => (open = undefined)} />
{/if}
