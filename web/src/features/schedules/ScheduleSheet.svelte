<!-- @component Makes or edits a scheduled task. What is typed is kept until it is saved or discarded. -->
<script lang="ts">
  import { History, Trash2 } from 'lucide';
  import { untrack } from 'svelte';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { tab } from '../../lib/environment.svelte';
  import { ago } from '../../lib/format';
  import { Kept } from '../../lib/kept.svelte';
  import type { Schedule } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Field from '../../ui/Field.svelte';
  import Row from '../../ui/Row.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt, toast } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Spending from '../usage/Spending.svelte';
  import { dayName, WEEK } from './times';
  import ZoneNote from './ZoneNote.svelte';

  type Form = Pick<Schedule, 'name' | 'prompt' | 'repeat' | 'time' | 'days' | 'date' | 'new_session'>;
  const REPEATS = ['once', 'hourly', 'daily', 'weekdays', 'weekly'] as const;
  const BLANK: Form = { name: '', prompt: '', repeat: 'daily', time: '09:00', days: [], date: null, new_session: true };

  const { agent, schedule, onclose }: { agent: string; schedule?: Schedule; onclose(): void } = $props();
  const computer = useComputer();
  const { connection } = computer;
  const formId = $props.id();
  const draft = new Kept<Partial<Form>>(
    untrack(() => `${computer.saved.id}.agent.${agent}.schedule.${schedule?.id ?? ''}`),
  );
  const { name, prompt, repeat, time, days, date, new_session } = $derived({ ...(schedule ?? BLANK), ...draft.value });
  let deleting = $state(false);
  let busy = $state(false);

  const change = (fields: Partial<Form>) => (draft.value = { ...draft.value, ...fields });
  const toggle = (day: number) =>
    change({ days: days.includes(day) ? days.filter((other) => other !== day) : [...days, day].sort() });

  function setMinute({ validity, valueAsNumber }: HTMLInputElement) {
    if (validity.valid) change({ time: `${time.slice(0, 2) || '00'}:${String(valueAsNumber).padStart(2, '0')}` });
  }

  function finish() {
    draft.value = undefined;
    onclose();
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (repeat === 'weekly' && !days.length) return toast(ta.pickADay);
    const when = { repeat, time, ...(repeat === 'weekly' && { days }), ...(repeat === 'once' && { date }) };
    const which = schedule ? { id: schedule.id } : { agent };
    busy = true;
    busy = await attempt(() =>
      connection.call('schedule_save', { schedule: { ...which, name: name.trim(), prompt, new_session, ...when } }),
    );
    if (busy) finish();
  }

  async function erase() {
    if (await attempt(() => connection.call('schedule_delete', { schedule: schedule?.id }))) finish();
  }
</script>

{#if deleting}
  <Confirm
    title={ta.deleteNamed(name)}
    text={ta.deleteScheduleText}
    action={t.delete}
    onconfirm={erase}
    onclose={() => (deleting = false)}
  />
{:else}
  <Sheet title={schedule?.name ?? ta.newSchedule} {onclose}>
    <form id={formId} class="stack" onsubmit={save}>
      <Field label={ta.name}>
        {#snippet children(field)}
          <input
            {...field}
            required
            placeholder={ta.scheduleExample}
            bind:value={() => name, (name) => change({ name })}
          />
        {/snippet}
      </Field>
      <Field label={ta.prompt}>
        {#snippet children(field)}
          <textarea {...field} required dir="auto" bind:value={() => prompt, (prompt) => change({ prompt })}></textarea>
        {/snippet}
      </Field>
      <Segmented
        label={ta.repeat}
        options={REPEATS.map((option) => [option, ta.repeats[option]])}
        value={repeat}
        onchange={(repeat) => change({ repeat })}
      />
      {#if repeat === 'weekly'}
        <div class="days" role="group" aria-label={ta.days}>
          {#each WEEK as day (day)}
            <button type="button" aria-pressed={days.includes(day)} onclick={() => toggle(day)}>
              {dayName(day)}
            </button>
          {/each}
        </div>
      {/if}
      <div class="when">
        {#if repeat === 'once'}
          <Field label={ta.date}>
            {#snippet children(field)}<input
                {...field}
                type="date"
                required
                value={date}
                oninput={({ currentTarget }) => change({ date: currentTarget.value })}
              />{/snippet}
          </Field>
        {/if}
        {#if repeat === 'hourly'}
          <Field label={ta.minute}>
            {#snippet children(field)}
              <input
                {...field}
                type="number"
                required
                min="0"
                max="59"
                value={Number(time.slice(-2))}
                oninput={({ currentTarget }) => setMinute(currentTarget)}
              />
            {/snippet}
          </Field>
        {:else}
          <Field label={ta.time}>
            {#snippet children(field)}<input
                {...field}
                type="time"
                required
                bind:value={() => time, (time) => change({ time })}
              />{/snippet}
          </Field>
        {/if}
      </div>
      <ZoneNote />
    </form>
    <div class="card">
      <Row title={ta.freshEachRun} detail={ta.freshEachRunDetail}>
        {#snippet action()}<Switch
            label={ta.freshEachRun}
            bind:checked={() => new_session, (new_session) => change({ new_session })}
          />{/snippet}
      </Row>
      {#if schedule?.last_run_at && schedule.last_session}
        <Row
          icon={History}
          title={ta.lastRun(ago(schedule.last_run_at * 1000, tab.now))}
          href={computer.link('session', { id: schedule.last_session })}
        />
      {/if}
      {#if schedule}<Row icon={Trash2} title={t.delete} danger onclick={() => (deleting = true)} />{/if}
    </div>
    {#if schedule}<Spending of={{ schedule: schedule.id }} />{/if}
    {#snippet footer()}
      {#if draft.value}<Button onclick={finish}>{ta.discard}</Button>{/if}
      <Button kind="primary" type="submit" form={formId} disabled={busy}>{t.save}</Button>
    {/snippet}
  </Sheet>
{/if}

<style>
  .days,
  .when {
    display: grid;
    grid-auto-columns: minmax(0, 1fr);
    grid-auto-flow: column;
    gap: 4px;
  }
  .when {
    gap: 10px;
  }
  .days button {
    height: var(--tap);
    border: 1px solid var(--line-strong);
    border-radius: 10px;
    font-size: var(--text-s);
    text-align: center;
  }
  .days [aria-pressed='true'] {
    border-color: var(--accent);
    background: var(--accent);
    color: var(--on-accent);
  }
</style>
