<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import type { SessionState } from '../../protocol';
  import Spinner from '../../ui/Spinner.svelte';

  const { state }: { state: SessionState } = $props();
</script>

{#if state === 'running'}
  <Spinner label={t.state.running} size={14} />
{:else if state !== 'idle'}
  <span class={state} role="img" aria-label={t.state[state]} title={t.state[state]}></span>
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
  .failed {
    background: var(--danger);
  }
  .interrupted {
    background: var(--line-strong);
  }
</style>
