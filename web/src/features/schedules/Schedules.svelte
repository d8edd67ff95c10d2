<script lang="ts">
  import { Play, Plus } from 'lucide';
  import { ta } from '../../i18n/agents';
  import { tab } from '../../lib/environment.svelte';
  import { moment } from '../../lib/format';
  import type { AgentRow, Schedule } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Row from '../../ui/Row.svelte';
  import Section from '../../ui/Section.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import ScheduleSheet from './ScheduleSheet.svelte';
  import { fromNow, rhythm } from './times';
  import ZoneNote from './ZoneNote.svelte';

  const { agent }: { agent: AgentRow } = $props();
  const { agents, connection } = useComputer();
  const schedules = $derived(agents.schedulesOf(agent.id));
  let editing = $state.raw<{ schedule?: Schedule }>();

  const enable = (id: string, enabled: boolean) =>
    attempt(() => connection.call('schedule_save', { schedule: { id, enabled } }));

  async function run({ id, name }: Schedule) {
    if (await attempt(() => connection.call('schedule_run', { schedule: id }))) toast(ta.started(name));
  }

  function outlook({ enabled, next_run_at }: Schedule) {
    if (!enabled) return ta.off;
    if (!agent.enabled) return ta.waitsForAgent;
    if (next_run_at === null) return ta.over;
    return ta.nextRun(moment(next_run_at * 1000, agents.timeZone), fromNow(next_run_at * 1000, tab.now));
  }

  /** The second half of a double click would be a second run. */
  const once = (event: MouseEvent, schedule: Schedule) => event.detail < 2 && run(schedule);
</script>

<Section title={ta.scheduledTasks}>
  {#if schedules.length}
    <div class="card">
      {#each schedules as schedule (schedule.id)}
        <Row title={schedule.name} onclick={() => (editing = { schedule })}>
          {#snippet detail()}
            {rhythm(schedule)}{schedule.by_agent ? ` · ${ta.byAgent}` : ''}<br />
            {#if schedule.paused_reason}<span class="paused">{ta.paused(schedule.paused_reason)}</span>{:else}{outlook(
                schedule,
              )}{/if}
          {/snippet}
          {#snippet action()}
            <Button small icon={Play} label={ta.runNow(schedule.name)} onclick={(event) => once(event, schedule)} />
            <Switch
              label={schedule.name}
              bind:checked={() => schedule.enabled, (enabled) => enable(schedule.id, enabled)}
            />
          {/snippet}
        </Row>
      {/each}
    </div>
    <ZoneNote />
  {:else}
    <p class="note aside">{ta.noSchedules}</p>
  {/if}
  <Button icon={Plus} onclick={() => (editing = {})}>{ta.newSchedule}</Button>
</Section>

{#if editing}<ScheduleSheet agent={agent.id} schedule={editing.schedule} onclose={() => (editing = undefined)} />{/if}

<style>
  .paused {
    color: var(--warn);
  }
</style>
