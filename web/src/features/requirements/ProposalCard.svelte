<!-- @component An agent's proposal to note or to close a requirement. -->
<script lang="ts">
  import { Lightbulb } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { tr } from '../../i18n/requirements';
  import type { Proposal, RequirementRow } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import AskCard from '../approvals/AskCard.svelte';
  import Origin from '../approvals/Origin.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const { row, proposal, withText }: { row: RequirementRow; proposal: Proposal; withText?: boolean } = $props();
  const computer = useComputer();
  const { kind, outcome, agent, reason, session, at } = $derived(proposal);
  const says = $derived(kind === 'create' ? tr.proposesNew : outcome === 'done' ? tr.proposesDone : tr.proposesParking);
  let busy = $state(false);

  async function decide(accept: boolean) {
    const requirement = row.id;
    const erases = kind === 'create' && !accept;
    busy = true;
    const decided = await attempt(() => computer.connection.call('requirement_proposal', { requirement, accept }));
    busy = false;
    if (decided && erases && route.params.id === requirement) go(computer.link('requirements'), { replace: true });
  }
</script>

<AskCard icon={Lightbulb} title={says(computer.agents.nameOf(agent))}>
  {#if withText}<a class="lines" dir="auto" href={computer.link('requirement', { id: row.id })}>{row.text}</a>{/if}
  {#if reason}<p class="note" dir="auto">{reason}</p>{/if}
  <Origin {session} {at} withAgent={false} />
  {#snippet answers()}
    <Button disabled={busy} onclick={() => decide(false)}>{tr.decline}</Button>
    <Button kind="primary" disabled={busy} onclick={() => decide(true)}>{tr.accept}</Button>
  {/snippet}
</AskCard>

<style>
  a,
  p {
    padding-inline: 2px;
    overflow-wrap: anywhere;
  }
  a {
    font-weight: 500;
    outline-offset: -2px;
  }
</style>
