<!-- @component Each change is saved as it is made. -->
<script lang="ts">
  import { Bot, Box, Cpu, Folder, Globe, Hand, Power, Smile, Tag, Trash2 } from 'lucide';
  import { go } from '../../../app/router.svelte';
  import { ta } from '../../../i18n/agents';
  import { t } from '../../../i18n/index.svelte';
  import { keep, keysUnder } from '../../../lib/storage';
  import type { AgentRow, AgentUpdate, Spending } from '../../../protocol';
  import Confirm from '../../../ui/Confirm.svelte';
  import Picker from '../../../ui/Picker.svelte';
  import Row from '../../../ui/Row.svelte';
  import Section from '../../../ui/Section.svelte';
  import Sheet from '../../../ui/Sheet.svelte';
  import Switch from '../../../ui/Switch.svelte';
  import { attempt } from '../../../ui/toasts.svelte';
  import ValueRow from '../../../ui/ValueRow.svelte';
  import ModelList from '../../composer/ModelList.svelte';
  import { toAgent } from '../../composer/outbox.svelte';
  import { useComputer } from '../../computers/computer.svelte';
  import { engineName } from '../../sessions/engines.svelte';
  import Avatar from '../avatar/Avatar.svelte';
  import AvatarSheet from '../avatar/AvatarSheet.svelte';
  import Brakes from './Brakes.svelte';
  import CommandRules from './CommandRules.svelte';
  import Directories from './Directories.svelte';
  import EnginePicker from './EnginePicker.svelte';
  import ValueSheet from './ValueSheet.svelte';

  const MODES = ['manual', 'auto-edit', 'auto', 'full-access'] as const;
  const SANDBOXES = ['read-only', 'workspace-write', 'full-access'] as const;

  const { agent, spent }: { agent: AgentRow; spent?: Spending } = $props();
  const computer = useComputer();
  const { agents, connection, engines, projects } = computer;
  const sandboxed = $derived(agent.sandbox !== 'full-access');
  let open = $state<'name' | 'avatar' | 'project' | 'engine' | 'model' | 'mode' | 'sandbox' | 'delete'>();

  const onclose = () => (open = undefined);
  const change = (fields: Omit<AgentUpdate, 'agent'>) => attempt(() => agents.update(agent.id, fields));

  async function setModel(model: string | null) {
    if (await change({ model })) onclose();
  }

  async function erase() {
    const { id } = agent;
    if (!(await attempt(() => connection.call('agent_delete', { agent: id })))) return;
    computer.drafts.of(toAgent(id)).clear();
    for (const key of keysUnder(`${computer.saved.id}.agent.${id}.`)) keep(key, undefined);
    go(computer.link('agents'), { replace: true });
  }
</script>

<div class="card">
  <Row icon={Power} title={ta.enabled} detail={ta.enabledDetail}>
    {#snippet action()}<Switch
        label={ta.enabled}
        bind:checked={() => agent.enabled, (enabled) => change({ enabled })}
      />{/snippet}
  </Row>
  <ValueRow icon={Tag} title={ta.name} value={agent.name} onclick={() => (open = 'name')} />
  <Row icon={Smile} title={ta.avatar} onclick={() => (open = 'avatar')}><Avatar {agent} size={26} /></Row>
  <ValueRow
    icon={Folder}
    title={t.project}
    detail={computer.shortPath(agent.cwd)}
    value={projects.all.find(({ id }) => id === agent.project)?.name ?? ta.noProject}
    onclick={() => (open = 'project')}
  />
  <ValueRow icon={Bot} title={t.engine} value={engineName(agent.engine)} onclick={() => (open = 'engine')} />
  <ValueRow icon={Cpu} title={t.model} value={agent.model ?? t.default} onclick={() => (open = 'model')} />
</div>

<Section title={ta.permissions}>
  <div class="card">
    <ValueRow icon={Hand} title={t.mode} value={t.modes[agent.approval_mode]} onclick={() => (open = 'mode')} />
    <ValueRow icon={Box} title={ta.sandbox} value={ta.sandboxes[agent.sandbox]} onclick={() => (open = 'sandbox')} />
    <Row icon={Globe} title={ta.network} detail={sandboxed ? ta.networkDetail : ta.onlyInSandbox}>
      {#snippet action()}<Switch
          label={ta.network}
          bind:checked={() => agent.network, (network) => change({ network })}
        />{/snippet}
    </Row>
  </div>
</Section>
<Directories directories={agent.directories} onchange={(directories) => change({ directories })} />
<CommandRules rules={agent.command_rules} onchange={(command_rules) => change({ command_rules })} />
<Brakes {agent} {spent} />
<div class="card"><Row icon={Trash2} title={ta.deleteAgent} danger onclick={() => (open = 'delete')} /></div>

{#if open === 'name'}
  <ValueSheet
    title={t.rename}
    label={ta.name}
    value={agent.name}
    onsave={(name) => agents.update(agent.id, { name })}
    {onclose}
  />
{:else if open === 'avatar'}
  <AvatarSheet {agent} onsave={change} {onclose} />
{:else if open === 'project'}
  <Picker
    title={t.project}
    options={[
      ...projects.all.map(({ id, name, path }) => ({ value: id, title: name, detail: computer.shortPath(path) })),
      { value: null, title: ta.noProject, detail: ta.noProjectDetail },
    ]}
    current={agent.project}
    onpick={(project) => change({ project })}
    {onclose}
  />
{:else if open === 'engine'}
  <EnginePicker current={agent.engine} onpick={(engine) => change({ engine, model: null })} {onclose} />
{:else if open === 'model'}
  <Sheet title={t.model} {onclose}>
    <div class="card"><Row title={t.default} selected={!agent.model} onclick={() => setModel(null)} /></div>
    <ModelList
      models={engines.get(agent.engine)?.models.map((model) => ({ model })) ?? []}
      current={agent.model ?? undefined}
      onpick={setModel}
    />
  </Sheet>
{:else if open === 'mode'}
  <Picker
    title={t.mode}
    options={MODES.map((value) => ({ value, title: t.modes[value], detail: ta.modeDetails[value] }))}
    current={agent.approval_mode}
    onpick={(approval_mode) => change({ approval_mode })}
    {onclose}
  />
{:else if open === 'sandbox'}
  <Picker
    title={ta.sandbox}
    options={SANDBOXES.map((value) => ({ value, title: ta.sandboxes[value], detail: ta.sandboxDetails[value] }))}
    current={agent.sandbox}
    onpick={(sandbox) => change({ sandbox })}
    {onclose}
  />
{:else if open === 'delete'}
  <Confirm title={ta.deleteNamed(agent.name)} text={ta.deleteAgentText} action={t.delete} onconfirm={erase} {onclose} />
{/if}
