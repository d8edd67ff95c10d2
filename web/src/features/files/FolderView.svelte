<script lang="ts">
  import { File, Folder } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { fileSize } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { ListingEntry } from '../../protocol';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import LongList from '../../ui/LongList.svelte';

  const { path, onopen }: { path: string; onopen(entry: ListingEntry): void } = $props();
  const { connection } = useComputer();
  const listing = new Query(connection, () => connection.call('fs_list', { path }));
</script>

<Loaded query={listing}>
  {#snippet children({ entries, truncated })}
    <div class="stack">
      {#if entries.length}
        <div class="card">
          <LongList items={entries} key={({ name }) => name}>
            {#snippet children(entry)}
              <Row icon={entry.dir ? Folder : File} title={entry.name} onclick={() => onopen(entry)}>
                {#if !entry.dir}<span class="note">{fileSize(entry.size)}</span>{/if}
              </Row>
            {/snippet}
          </LongList>
        </div>
      {:else}
        <Empty icon={Folder} title={t.emptyFolder} />
      {/if}
      {#if truncated}<Notice>{t.truncated}</Notice>{/if}
    </div>
  {/snippet}
</Loaded>
