<script lang="ts">
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab, touch } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import KeyRow from './KeyRow.svelte';
  import Screen from './Screen.svelte';
  import { Shell } from './shell.svelte';

  const { term, onreplace }: { term: string; onreplace(): void } = $props();
  const { connection } = useComputer();
  const shell = untrack(() => new Shell(connection, term));
  const { ended } = $derived(shell);
  const attached = $derived(connection.online && tab.visible && !ended && !shell.flooded);

  $effect(() => {
    if (attached) return untrack(() => shell.attach());
  });
</script>

<Screen {shell} show={(element) => shell.show(element, !touch.current)} />
{#if ended}
  <div class="row ended" role="status">
    {#if ended.cause === 'taken'}
      <span class="grow note">{t.terminalTaken}</span>
      <Button small onclick={() => (shell.ended = undefined)}>{t.takeBack}</Button>
    {:else}
      <span class="grow note">{ended.cause === 'exited' ? t.shellEnded(ended.detail) : ended.detail}</span>
      <Button small onclick={onreplace}>{t.newTerminal}</Button>
    {/if}
  </div>
{:else if touch.current}
  <KeyRow {shell} />
{/if}

<style>
  .ended {
    padding: 8px 12px max(8px, var(--safe-bottom)) 16px;
  }
</style>
