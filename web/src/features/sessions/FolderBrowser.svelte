<!-- @component Finds or makes a folder, and adds it as a project. -->
<script lang="ts">
  import { ArrowUp, Folder, FolderPlus } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { joinPath, parentOf } from '../../lib/paths';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { onpick, onclose }: { onpick(cwd: string): void; onclose(): void } = $props();
  const computer = useComputer();
  const { connection, projects } = computer;
  let path = $state('~');
  let newName = $state<string>();
  const listing = new Query(connection, () => connection.call('fs_list', { path, dirs_only: true }));

  const open = (folder: string) => (path = computer.shortPath(folder));

  const pick = () =>
    attempt(async () => {
      const before = projects.all.map((project) => project.path);
      const known = before.find((other) => other === path || computer.shortPath(other) === path);
      if (newName) await connection.call('project_create', { parent: path, name: newName, git_init: true });
      else await projects.add(known ?? path);
      onpick(projects.all.find((project) => !before.includes(project.path))?.path ?? known ?? path);
    });
</script>

<Sheet title={t.chooseFolder} {onclose}>
  <div class="row">
    <Button
      icon={ArrowUp}
      label={t.parentFolder}
      disabled={path === '~' || path === '/'}
      onclick={() => open(parentOf(path))}
    />
    <input
      class="field"
      aria-label={t.path}
      autocapitalize="off"
      spellcheck="false"
      value={path}
      onchange={({ currentTarget }) => (path = currentTarget.value.trim().replace(/(.)\/+$/, '$1') || '~')}
    />
    <Button
      icon={FolderPlus}
      label={t.newFolder}
      aria-pressed={newName !== undefined}
      onclick={() => (newName = newName === undefined ? '' : undefined)}
    />
  </div>
  {#if newName !== undefined}
    <input class="field" aria-label={t.folderName} placeholder={t.folderName} bind:value={newName} />
  {/if}
  <div class="card list">
    <Loaded query={listing}>
      {#snippet children({ path: folder, entries })}
        {#each entries.filter(({ name }) => !name.startsWith('.')) as { name } (name)}
          <Row icon={Folder} title={name} onclick={() => open(joinPath(folder, name))} />
        {:else}
          <p class="note">{t.noFolders}</p>
        {/each}
      {/snippet}
    </Loaded>
  </div>
  {#snippet footer()}<Button kind="primary" onclick={pick}>{newName ? t.createFolder : t.useFolder}</Button>{/snippet}
</Sheet>

<style>
  .list {
    height: min(320px, 38vh);
    overflow-y: auto;
  }
  p {
    padding: 32px;
    text-align: center;
  }
</style>
