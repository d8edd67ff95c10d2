<script lang="ts">
  import { QrCode, Smartphone } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { Query } from '../../link/query.svelte';
  import type { Device } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Lazy from '../../ui/Lazy.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { connection } = useComputer();
  const list = new Query(connection, () => connection.call('device_list', {}));
  const devices = $derived(list.value?.devices ?? []);
  let inviting = $state(false);
  let revoking = $state.raw<Device>();
  let offeringRotation = $state(false);

  $effect(() =>
    connection.listen((frame) => {
      if (frame.type !== 'devices' || frame.id !== undefined) return;
      const paired = frame.devices.find(({ id }) => !devices.some((known) => known.id === id));
      list.value = frame;
      if (!inviting || !paired) return;
      inviting = false;
      toast(t.paired(paired.name));
    }),
  );

  async function revoke(device: string) {
    offeringRotation = await attempt(() => connection.call('device_revoke', { device }));
  }
</script>

<Section title={t.devices}>
  <div class="card">
    {#each devices as device (device.id)}
      <Row
        icon={Smartphone}
        title={device.name}
        detail={t.pairedOn(new Date(device.paired_at).toLocaleDateString(t.locale))}
      >
        {#snippet action()}<Button small kind="quiet" onclick={() => (revoking = device)}>{t.revoke}</Button>{/snippet}
      </Row>
    {/each}
    <Row icon={QrCode} title={t.pairDevice} detail={t.pairDeviceDetail} onclick={() => (inviting = true)} />
  </div>
</Section>

{#if inviting}
  <Sheet title={t.pairDevice} onclose={() => (inviting = false)}>
    <Lazy load={() => import('./Invite.svelte')}>
      {#snippet children({ default: Invite })}<Invite />{/snippet}
    </Lazy>
  </Sheet>
{:else if revoking}
  {const { id, name } = $derived(revoking)}
  <Confirm
    title={name}
    text={t.revokeText}
    action={t.revoke}
    onconfirm={() => revoke(id)}
    onclose={() => (revoking = undefined)}
  />
{:else if offeringRotation}
  <Confirm
    title={t.rotateTitle}
    text={t.rotateText}
    action={t.rotate}
    onconfirm={() => connection.tell('token_rotate', {})}
    onclose={() => (offeringRotation = false)}
  />
{/if}
