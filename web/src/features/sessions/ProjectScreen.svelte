<script lang="ts">
  import { FolderMinus, FolderPlus, Plus } from 'lucide';
  import { FOLDER_PANELS } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import PanelLinks from '../files/PanelLinks.svelte';
  import WithPanel from '../files/WithPanel.svelte';
  import SavedList from './SavedList.svelte';
  import SessionList from './SessionList.svelte';

  const { cwd }: { cwd: string } = $props();
  const computer = useComputer();
  const { connection, projects, sessions } = computer;
  const history = new Query(connection, () => connection.call('session_history', { cwd }));
  const rows = $derived(sessions.current.filter((row) => projects.folderOf(row) === cwd));
  const saved = $derived(history.value?.sessions.filter(({ session }) => !sessions.get(session)) ?? []);
</script>

<WithPanel {cwd} panels={FOLDER_PANELS} link={(panel) => computer.link('project', { cwd, panel })}>
  <TopBar title={projects.nameOf(cwd)} detail={computer.shortPath(cwd)} back={computer.link('home')}>
    <PanelLinks link={(panel) => computer.link('project', { cwd, panel })} panels={FOLDER_PANELS} />
  </TopBar>
  <div class="scroll">
    <div class="measure page">
      <Section title={t.sessions}>
        {#if rows.length}<SessionList {rows} />{/if}
        <Button icon={Plus} href={computer.link('new', { cwd })}>{t.newSession}</Button>
      </Section>
      {#if saved.length}
        <Section title={t.savedConversations}>
          <SavedList {cwd} rows={saved} />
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
