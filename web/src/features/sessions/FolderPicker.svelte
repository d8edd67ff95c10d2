<script lang="ts">
  import { Folder, FolderSearch, MessageCircle } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import FolderBrowser from './FolderBrowser.svelte';

  const {
    cwd,
    withChat = true,
    onpick,
    onclose,
  }: { cwd: string; withChat?: boolean; onpick(cwd: string): void; onclose(): void } = $props();
  const computer = useComputer();
  const folders = $derived(computer.projects.group(computer.sessions.current).filter((group) => group.cwd));
  let browsing = $state(false);
</script>

{#if browsing}
  <FolderBrowser {onpick} {onclose} />
{:else}
  <Sheet title={t.project} {onclose}>
    <div class="card">
      {#each folders as folder (folder.cwd)}
        <Row
          icon={Folder}
          title={folder.name}
          detail={computer.shortPath(folder.cwd)}
          selected={folder.cwd === cwd}
          onclick={() => onpick(folder.cwd)}
        />
      {/each}
      <Row icon={FolderSearch} title={t.otherFolder} onclick={() => (browsing = true)} />
    </div>
    {#if withChat}<div class="card">
        <Row
          icon={MessageCircle}
          title={t.plainChat}
          detail={t.chatDetail}
          selected={!cwd}
          onclick={() => onpick('')}
        />
      </div>{/if}
  </Sheet>
{/if}
