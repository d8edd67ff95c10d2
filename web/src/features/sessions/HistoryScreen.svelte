<script lang="ts">
  import { Search } from 'lucide';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import SavedElsewhere from './SavedElsewhere.svelte';
  import SessionList from './SessionList.svelte';

  const STEP = 100;
  const computer = useComputer();
  const { sessions } = computer;
  let search = $state('');
  let shelf = $state<'current' | 'archived' | 'elsewhere'>('current');
  let limit = $state(STEP);

  const words = $derived(search.toLowerCase().split(/\s+/));
  const rows = $derived(
    sessions.all.filter(
      ({ archived, title, cwd, agent }) => archived === (shelf === 'archived') && matches(title, cwd, agent),
    ),
  );

  function matches(title: string | null, cwd: string, agent?: string | null) {
    const text =
      `${title ?? ''} ${computer.shortPath(cwd)} ${agent ? computer.agents.nameOf(agent) : ''}`.toLowerCase();
    return words.every((word) => text.includes(word));
  }

  sessions.loadWhile(() => rows.length <= limit);
</script>

<TopBar title={t.history} back={computer.link('home')} />
<div class="scroll">
  <div class="measure page">
    <div class="stack">
      <input class="field" type="search" aria-label={t.search} placeholder={t.search} bind:value={search} />
      <Segmented
        label={t.history}
        options={[
          ['current', t.sessions],
          ['archived', t.archived],
          ['elsewhere', te.elsewhere],
        ]}
        value={shelf}
        onchange={(value) => (shelf = value)}
      />
      {#if shelf === 'elsewhere'}<SavedElsewhere {matches} />{:else}
        {#if rows.length}
          <SessionList rows={rows.slice(0, limit)} withProject />
        {:else if sessions.loaded && !sessions.hasMore}
          <Empty icon={Search} title={t.noSessions} />
        {/if}
        {#if rows.length > limit}
          <Button onclick={() => (limit += STEP)}>{t.showOlder}</Button>
        {:else if !sessions.loaded || sessions.hasMore}
          <div class="center"><Spinner label={t.loading} size={20} /></div>
        {/if}
      {/if}
      {#if search.trim()}<a class="note aside" href={computer.link('search', { q: search.trim() })}>
          <u>{te.searchMessagesFor(search.trim())}</u>
        </a>{/if}
    </div>
  </div>
</div>
