<!-- @component Moves a session between its engine's own login and the gateway. -->
<script lang="ts">
  import { tg } from '../../i18n/gateway';
  import type { SessionRow } from '../../protocol';
  import Picker from '../../ui/Picker.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { askCatalog, hasChoice } from './catalog';
  import GatewayRow from './GatewayRow.svelte';

  const { row }: { row: SessionRow } = $props();
  const { connection } = useComputer();
  const offered = $derived(hasChoice(row.engine));
  const catalog = askCatalog(connection, () => offered);
  const models = $derived(catalog.value?.models ?? []);
  let picking = $state(false);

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
      onchange={(on) => (on && models.length ? (picking = true) : move(on))}
    />
  </div>
{/if}

{#if picking}
  <Picker
    title={tg.gatewayModel}
    options={[
      { value: '', title: tg.keepModel },
      ...models.map(({ name, display_name }) => ({ value: name, title: display_name ?? name })),
    ]}
    current={null}
    onpick={(model) => move(true, model || undefined)}
    onclose={() => (picking = false)}
  />
{/if}
