<script lang="ts">
  import { BotOff } from 'lucide';
  import { go, route, type AgentTab } from '../../app/router.svelte';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { toAgent } from '../composer/outbox.svelte';
  import UnsentMessage from '../composer/UnsentMessage.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Schedules from '../schedules/Schedules.svelte';
  import Timers from '../schedules/Timers.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import AgentActivity from './AgentActivity.svelte';
  import AgentComposer from './AgentComposer.svelte';
  import AgentNotice from './AgentNotice.svelte';
  import Avatar from './avatar/Avatar.svelte';
  import Brief from './brief/Brief.svelte';
  import AgentSettings from './settings/AgentSettings.svelte';

  const TABS: AgentTab[] = ['activity', 'schedules', 'brief', 'settings'];
  const { id }: { id: string } = $props();
  const computer = useComputer();
  const { agents, connection, outbox, projects } = computer;
  const agent = $derived(agents.get(id));
  const tab = $derived(TABS.find((tab) => tab === route.params.tab) ?? 'activity');

  // The list comes anew whenever any agent changes, and only this one's changes matter here.
  const version = $derived(JSON.stringify(agent));
  const about = new Query(connection, async () =>
    version && tab ? connection.call('agent_get', { agent: id }) : undefined,
  );
  agents.refreshWhileShown();
  $effect(() => connection.listen(({ type }) => type === 'session_removed' && about.refresh()));
</script>

{#if agent}
  <TopBar
    title={agent.name}
    detail="{projects.nameOf(agent.cwd)} · {engineName(agent.engine)}"
    back={computer.link('agents')}
  >
    {#snippet lead()}<Avatar {agent} size={34} />{/snippet}
    {#if agent.busy}<span class="row note busy"><Spinner label={ta.working} size={14} /></span>{/if}
  </TopBar>
  <div class="measure tabs">
    <Segmented
      label={agent.name}
      options={TABS.map((tab) => [tab, ta.tabs[tab]])}
      value={tab}
      onchange={(tab) => go(computer.link('agent', { id, tab }), { replace: true })}
    />
  </div>
  {#key tab}
    <div class="scroll">
      <div class="measure page">
        <AgentNotice {agent} />
        {#if tab === 'activity'}
          <AgentActivity {agent} listed={about.value?.sessions ?? []} />
        {:else if tab === 'schedules'}
          <Schedules {agent} />
          <Timers agent={id} />
        {:else if tab === 'brief'}
          <Loaded query={about}>
            {#snippet children({ brief, memory })}<Brief
                agent={id}
                {brief}
                {memory}
                onchange={() => about.refresh()}
              />{/snippet}
          </Loaded>
        {:else}
          <AgentSettings {agent} spent={about.value?.spent_today} />
        {/if}
      </div>
    </div>
  {/key}
  {#if tab === 'activity'}<AgentComposer {agent} />{/if}
{:else}
  <TopBar title={id} back={computer.link('agents')} />
  <div class="scroll column">
    <Loaded query={{ value: agents.loaded || undefined }}>
      <Empty icon={BotOff} title={ta.agentGone}><Button href={computer.link('agents')}>{t.agents}</Button></Empty>
    </Loaded>
    <div class="measure page">
      {#each outbox.of(toAgent(id)) as message (message.key)}<UnsentMessage {message} orphan />{/each}
    </div>
  </div>
{/if}

<style>
  .tabs {
    flex: none;
    padding-block: 10px 4px;
  }
  .busy {
    padding-inline: 10px;
  }
</style>
