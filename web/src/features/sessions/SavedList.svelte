<!-- @component Conversations that are on disk and not in the list. Opening one takes it up. -->
<script lang="ts">
  import { go } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { HistoryRow } from '../../protocol';
  import LongList from '../../ui/LongList.svelte';
  import Row from '../../ui/Row.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from './engines.svelte';

  const { cwd, rows }: { cwd: string; rows: HistoryRow[] } = $props();
  const computer = useComputer();

  async function resume({ session, engine }: HistoryRow) {
    const opened = await attempt(() => computer.connection.call('session_open', { session, cwd, engine }));
    if (opened) go(computer.link('session', { id: session }));
  }
</script>

<div class="card">
  <LongList items={rows} key={(row) => row.session}>
    {#snippet children(row)}
      <Row
        title={row.title ?? t.untitled}
        detail="{engineName(row.engine)} · {ago(row.updated_at, tab.now)}"
        onclick={() => resume(row)}
      />
    {/snippet}
  </LongList>
</div>
