<script lang="ts">
  import { CircleDot, Folder, Link, Pencil, Play, Split, Trash2 } from 'lucide';
  import { untrack } from 'svelte';
  import { go } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import { Kept } from '../../lib/kept.svelte';
  import type { RequirementRow, RequirementUpdate } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Confirm from '../../ui/Confirm.svelte';
  import Picker from '../../ui/Picker.svelte';
  import Row from '../../ui/Row.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import ValueRow from '../../ui/ValueRow.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import ProjectPicker from './ProjectPicker.svelte';
  import { projectName } from './rows';
  import StartSheet from './StartSheet.svelte';

  const STATES = ['idea', 'open', 'done', 'parked'] as const;
  const LINKABLE = 50;
  const { row, onclose }: { row: RequirementRow; onclose(): void } = $props();
  const computer = useComputer();
  const { connection, drafts, projects, sessions } = computer;
  const requirement = untrack(() => row.id);
  const edited = new Kept<string>(`${computer.saved.id}.requirement.${requirement}.text`);
  const others = $derived(sessions.current.filter(({ session }) => !row.sessions.includes(session)).slice(0, LINKABLE));
  let step = $state<'edit' | 'project' | 'state' | 'start' | 'link' | 'delete'>();

  const update = (change: Omit<RequirementUpdate, 'requirement'>) =>
    attempt(() => connection.call('requirement_update', { requirement, ...change }));

  function forgetEdit() {
    edited.value = undefined;
    onclose();
  }

  function dispatch() {
    const draft = drafts.of(`dispatch:${requirement}`);
    if (draft.isEmpty) draft.text = row.text;
    go(computer.link('dispatches', { requirement }));
  }

  async function erase() {
    if (!(await attempt(() => connection.call('requirement_delete', { requirement })))) return;
    edited.value = undefined;
    go(computer.link('requirements'), { replace: true });
  }
</script>

{#if step === 'edit'}
  <Sheet title={tr.words} {onclose}>
    <textarea
      class="field"
      data-focus
      dir="auto"
      aria-label={tr.words}
      bind:value={() => edited.value ?? row.text, (text) => (edited.value = text)}></textarea>
    {#snippet footer()}
      <Button onclick={forgetEdit}>{t.cancel}</Button>
      <Button
        kind="primary"
        disabled={!edited.value?.trim()}
        onclick={async () => (await update({ text: edited.value })) && forgetEdit()}
      >
        {t.save}
      </Button>
    {/snippet}
  </Sheet>
{:else if step === 'project'}
  <ProjectPicker current={row.project ?? null} onpick={(project) => update({ project })} {onclose} />
{:else if step === 'state'}
  <Picker
    title={tr.state}
    options={STATES.map((value) => ({
      value,
      title: tr.status[value],
      detail: row.gate && value !== 'open' ? tr.endGate : undefined,
    }))}
    current={row.state}
    onpick={(state) => update({ state })}
    {onclose}
  />
{:else if step === 'start'}
  <StartSheet {row} {onclose} />
{:else if step === 'link'}
  <Picker
    title={tr.linkSession}
    options={others.map((it) => ({
      value: it.session,
      title: it.title ?? t.untitled,
      detail: projects.nameOf(projects.folderOf(it)),
    }))}
    current=""
    onpick={(session) => attempt(() => connection.call('requirement_link', { requirement, session }))}
    {onclose}
  />
{:else if step === 'delete'}
  <Confirm title={tr.deleteTitle} text={tr.deleteText} action={t.delete} onconfirm={erase} {onclose} />
{:else}
  <Sheet title={requirement} {onclose}>
    <div class="card">
      <Row icon={Pencil} title={t.edit} onclick={() => (step = 'edit')} />
      <ValueRow
        icon={Folder}
        title={t.project}
        value={projectName(projects, row.project)}
        onclick={() => (step = 'project')}
      />
      <ValueRow icon={CircleDot} title={tr.state} value={tr.status[row.state]} onclick={() => (step = 'state')} />
    </div>
    <div class="card">
      {#if row.sessions.length}
        <Row icon={Play} title={tr.startAnew} detail={tr.startAnewDetail} onclick={() => (step = 'start')} />
      {/if}
      {#if others.length}<Row icon={Link} title={tr.linkSession} onclick={() => (step = 'link')} />{/if}
      <Row icon={Split} title={tr.dispatchIt} detail={tr.dispatchItDetail} onclick={dispatch} />
      <Row icon={Trash2} title={t.delete} danger onclick={() => (step = 'delete')} />
    </div>
  </Sheet>
{/if}
