<script lang="ts">
  import { CircleCheck, GitBranch, RefreshCw } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import LongList from '../../ui/LongList.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import ChangedFile from './ChangedFile.svelte';

  const OPEN_AT_FIRST = 5;
  const SETTLE_MS = 500;
  const { cwd }: { cwd: string } = $props();
  const { connection } = useComputer();
  const status = new Query(connection, () => connection.call('git_status', { path: cwd }));

  $effect(() => {
    if (!tab.visible) return;
    let timer: ReturnType<typeof setTimeout>;
    const stop = connection.listen(({ type }) => {
      if (type !== 'tool_output' && type !== 'turn_ended') return;
      clearTimeout(timer);
      timer = setTimeout(() => status.refresh(), SETTLE_MS);
    });
    return () => {
      stop();
      clearTimeout(timer);
    };
  });
</script>

<svelte:document onvisibilitychange={() => document.hidden || status.refresh()} />

<Loaded query={status}>
  {#snippet children({ repo, branch, files, truncated })}
    {#if repo}
      <div class="row note bar">
        <Icon icon={GitBranch} size={16} />
        <span class="grow clip">{branch} · {t.changedFiles(files.length)}</span>
        <Button small icon={RefreshCw} label={t.refresh} onclick={() => status.refresh()} />
      </div>
    {/if}
    {#if files.length}
      <div class="scroll">
        <div class="stack">
          <LongList items={files} key={({ path }) => path}>
            {#snippet children(file, index)}<ChangedFile {cwd} {file} openAtFirst={index < OPEN_AT_FIRST} />{/snippet}
          </LongList>
          {#if truncated}<Notice>{t.truncated}</Notice>{/if}
        </div>
      </div>
    {:else}
      <Empty icon={repo ? CircleCheck : GitBranch} title={repo ? t.noChanges : t.noRepository} />
    {/if}
  {/snippet}
</Loaded>

<style>
  .bar {
    padding: 6px 12px 6px 16px;
  }
  .stack {
    padding: 0 12px calc(16px + var(--safe-bottom));
  }
</style>
