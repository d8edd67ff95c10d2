<script lang="ts">
  import { Globe } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { followRelay, relayName } from './relay.svelte';

  const { connection } = useComputer();
  const status = followRelay(connection);
  const turn = (enabled: boolean) => attempt(() => connection.call('relay_set', { enabled }));
</script>

{#if status.value}
  {const { url, enabled, connected, error } = $derived(status.value)}
  <Section title={t.relay}>
    {#if url}
      {const state = $derived(connected ? 'connected' : enabled ? 'connecting' : 'off')}
      <div class="card">
        <Row icon={Globe} title={t.useRelay} detail={t.relayStates[state](relayName(url))}>
          {#snippet action()}<Switch label={t.useRelay} bind:checked={() => enabled, turn} />{/snippet}
        </Row>
      </div>
      {#if error}<Notice tone="warn">{t.relayFailing(error)}</Notice>{/if}
    {:else}
      <Notice>{t.noRelay}</Notice>
    {/if}
  </Section>
{/if}
