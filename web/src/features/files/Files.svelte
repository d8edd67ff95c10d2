<script lang="ts">
  import { ArrowLeft } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { baseName } from '../../lib/paths';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import FileView from './FileView.svelte';
  import FolderView from './FolderView.svelte';

  const { cwd }: { cwd: string } = $props();
  /** The way down from `cwd`. */
  let trail = $state<{ name: string; dir: boolean }[]>([]);
  const names = $derived(trail.map(({ name }) => name));
  const path = $derived([cwd, ...names].join('/'));
</script>

<div class="row bar">
  {#if trail.length}<Button small icon={ArrowLeft} label={t.parentFolder} onclick={() => trail.pop()} />{/if}
  <p class="grow note">{[baseName(cwd), ...names].join(' / ')}</p>
  <CopyButton text={path} label={t.copyPath} />
</div>
{#key path}
  <div class="scroll">
    {#if trail.at(-1)?.dir === false}
      <FileView {path} />
    {:else}
      <FolderView {path} onopen={(entry) => trail.push(entry)} />
    {/if}
  </div>
{/key}

<style>
  .bar {
    gap: 0;
    padding: 6px 12px 6px 8px;
  }
  p {
    padding-left: 8px;
  }
  .scroll {
    padding: 0 12px calc(16px + var(--safe-bottom));
  }
</style>
