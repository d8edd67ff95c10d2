<script lang="ts">
  import { computers } from '../features/computers/computers.svelte';
  import { entry } from '../features/computers/entry.svelte';
  import { t } from '../i18n/index.svelte';
  import Lazy from '../ui/Lazy.svelte';
  import Spinner from '../ui/Spinner.svelte';
  import Toasts from '../ui/Toasts.svelte';
  import { route } from './router.svelte';
  import Shell from './Shell.svelte';

  const computer = $derived(computers.find(route.computer));
  const waiting = $derived(computers.all.reduce((sum, { waiting }) => sum + waiting, 0));

  $effect(() => computer && computers.prefer(computer));
</script>

<svelte:head><title>{waiting ? `(${waiting}) ` : ''}JuCode</title></svelte:head>
<svelte:window ononline={() => computers.probe()} onoffline={() => computers.probe()} />
<svelte:document onvisibilitychange={() => !document.hidden && computers.probe()} />

<div class="app">
  {#if entry.followingLink}
    <main class="center"><Spinner label={t.connecting} /></main>
  {:else if !computer || entry.pending || route.screen === 'pair'}
    <Lazy quiet load={() => import('../features/computers/PairScreen.svelte')}>
      {#snippet children({ default: PairScreen })}<PairScreen />{/snippet}
    </Lazy>
  {:else}
    {#key computer}<Shell {computer} />{/key}
  {/if}
  <Toasts />
</div>

<style>
  .app {
    position: fixed;
    inset: var(--view-top) 0 auto;
    height: var(--view-height);
    display: flex;
    padding: env(safe-area-inset-top) env(safe-area-inset-right) 0 env(safe-area-inset-left);
  }
  main {
    flex: 1;
  }
</style>
