<script lang="ts">
  import { ta } from '../../i18n/agents';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import type { AgentReport } from '../../protocol';
  import Row from '../../ui/Row.svelte';
  import Avatar from '../agents/avatar/Avatar.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { reports }: { reports: AgentReport[] } = $props();
  const computer = useComputer();
  const { agents } = computer;
</script>

<div class="card">
  {#each reports as { id, agent, title, at, read } (id)}
    <Row {title} detail="{agents.nameOf(agent)} · {ago(at, tab.now)}" href={computer.link('report', { id })}>
      {#snippet lead()}<Avatar agent={agents.get(agent) ?? { id: agent }} />{/snippet}
      {#if !read}<span role="img" aria-label={ta.unread} title={ta.unread}></span>{/if}
    </Row>
  {/each}
</div>

<style>
  span {
    flex: none;
    width: 8px;
    height: 8px;
    margin: 3px;
    border-radius: 50%;
    background: var(--accent);
  }
</style>
