<!-- @component The reminders that an agent has set for itself. -->
<script lang="ts">
  import { AlarmClock, X } from 'lucide';
  import { ta } from '../../i18n/agents';
  import { tab } from '../../lib/environment.svelte';
  import { moment } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { Timer } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { fromNow } from './times';

  const { agent }: { agent: string } = $props();
  const computer = useComputer();
  const { agents, connection } = computer;
  const list = new Query(connection, () => connection.call('timer_list', { agent }));
  let cancelling = $state.raw<Timer>();

  $effect(() => connection.listen((frame) => frame.type === 'timers' && frame.id === undefined && list.refresh()));
</script>

<Section title={ta.timers}>
  <Loaded query={list}>
    {#snippet children({ timers })}
      {#if timers.length}
        <div class="card">
          {#each timers as timer (timer.timer)}
            {const title = $derived(timer.body.slice(0, 200))}
            <Row
              icon={AlarmClock}
              {title}
              detail="{moment(timer.fire_at, agents.timeZone)} · {fromNow(timer.fire_at, tab.now)}"
              href={timer.session ? computer.link('session', { id: timer.session }) : undefined}
            >
              {#snippet action()}<Button
                  small
                  icon={X}
                  label={ta.cancelNamed(title)}
                  onclick={() => (cancelling = timer)}
                />{/snippet}
            </Row>
          {/each}
        </div>
      {:else}
        <p class="note aside">{ta.noTimers}</p>
      {/if}
    {/snippet}
  </Loaded>
</Section>

{#if cancelling}
  {const { timer, body } = $derived(cancelling)}
  <Confirm
    title={ta.cancelTimerTitle}
    text={body}
    action={ta.cancelTimer}
    keep={ta.keepTimer}
    onconfirm={() => attempt(() => connection.call('timer_cancel', { timer }))}
    onclose={() => (cancelling = undefined)}
  />
{/if}
