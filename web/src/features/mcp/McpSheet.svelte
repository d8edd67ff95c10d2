<!-- @component A session's MCP servers. Each change is answered by a new list. -->
<script lang="ts">
  import { Plug, Plus } from 'lucide';
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import type { EngineInfo, McpServer } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import ServerCard from './ServerCard.svelte';
  import ServerSheet from './ServerSheet.svelte';

  const FOR_LOCAL_CLIENTS = ['mcp_set', 'mcp_toggle'];
  const { engine, onclose }: { engine: EngineInfo; onclose(): void } = $props();
  const computer = useComputer();
  const { connection } = computer;
  const { id: session, facts } = useConversation();
  const servers = $derived(facts.latest('mcp_servers')?.servers);
  const asked = new Query(connection, () => connection.call('mcp_list', { session }));
  let editing = $state.raw<{ old?: McpServer }>();
  let removing = $state('');

  const may = (op: string) => engine.ops.includes(op) && (computer.isLocal || !FOR_LOCAL_CLIENTS.includes(op));
  const remove = () => attempt(() => connection.call('mcp_remove', { session, name: removing }));
  const advice = $derived.by(() => {
    if (!engine.ops.includes('mcp_set')) return te.ownSettings(engineName(engine.engine));
    return computer.isLocal ? te.forAllSessions : te.onlyLocal;
  });
</script>

{#snippet add()}<Button icon={Plus} onclick={() => (editing = {})}>{te.addServer}</Button>{/snippet}

{#if editing}
  <ServerSheet old={editing.old} taken={servers?.map(({ name }) => name) ?? []} onclose={() => (editing = undefined)} />
{:else if removing}
  <Confirm
    title={te.removeServer(removing)}
    text={te.removeServerText}
    action={t.remove}
    onconfirm={remove}
    onclose={() => (removing = '')}
  />
{:else}
  <Sheet title={t.views.mcp} {onclose} footer={may('mcp_set') ? add : undefined}>
    <Loaded query={{ value: servers, error: asked.error }}>
      {#snippet children(servers)}
        {#each servers as server (server.name)}
          <ServerCard
            {server}
            {may}
            onedit={() => (editing = { old: server })}
            onremove={() => (removing = server.name)}
          />
        {:else}
          <Empty icon={Plug} title={te.noServers} text={te.noServersText} />
        {/each}
        <p class="note aside">{advice}</p>
      {/snippet}
    </Loaded>
  </Sheet>
{/if}
