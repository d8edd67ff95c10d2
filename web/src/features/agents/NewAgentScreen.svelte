<script lang="ts">
  import { Bot, Folder, Pencil } from 'lucide';
  import { go } from '../../app/router.svelte';
  import { ta } from '../../i18n/agents';
  import { t } from '../../i18n/index.svelte';
  import { randomId } from '../../lib/bytes';
  import { causeOf } from '../../lib/format';
  import { Kept } from '../../lib/kept.svelte';
  import Button from '../../ui/Button.svelte';
  import Field from '../../ui/Field.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Notice from '../../ui/Notice.svelte';
  import TopBar from '../../ui/TopBar.svelte';
  import ValueRow from '../../ui/ValueRow.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { engineName } from '../sessions/engines.svelte';
  import FolderPicker from '../sessions/FolderPicker.svelte';
  import Avatar, { type Look } from './avatar/Avatar.svelte';
  import AvatarSheet from './avatar/AvatarSheet.svelte';
  import { AGENT_ID, idFor } from './ids';
  import EnginePicker from './settings/EnginePicker.svelte';

  /** What is left out follows from the rest. */
  type Form = { name: string; role: string; look: Omit<Look, 'id'>; id?: string; cwd?: string; engine?: string };

  const computer = useComputer();
  const { agents, connection, engines, projects } = computer;
  const draft = new Kept<Form>(`${computer.saved.id}.new-agent`);
  const blank = { name: '', role: '', look: { avatar_seed: randomId(8) } };
  const form: Form = $derived(draft.value ?? blank);
  const id = $derived(
    form.id ??
      idFor(
        form.name,
        agents.all.map(({ id }) => id),
      ),
  );
  const cwd = $derived(form.cwd ?? projects.all[0]?.path ?? '');
  const engine = $derived(
    form.engine ?? engines.startable.find(({ ready, agents }) => ready && agents)?.engine ?? 'jucode',
  );
  let picking = $state<'avatar' | 'folder' | 'engine'>();
  let fault = $state<string>();
  let busy = $state(false);

  const onclose = () => (picking = undefined);

  function change(fields: Partial<Form>) {
    [draft.value, fault] = [{ ...form, ...fields }, undefined];
    return true;
  }

  async function create(event: SubmitEvent) {
    event.preventDefault();
    if (!AGENT_ID.test(id)) return (fault = ta.badId);
    if (!cwd) return (picking = 'folder');
    const project = projects.at(cwd)?.id;
    const settings = { name: form.name.trim(), role: form.role, engine, ...form.look };
    busy = true;
    try {
      const { agent } = await connection.call('agent_create', {
        agent: id,
        ...(project ? { project } : { cwd }),
        ...settings,
      });
      draft.value = undefined;
      go(computer.link('agent', { id: agent.id }), { replace: true });
    } catch (error) {
      [fault, busy] = [causeOf(error), false];
    }
  }
</script>

<TopBar title={ta.newAgent} back={computer.link('agents')} />
<div class="scroll">
  <form class="measure page" onsubmit={create}>
    <div class="who">
      <button
        type="button"
        aria-label={ta.avatar}
        title={ta.avatar}
        aria-haspopup="dialog"
        onclick={() => (picking = 'avatar')}
      >
        <Avatar agent={{ id, ...form.look }} size={68} />
        <span><Icon icon={Pencil} size={13} /></span>
      </button>
      <Field label={ta.name}>
        {#snippet children(field)}
          <input
            {...field}
            required
            placeholder={ta.nameExample}
            bind:value={() => form.name, (name) => change({ name })}
          />
        {/snippet}
      </Field>
    </div>
    <Field label={ta.briefFiles['role.md']} hint={ta.roleHint}>
      {#snippet children(field)}
        <textarea
          {...field}
          required
          dir="auto"
          placeholder={ta.roleExample}
          bind:value={() => form.role, (role) => change({ role })}></textarea>
      {/snippet}
    </Field>
    <div class="card">
      <ValueRow
        icon={Folder}
        title={t.project}
        value={cwd ? projects.nameOf(cwd) : t.chooseFolder}
        onclick={() => (picking = 'folder')}
      />
      <ValueRow icon={Bot} title={t.engine} value={engineName(engine)} onclick={() => (picking = 'engine')} />
    </div>
    <Field label={ta.id} hint={ta.idHint}>
      {#snippet children(field)}
        <input {...field} autocapitalize="off" spellcheck="false" bind:value={() => id, (id) => change({ id })} />
      {/snippet}
    </Field>
    <div class="stack">
      {#if fault}<Notice tone="danger"><WithCode text={fault} /></Notice>{:else}<Notice>
          {ta.startsSandboxed}
        </Notice>{/if}
      <Button kind="primary" type="submit" disabled={busy} {busy}>{ta.createAgent}</Button>
    </div>
  </form>
</div>

{#if picking === 'avatar'}
  <AvatarSheet agent={{ id, ...form.look }} onsave={(look) => change({ look })} {onclose} />
{:else if picking === 'folder'}
  <FolderPicker {cwd} withChat={false} onpick={(cwd) => change({ cwd }) && onclose()} {onclose} />
{:else if picking === 'engine'}
  <EnginePicker current={engine} onpick={(engine) => change({ engine })} {onclose} />
{/if}

<style>
  form {
    --measure: 620px;
    gap: 18px;
    padding-top: 20px;
  }
  .who {
    display: grid;
    grid-template-columns: auto 1fr;
    align-items: end;
    gap: 14px;
  }
  button {
    position: relative;
    border-radius: 30%;
  }
  span {
    position: absolute;
    right: -5px;
    bottom: -5px;
    padding: 5px;
    border: 1px solid var(--line-strong);
    border-radius: 50%;
    background: var(--raised);
  }
</style>
