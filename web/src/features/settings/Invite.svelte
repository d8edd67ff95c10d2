<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import DirectInvite from './DirectInvite.svelte';
  import { followRelay, relayName } from './relay.svelte';
  import RelayInvite from './RelayInvite.svelte';

  const { connection } = useComputer();
  const relay = followRelay(connection);
  let chosen = $state<'relay' | 'direct'>();
  const way = $derived(chosen ?? (relay.value?.enabled ? 'relay' : 'direct'));
  const turnOn = () => attempt(() => connection.call('relay_set', { enabled: true }));
</script>

<Loaded query={relay}>
  {#snippet children({ url, enabled, connected, error })}
    {#if url}
      <Segmented
        label={t.wayIn}
        options={[
          ['relay', t.viaRelay],
          ['direct', t.viaAddress],
        ]}
        value={way}
        onchange={(way) => (chosen = way)}
      />
    {/if}
    {#if !url || way === 'direct'}
      <DirectInvite />
    {:else if connected}
      <RelayInvite />
    {:else if enabled}
      <Notice tone={error ? 'warn' : 'info'}>
        {error ? t.relayFailing(error) : t.relayStates.connecting(relayName(url))}
      </Notice>
    {:else}
      <p>{t.relayOffer(relayName(url))}</p>
      <Button kind="primary" onclick={turnOn}>{t.turnRelayOn}</Button>
    {/if}
  {/snippet}
</Loaded>
