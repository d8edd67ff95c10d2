<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { SessionRow } from '../../protocol';
  import Spinner from '../../ui/Spinner.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { row }: { row: SessionRow } = $props();
  const computer = useComputer();
  const state = $derived(computer.stateOf(row));
</script>

{#if state === 'running'}
  <Spinner label={t.state.running} size={14} />
{:else if state !== 'idle'}
  <span class={state} role="img" aria-label={t.state[state]} title={t.state[state]}></span>
{:else if computer.unread.has(row)}
  <span class="unread" role="img" aria-label={t.unread} title={t.unread}></span>
{/if}

<style>
  span {
    flex: none;
    width: 8px;
    height: 8px;
    margin: 3px;
    border-radius: 50%;
    background: var(--attention);
  }
  .unread {
    background: var(--accent);
  }
  .failed {
    background: var(--danger);
  }
  .interrupted {
    background: var(--line-strong);
  }
</style>
