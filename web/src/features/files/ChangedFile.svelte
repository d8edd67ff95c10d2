<script lang="ts">
  import { ChevronDown, ChevronRight } from 'lucide';
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import type { ChangedFile } from '../../protocol';
  import Icon from '../../ui/Icon.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { countChanges } from './diff';
  import Diff from './Diff.svelte';
  import DiffStat from './DiffStat.svelte';

  const { cwd, file, openAtFirst }: { cwd: string; file: ChangedFile; openAtFirst: boolean } = $props();
  const { connection } = useComputer();
  let open = $state(untrack(() => openAtFirst));
  const change = new Query(connection, async () =>
    open ? connection.call('git_diff', { path: cwd, file: file.path }) : undefined,
  );
  const status = $derived(t.fileStatus[/U|AA|DD/.test(file.status) ? 'U' : file.status.trim().charAt(0)]);
</script>

<div class="card">
  <button class="row" aria-expanded={open} onclick={() => (open = !open)}>
    <Icon icon={open ? ChevronDown : ChevronRight} size={15} />
    <span class="grow mono">{file.from ? `${file.from} → ` : ''}{file.path}</span>
    {#if status}<span class="note">{status}</span>{/if}
    {#if change.value}<DiffStat {...countChanges(change.value.diff)} />{/if}
  </button>
  {#if open}
    <Loaded query={change}>
      {#snippet children({ diff, truncated })}
        <Diff {diff} rows={120} />
        {#if truncated}<p class="note">{t.truncated}</p>{/if}
      {/snippet}
    </Loaded>
  {/if}
</div>

<style>
  button {
    width: 100%;
    min-height: var(--tap);
    padding: 6px 12px 6px 10px;
    border-radius: var(--radius);
    outline-offset: -2px;
    overflow-wrap: anywhere;
  }
  [aria-expanded='true'] {
    border-bottom: 1px solid var(--line);
    border-radius: 0;
  }
  .note {
    font-size: var(--text-xs);
  }
  p {
    padding: 8px 12px;
  }
</style>
