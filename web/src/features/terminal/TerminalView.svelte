<script lang="ts">
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { tab, touch } from '../../lib/environment.svelte';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { preferences } from '../settings/preferences.svelte';
  import KeyRow from './KeyRow.svelte';
  import { Shell } from './shell.svelte';

  const { term, onreplace }: { term: string; onreplace(): void } = $props();
  const { connection } = useComputer();
  const shell = untrack(() => new Shell(connection, term));
  const { ended } = $derived(shell);
  const attached = $derived(connection.online && tab.visible && !ended && !shell.flooded);

  $effect(() => {
    if (attached) return untrack(() => shell.attach());
  });
  $effect(() => {
    shell.screenReader = preferences.spokenTerminal;
  });
</script>

<div class="screen">
  <div {@attach (element) => untrack(() => shell.show(element, !touch.current))}></div>
</div>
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
  .screen {
    position: relative;
    flex: 1;
    overflow: hidden;
    background: #141514;
  }
  .screen > div {
    position: absolute;
    inset: 10px 2px 6px 12px;
  }
  .screen :global(.xterm-viewport) {
    background: none;
  }
  /* iOS zooms in on a smaller field. */
  .screen :global(textarea) {
    font-size: 16px;
  }
  .ended {
    padding: 8px 12px max(8px, var(--safe-bottom)) 16px;
  }
</style>
