<script lang="ts">
  import { Bot, Inbox, Plus } from 'lucide';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import AgentList from './AgentList.svelte';

  const computer = useComputer();
  const { agents } = computer;
  agents.refreshWhileShown();
</script>

<TopBar title={t.agents} back={computer.link('home')}>
  <Button icon={Inbox} label={t.inbox} href={computer.link('inbox')} />
</TopBar>
<div class="scroll">
  <div class="measure page">
    <Loaded query={{ value: agents.loaded || undefined }}>
      {#if agents.all.length}
        <div class="stack">
          <AgentList rows={agents.all} />
          <Button icon={Plus} href={computer.link('new-agent')}>{ta.newAgent}</Button>
        </div>
      {:else}
        <Empty icon={Bot} title={ta.noAgentsTitle} text={ta.noAgentsText}>
          <Button kind="primary" icon={Plus} href={computer.link('new-agent')}>{ta.newAgent}</Button>
        </Empty>
      {/if}
    </Loaded>
  </div>
</div>
