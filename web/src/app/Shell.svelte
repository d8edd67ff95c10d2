<script lang="ts">
  import { untrack } from 'svelte';
  import { provideComputer, type Computer } from '../features/computers/computer.svelte';
  import ConnectionBanner from '../features/computers/ConnectionBanner.svelte';
  import SessionScreen from '../features/conversation/SessionScreen.svelte';
  import HistoryScreen from '../features/sessions/HistoryScreen.svelte';
  import HomeScreen from '../features/sessions/HomeScreen.svelte';
  import NewSessionScreen from '../features/sessions/NewSessionScreen.svelte';
  import ProjectScreen from '../features/sessions/ProjectScreen.svelte';
  import { wide } from '../lib/environment.svelte';
  import Lazy from '../ui/Lazy.svelte';
  import { route } from './router.svelte';
  import Sidebar from './Sidebar.svelte';

  const { computer }: { computer: Computer } = $props();
  provideComputer(untrack(() => computer));

  const { id, cwd } = $derived(route.params);
</script>

{#if wide.current}<Sidebar />{/if}
<main class="column">
  <ConnectionBanner />
  {#key `${route.screen} ${id ?? cwd}`}
    {#if route.screen === 'session' && id}
      <SessionScreen {id} />
    {:else if route.screen === 'project' && cwd}
      <ProjectScreen {cwd} />
    {:else if route.screen === 'new'}
      <NewSessionScreen {cwd} />
    {:else if route.screen === 'history'}
      <HistoryScreen />
    {:else if route.screen === 'settings'}
      <Lazy load={() => import('../features/settings/SettingsScreen.svelte')}>
        {#snippet children({ default: SettingsScreen })}<SettingsScreen />{/snippet}
      </Lazy>
    {:else}
      <HomeScreen />
    {/if}
  {/key}
</main>
