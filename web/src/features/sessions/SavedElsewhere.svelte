<!-- @component What other programs saved in the folders that the user works in. -->
<script lang="ts">
  import { FolderSearch } from 'lucide';
  import { untrack } from 'svelte';
  import { te } from '../../i18n/engine';
  import { Query } from '../../link/query.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Section from '../../ui/Section.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import SavedList from './SavedList.svelte';

  const { matches }: { matches(title: string | null, cwd: string): boolean } = $props();
  const { connection, projects, sessions } = useComputer();

  // Only the whole list tells which conversations are sessions already.
  sessions.loadWhile(() => true);
  const listed = $derived(sessions.loaded && !sessions.hasMore);

  // One folder at a time, since each reads its conversations.
  const histories = new Query(connection, async () => {
    if (!listed) return undefined;
    const answers = [];
    for (const { cwd } of untrack(() => projects.group(sessions.all))) {
      if (cwd) answers.push({ ...(await connection.call('session_history', { cwd })), cwd });
    }
    return answers;
  });
  const folders = $derived(
    histories.value
      ?.map(({ cwd, sessions: rows }) => ({
        cwd,
        rows: rows.filter(({ session, title }) => !sessions.get(session) && matches(title, cwd)),
      }))
      .filter(({ rows }) => rows.length),
  );
</script>

<Loaded query={{ value: folders, error: histories.error }}>
  {#snippet children(folders)}
    {#each folders as { cwd, rows } (cwd)}
      <Section title={projects.nameOf(cwd)}><SavedList {cwd} {rows} /></Section>
    {:else}
      <Empty icon={FolderSearch} title={te.noneElsewhere} text={te.elsewhereText} />
    {/each}
    {#if folders.length}<p class="note aside">{te.elsewhereText}</p>{/if}
  {/snippet}
</Loaded>
