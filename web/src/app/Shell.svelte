<script lang="ts">
  import { untrack } from 'svelte';
  import { provideComputer, type Computer } from '../features/computers/computer.svelte';
  import ConnectionBanner from '../features/computers/ConnectionBanner.svelte';
  import WatchedSession, { loadSessionScreen } from '../features/conversation/WatchedSession.svelte';
  import HomeScreen from '../features/sessions/HomeScreen.svelte';
  import { wide } from '../lib/environment.svelte';
  import Lazy from '../ui/Lazy.svelte';
  import { go, route } from './router.svelte';
  import Sidebar from './Sidebar.svelte';

  const PRELOAD_AFTER_MS = 200;
  const { computer }: { computer: Computer } = $props();
  provideComputer(untrack(() => computer));

  const { id, cwd } = $derived(route.params);
  /** A dispatch has its dispatcher's id, by which its notifications name it too. */
  const isDispatch = $derived(
    route.screen === 'dispatch' ||
      (route.screen === 'session' && !route.params.at && !route.params.dispatcher && computer.dispatches.get(id ?? '')),
  );

  const loadNewSessionScreen = () => import('../features/sessions/NewSessionScreen.svelte');

  // So that a tap on a session, or on New session, finds its screen there.
  $effect(() => {
    if (!computer.connection.online) return;
    const timer = setTimeout(
      () =>
        loadSessionScreen()
          .then(loadNewSessionScreen)
          .catch(() => {}),
      PRELOAD_AFTER_MS,
    );
    return () => clearTimeout(timer);
  });

  function onkeydown(event: KeyboardEvent) {
    if (event.key !== 'k' || !(event.metaKey || event.ctrlKey) || event.defaultPrevented) return;
    event.preventDefault();
    if (route.screen !== 'search') go(computer.link('search'));
  }
</script>

<svelte:window {onkeydown} />

{#if wide.current}<Sidebar />{/if}
<main class="column">
  <ConnectionBanner />
  {#key `${route.screen} ${id ?? cwd}`}
    {#if isDispatch && id}
      <Lazy load={() => import('../features/dispatch/DispatchScreen.svelte')}>
        {#snippet children({ default: DispatchScreen })}<DispatchScreen {id} />{/snippet}
      </Lazy>
    {:else if route.screen === 'session' && id}
      <WatchedSession {id} />
    {:else if route.screen === 'project' && cwd}
      <Lazy load={() => import('../features/sessions/ProjectScreen.svelte')}>
        {#snippet children({ default: ProjectScreen })}<ProjectScreen {cwd} />{/snippet}
      </Lazy>
    {:else if route.screen === 'new'}
      <Lazy load={loadNewSessionScreen}>
        {#snippet children({ default: NewSessionScreen })}<NewSessionScreen {cwd} />{/snippet}
      </Lazy>
    {:else if route.screen === 'history'}
      <Lazy load={() => import('../features/sessions/HistoryScreen.svelte')}>
        {#snippet children({ default: HistoryScreen })}<HistoryScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'search'}
      <Lazy load={() => import('../features/search/SearchScreen.svelte')}>
        {#snippet children({ default: SearchScreen })}<SearchScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'settings'}
      <Lazy load={() => import('../features/settings/SettingsScreen.svelte')}>
        {#snippet children({ default: SettingsScreen })}<SettingsScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'agents'}
      <Lazy load={() => import('../features/agents/AgentsScreen.svelte')}>
        {#snippet children({ default: AgentsScreen })}<AgentsScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'new-agent'}
      <Lazy load={() => import('../features/agents/NewAgentScreen.svelte')}>
        {#snippet children({ default: NewAgentScreen })}<NewAgentScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'agent' && id}
      <Lazy load={() => import('../features/agents/AgentScreen.svelte')}>
        {#snippet children({ default: AgentScreen })}<AgentScreen {id} />{/snippet}
      </Lazy>
    {:else if route.screen === 'inbox'}
      <Lazy load={() => import('../features/inbox/InboxScreen.svelte')}>
        {#snippet children({ default: InboxScreen })}<InboxScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'report' && id}
      <Lazy load={() => import('../features/inbox/ReportScreen.svelte')}>
        {#snippet children({ default: ReportScreen })}<ReportScreen {id} />{/snippet}
      </Lazy>
    {:else if route.screen === 'requirements'}
      <Lazy load={() => import('../features/requirements/BoardScreen.svelte')}>
        {#snippet children({ default: BoardScreen })}<BoardScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'requirement' && id}
      <Lazy load={() => import('../features/requirements/RequirementScreen.svelte')}>
        {#snippet children({ default: RequirementScreen })}<RequirementScreen {id} />{/snippet}
      </Lazy>
    {:else if route.screen === 'dispatches'}
      <Lazy load={() => import('../features/dispatch/DispatchesScreen.svelte')}>
        {#snippet children({ default: DispatchesScreen })}<DispatchesScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'usage'}
      <Lazy load={() => import('../features/usage/UsageScreen.svelte')}>
        {#snippet children({ default: UsageScreen })}<UsageScreen />{/snippet}
      </Lazy>
    {:else if route.screen === 'skills'}
      <Lazy load={() => import('../features/skills/SkillsScreen.svelte')}>
        {#snippet children({ default: SkillsScreen })}<SkillsScreen />{/snippet}
      </Lazy>
    {:else}
      <HomeScreen />
    {/if}
  {/key}
</main>
