<!-- @component What a session's menu offers about requirements. -->
<script lang="ts">
  import { Lightbulb, Play, Plus } from 'lucide';
  import { tr } from '../../i18n/requirements';
  import Picker from '../../ui/Picker.svelte';
  import Row from '../../ui/Row.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { projectName, titleOf } from './rows';
  import StartSheet from './StartSheet.svelte';
  import StatusTag from './StatusTag.svelte';

  const { session, onclose }: { session: string; onclose(): void } = $props();
  const computer = useComputer();
  const { projects, requirements } = computer;
  const own = $derived(requirements.of(session));
  const startable = $derived(
    requirements.all.filter(({ state, gate }) => !gate && (state === 'idea' || state === 'open')),
  );
  let picking = $state(false);
  let picked = $state<string>();
  const starting = $derived(requirements.get(picked));
</script>

<div class="card">
  {#if own}
    <Row icon={Lightbulb} title={titleOf(own)} detail={own.id} href={computer.link('requirement', { id: own.id })}>
      <StatusTag row={own} />
    </Row>
  {:else if startable.length}
    <Row icon={Play} title={tr.workOn} onclick={() => (picking = true)} />
  {/if}
  <Row icon={Plus} title={tr.noteHere} href={computer.link('requirements', { session })} />
</div>

{#if picking}
  <Picker
    title={tr.workOn}
    options={startable.map((row) => ({
      value: row.id,
      title: titleOf(row),
      detail: `${row.id} · ${projectName(projects, row.project)}`,
    }))}
    current=""
    onpick={(id) => (picked = id)}
    onclose={() => (picking = false)}
  />
{:else if starting}
  <StartSheet row={starting} {session} {onclose} />
{/if}
