<!-- @component Every requirement, by whose turn it is: in columns at a desk, and one under the other on a phone. -->
<script lang="ts">
  import { Lightbulb, ListFilter } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import { roomy } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import Chip from '../../ui/Chip.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Picker from '../../ui/Picker.svelte';
  import Section from '../../ui/Section.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import NoteComposer from './NoteComposer.svelte';
  import { LANES, projectName, type Lane } from './rows';
  import Tile from './Tile.svelte';

  const SEARCHABLE_FROM = 10;
  const STEP = 50;
  const computer = useComputer();
  const { projects, requirements } = computer;
  const { project, session } = $derived(route.params);
  const limits = $state({ yours: STEP, going: STEP, ideas: STEP, closed: 5 });
  let words = $state('');
  let picking = $state(false);

  const rows = $derived(
    requirements.all
      .filter((row) => !project || row.project === project)
      .filter(({ id, title, text }) => `${id} ${title} ${text}`.toLowerCase().includes(words.trim().toLowerCase()))
      .sort((a, b) => b.updated_at - a.updated_at),
  );
  const order = $derived<Lane[]>(
    roomy.current ? ['ideas', 'going', 'yours', 'closed'] : ['yours', 'going', 'ideas', 'closed'],
  );
</script>

<TopBar title={t.requirements} back={session ? computer.link('session', { id: session }) : computer.link('home')}>
  {#if projects.all.length > 1 || project}
    <Chip
      label={tr.filter}
      value={project ? projectName(projects, project) : tr.allProjects}
      icon={ListFilter}
      onclick={() => (picking = true)}
    />
  {/if}
</TopBar>
<div class="scroll">
  <div class={['measure page', { columns: roomy.current }]}>
    <Loaded query={{ value: requirements.loaded || undefined }}>
      {#if requirements.all.length >= SEARCHABLE_FROM || words}
        <input class="field" type="search" aria-label={tr.search} placeholder={tr.search} bind:value={words} />
      {/if}
      {#if rows.length}
        <div class="lanes">
          {#each order as lane (lane)}
            {const inLane = $derived(rows.filter(({ status }) => LANES[status] === lane))}
            {#if inLane.length || roomy.current}
              <div role="group" aria-label={tr.lanes[lane]}>
                <Section title={tr.lanes[lane]}>
                  {#snippet action()}<span class="note aside">{inLane.length}</span>{/snippet}
                  {#each inLane.slice(0, limits[lane]) as row (row.id)}<Tile {row} />{/each}
                  {#if inLane.length > limits[lane]}
                    <Button kind="quiet" onclick={() => (limits[lane] += STEP)}>{t.showMore}</Button>
                  {/if}
                </Section>
              </div>
            {/if}
          {/each}
        </div>
      {:else if requirements.all.length}
        <Empty icon={ListFilter} title={tr.emptyLane} />
      {:else}
        <Empty icon={Lightbulb} title={tr.emptyTitle} text={tr.emptyText} />
      {/if}
    </Loaded>
  </div>
</div>
<NoteComposer {session} shown={project} />

{#if picking}
  <Picker
    title={tr.filter}
    options={[
      { value: undefined, title: tr.allProjects },
      ...projects.all.map(({ id, name }) => ({ value: id, title: name })),
    ]}
    current={project}
    onpick={(project) => go(computer.link('requirements', { project, session }), { replace: true })}
    onclose={() => (picking = false)}
  />
{/if}

<style>
  .lanes {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 22px;
  }
  .lanes :global(.stack) {
    gap: 8px;
  }
  .columns {
    --measure: 1320px;
    gap: 12px;
    min-height: 100%;
    padding-bottom: 16px;
  }
  .columns .lanes {
    flex: 1;
    grid-template-columns: repeat(4, minmax(0, 1fr));
    gap: 12px;
  }
  .columns [role='group'] {
    padding: 8px;
    border-radius: 16px;
    background: var(--sunken);
  }
</style>
