<!-- @component The words are kept in the address, so that Back from a hit finds the same list. -->
<script lang="ts">
  import { Search, SearchX } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Section from '../../ui/Section.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import SessionList from '../sessions/SessionList.svelte';
  import HitRow from './HitRow.svelte';

  const TYPING_PAUSE_MS = 150;
  const [FIRST_HITS, MOST_HITS, TITLES] = [30, 200, 4];
  const computer = useComputer();
  const { connection, sessions } = computer;
  const query = $derived(route.params.q ?? '');
  let limit = $derived((void query, FIRST_HITS));
  let typed = $derived(query);

  // With no words it finds nothing, but has the index catch up while they are typed.
  const found = new Query(connection, async () => ({
    words: query.trim(),
    ...(await connection.call('session_search', { query, limit })),
  }));
  const answer = $derived(found.value?.words ? found.value : undefined);
  const titled = $derived.by(() => {
    const words = query.toLowerCase().split(/\s+/);
    return sessions.all.filter(({ title }) => words.every((word) => title?.toLowerCase().includes(word)));
  });

  $effect(() => {
    const link = computer.link('search', { q: typed || undefined });
    const timer = setTimeout(() => route.screen === 'search' && go(link, { replace: true }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  });
</script>

<TopBar title={t.tool.search} back={computer.link('home')} />
<div class="scroll">
  <div class="measure page">
    <input
      class="field"
      type="search"
      enterkeyhint="search"
      aria-label={te.searchAll}
      placeholder={te.searchAll}
      bind:value={typed}
      {@attach (box) => box.focus()}
    />
    <p class="unseen" role="status">{answer ? te.hitCount(answer.hits.length, answer.has_more) : ''}</p>
    {#if !query.trim()}
      <Empty icon={Search} title={te.searchTitle} text={te.searchText} />
    {:else}
      {#if titled.length}
        <Section title={t.sessions}><SessionList rows={titled.slice(0, TITLES)} withProject /></Section>
      {/if}
      <Loaded query={{ value: answer, error: found.error }}>
        {#snippet children({ hits, has_more })}
          {#if hits.length}
            <Section title={te.inMessages}>
              <ul class="card">
                {#each hits as hit (`${hit.session} ${hit.before}`)}<HitRow {hit} />{/each}
              </ul>
              {#if has_more && limit < MOST_HITS}
                <Button onclick={() => (limit = MOST_HITS)}>{t.showMore}</Button>
              {:else if has_more}
                <p class="note aside">{te.narrowDown}</p>
              {/if}
            </Section>
          {:else if !titled.length}
            <Empty icon={SearchX} title={te.nothingFound} text={te.nothingFoundText} />
          {/if}
        {/snippet}
      </Loaded>
    {/if}
  </div>
</div>

<style>
  ul {
    padding: 0;
    list-style: none;
  }
</style>
