<script lang="ts">
  import { FolderMinus, FolderPlus, Plus } from 'lucide';
  import { go } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { HistoryRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import PanelLinks from '../files/PanelLinks.svelte';
  import WithPanel from '../files/WithPanel.svelte';
  import { engineName } from './engines.svelte';
  import SessionList from './SessionList.svelte';

  const { cwd }: { cwd: string } = $props();
  const computer = useComputer();
  const { connection, projects, sessions } = computer;
  const history = new Query(connection, () => connection.call('session_history', { cwd }));
  const rows = $derived(sessions.current.filter((row) => projects.folderOf(row) === cwd));
  const saved = $derived(history.value?.sessions.filter(({ session }) => !sessions.get(session)) ?? []);

  async function resume({ session, engine }: HistoryRow) {
    const opened = await attempt(() => connection.call('session_open', { session, cwd, engine }));
    if (opened) go(computer.link('session', { id: session }));
  }
</script>

<WithPanel {cwd} link={(panel) => computer.link('project', { cwd, panel })}>
  <TopBar title={projects.nameOf(cwd)} detail={computer.shortPath(cwd)} back={computer.link('home')}>
    <PanelLinks link={(panel) => computer.link('project', { cwd, panel })} all />
  </TopBar>
  <div class="scroll">
    <div class="measure page">
      <Section title={t.sessions}>
        {#if rows.length}<SessionList {rows} />{/if}
        <Button icon={Plus} href={computer.link('new', { cwd })}>{t.newSession}</Button>
      </Section>
      {#if saved.length}
        <Section title={t.savedConversations}>
          <div class="card">
            {#each saved as row (row.session)}
              <Row
                title={row.title ?? t.untitled}
                detail="{engineName(row.engine)} · {ago(row.updated_at, tab.now)}"
                onclick={() => resume(row)}
              />
            {/each}
          </div>
        </Section>
      {/if}
      <div class="card">
        {#if projects.at(cwd)}
          <Row
            icon={FolderMinus}
            title={t.removeProject}
            detail={t.removeProjectDetail}
            onclick={() => attempt(() => projects.remove(cwd))}
          />
        {:else}
          <Row icon={FolderPlus} title={t.addProject} onclick={() => attempt(() => projects.add(cwd))} />
        {/if}
      </div>
    </div>
  </div>
</WithPanel>
