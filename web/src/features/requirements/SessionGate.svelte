<!-- @component The start gate, as the session behind it shows it. -->
<script lang="ts">
  import { Lock } from 'lucide';
  import { tr } from '../../i18n/requirements';
  import Icon from '../../ui/Icon.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import GateCard from './GateCard.svelte';
  import Steps from './Steps.svelte';

  const { session }: { session: string } = $props();
  const computer = useComputer();
  const row = $derived(computer.requirements.of(session));
</script>

{#if row?.gate && row.status === 'confirm'}
  <GateCard {row} gate={row.gate} inSession />
{:else if row?.gate}
  <a class="card stack" href={computer.link('requirement', { id: row.id })}>
    <span class="row note"><Icon icon={Lock} size={14} /><span class="grow">{tr.readOnly}</span>{row.id}</span>
    <Steps {row} />
  </a>
{/if}

<style>
  a {
    gap: 6px;
    padding: 8px 12px 10px;
  }
</style>
