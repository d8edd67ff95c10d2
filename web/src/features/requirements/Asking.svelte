<!-- @component What requirements have under Needs you. A step is confirmed where its whole reply can be read. -->
<script lang="ts">
  import { tr } from '../../i18n/requirements';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import ProposalCard from './ProposalCard.svelte';
  import Tile from './Tile.svelte';

  const SHOWN = 4;
  const computer = useComputer();
  const { asking } = $derived(computer.requirements);
</script>

{#each asking.slice(0, SHOWN) as row (row.id)}
  {#if row.proposal}<ProposalCard {row} proposal={row.proposal} withText />{:else}<Tile {row} />{/if}
{/each}
{#if asking.length > SHOWN}<Button href={computer.link('requirements')}>{tr.all}</Button>{/if}
