<script lang="ts">
  import { Search } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import SessionList from './SessionList.svelte';

  const STEP = 100;
  const computer = useComputer();
  const { sessions } = computer;
  let search = $state('');
  let shelf = $state<'current' | 'archived'>('current');
  let limit = $state(STEP);

  const words = $derived(search.toLowerCase().split(/\s+/));
  const rows = $derived(
    sessions.all.filter(({ archived, title, cwd, agent }) => {
      const text =
        `${title ?? ''} ${computer.shortPath(cwd)} ${agent ? computer.agents.nameOf(agent) : ''}`.toLowerCase();
      return archived === (shelf === 'archived') && words.every((word) => text.includes(word));
    }),
  );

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
        ]}
        value={shelf}
        onchange={(value) => (shelf = value)}
      />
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
    </div>
  </div>
</div>
