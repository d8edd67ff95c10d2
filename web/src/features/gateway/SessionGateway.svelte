<!-- @component Moves a session between its engine's own login and the gateway, and picks the group that bills it. -->
<script lang="ts">
  import { Coins } from 'lucide';
  import { tg } from '../../i18n/gateway';
  import type { SessionRow } from '../../protocol';
  import Picker from '../../ui/Picker.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import ValueRow from '../../ui/ValueRow.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { askCatalog, groupsOf, hasChoice } from './catalog';
  import GatewayRow from './GatewayRow.svelte';

  const { row }: { row: SessionRow } = $props();
  const { connection } = useComputer();
  const offered = $derived(hasChoice(row.engine));
  const catalog = askCatalog(connection, () => offered);
  const models = $derived(catalog.value?.models ?? []);
  const groups = $derived(groupsOf(catalog.value));
  const groupName = $derived(groups.find(({ id }) => id === row.group)?.name ?? row.group ?? tg.usualGroup);
  let picking = $state<'model' | 'group'>();

  async function move(gateway: boolean, model?: string) {
    const { session, state } = row;
    const moved = await attempt(() => connection.call('set_gateway', { session, gateway, model }));
    if (moved && (state === 'running' || state === 'waiting')) toast(tg.afterTurn);
  }
</script>

{#if offered && (row.gateway || catalog.value?.signed_in)}
  <div class="card">
    <GatewayRow
      engine={row.engine}
      on={row.gateway}
      onchange={(on) => (on && models.length ? (picking = 'model') : move(on))}
    />
    {#if row.gateway && (groups.length || row.group)}
      <ValueRow icon={Coins} title={tg.group} value={groupName} onclick={() => (picking = 'group')} />
    {/if}
  </div>
{/if}

{#if picking === 'model'}
  <Picker
    title={tg.gatewayModel}
    options={[
      { value: '', title: tg.keepModel },
      ...models.map(({ name, display_name }) => ({ value: name, title: display_name ?? name })),
    ]}
    current={null}
    onpick={(model) => move(true, model || undefined)}
    onclose={() => (picking = undefined)}
  />
{:else if picking === 'group'}
  <Picker
    title={tg.group}
    options={[
      { value: '', title: tg.usualGroup, detail: tg.usualGroupDetail },
      ...groups.map(({ id, name, rate, models }) => ({
        value: id,
        title: name,
        detail: [rate, models].filter(Boolean).join(' · '),
      })),
    ]}
    current={row.group ?? ''}
    onpick={(group) => attempt(() => connection.call('session_meta', { session: row.session, group }))}
    onclose={() => (picking = undefined)}
  />
{/if}
