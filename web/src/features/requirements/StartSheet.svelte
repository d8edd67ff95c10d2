<!-- @component Starts a requirement behind the gate: in `session`, or else in a new one. -->
<script lang="ts">
  import { Bot, Folder, ListChecks, ShieldCheck } from 'lucide';
  import { untrack } from 'svelte';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import { Kept } from '../../lib/kept.svelte';
  import type { RequirementRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Picker from '../../ui/Picker.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import Switch from '../../ui/Switch.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import ValueRow from '../../ui/ValueRow.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import FolderPicker from '../sessions/FolderPicker.svelte';
  import { lang } from './rows';

  const MODES = ['manual', 'auto-edit', 'auto', 'full-access'] as const;
  type Habits = { plan?: boolean; mode?: (typeof MODES)[number]; engine?: string };

  const { row, session, onclose }: { row: RequirementRow; session?: string; onclose(): void } = $props();
  const { connection, engines, projects, sessions, saved } = useComputer();
  const { id: requirement, project, sessions: linked, gate: earlier } = untrack(() => row);
  const latest = sessions.get(linked.at(-1) ?? '');
  const habits = new Kept<Habits>(`${saved.id}.start`);
  const words = new Kept<string>(`${saved.id}.requirement.${requirement}.start`);
  const { plan = true, mode = 'auto' } = $derived(habits.value ?? {});
  const ready = $derived(engines.startable.filter(({ ready }) => ready).map(({ engine }) => engine));
  let wanted = $state(latest?.engine ?? habits.value?.engine);
  const engine = $derived(ready.find((name) => name === wanted) ?? ready[0]);
  let cwd = $state(latest?.cwd ?? projects.all.find(({ id }) => id === project)?.path ?? '');
  let picking = $state<'folder' | 'engine' | 'mode'>();
  let busy = $state(false);

  const change = (change: Habits) => (habits.value = { ...habits.value, ...change });
  const stopPicking = () => (picking = undefined);

  async function start() {
    const gate = { requirement, plan, mode, text: words.value?.trim() || undefined, lang: lang() };
    busy = true;
    busy = await attempt(() =>
      session
        ? connection.call('requirement_begin', { ...gate, session })
        : connection.call('requirement_reply', { ...gate, new_session: true, cwd, engine }),
    );
    if (!busy) return;
    words.value = undefined;
    onclose();
  }

  // It has begun, though the reply was lost or another window asked. A second start would be a second session.
  $effect(() => {
    if (!busy && row.gate && row.gate.session !== earlier?.session) onclose();
  });
</script>

<Sheet title={tr.startNamed(requirement)} {onclose}>
  <p class="note aside">{tr.startLead}</p>
  <div class="card">
    {#if !session}
      <ValueRow
        icon={Folder}
        title={tr.folder}
        value={cwd ? projects.nameOf(cwd) : tr.choose}
        onclick={() => (picking = 'folder')}
      />
      <ValueRow
        icon={Bot}
        title={t.engine}
        value={engineName(engine ?? 'jucode')}
        onclick={() => (picking = 'engine')}
      />
    {/if}
    <Row icon={ListChecks} title={tr.planFirst} detail={tr.planFirstDetail}>
      {#snippet action()}<Switch label={tr.planFirst} bind:checked={() => plan, (plan) => change({ plan })} />{/snippet}
    </Row>
    <ValueRow icon={ShieldCheck} title={tr.workIn} value={t.modes[mode]} onclick={() => (picking = 'mode')} />
  </div>
  <textarea
    class="field"
    dir="auto"
    aria-label={tr.added}
    placeholder={tr.added}
    readonly={busy}
    bind:value={() => words.value ?? '', (text) => (words.value = text || undefined)}></textarea>
  {#snippet footer()}
    <Button kind="primary" {busy} disabled={busy || !(session || cwd)} onclick={start}>{tr.start}</Button>
  {/snippet}
</Sheet>

{#if picking === 'folder'}
  <FolderPicker
    {cwd}
    withChat={false}
    onpick={(picked) => ([cwd, picking] = [picked, undefined])}
    onclose={stopPicking}
  />
{:else if picking === 'engine'}
  <Picker
    title={t.engine}
    options={ready.map((value) => ({ value, title: engineName(value) }))}
    current={engine}
    onpick={(engine) => (wanted = change({ engine }).engine)}
    onclose={stopPicking}
  />
{:else if picking === 'mode'}
  <Picker
    title={tr.workIn}
    options={MODES.map((value) => ({ value, title: t.modes[value], detail: t.modeDetails[value] }))}
    current={mode}
    onpick={(mode) => change({ mode })}
    onclose={stopPicking}
  />
{/if}
