<script lang="ts">
  import { Bell, Send } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { causeOf } from '../../lib/format';
  import Notice from '../../ui/Notice.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import Spinner from '../../ui/Spinner.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { findObstacle } from './notifications.svelte';

  const { notifications } = useComputer();
  let busy = $state(false);
  let error = $state<string>();
  // The permission changes in the browser's prompt, or in settings from which the user comes back.
  const obstacle = $derived.by(() => {
    void [busy, tab.now];
    return findObstacle();
  });

  async function run(work: () => Promise<void>) {
    if (busy) return;
    [busy, error] = [true, undefined];
    await work().catch((cause) => (error = causeOf(cause)));
    busy = false;
  }

  const turn = (on: boolean) => run(() => (on ? notifications.turnOn() : notifications.turnOff()));
  const test = () => run(() => notifications.test().then(() => toast(t.pushSent)));
</script>

<Section title={t.notifications}>
  {#if obstacle}
    <Notice tone={obstacle === 'denied' ? 'warn' : 'info'}>{t.pushObstacles[obstacle]}</Notice>
  {:else}
    <div class="card">
      <Row icon={Bell} title={t.notifyMe} detail={t.notifyMeDetail}>
        {#if busy}<Spinner label={t.loading} />{/if}
        {#snippet action()}<Switch label={t.notifyMe} bind:checked={() => notifications.on, turn} />{/snippet}
      </Row>
      {#if notifications.on}<Row icon={Send} title={t.pushTest} onclick={test} />{/if}
    </div>
    {#if error}<Notice tone="danger">{error}</Notice>{/if}
  {/if}
</Section>
