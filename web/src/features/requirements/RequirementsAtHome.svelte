<!-- @component The requirements whose work has ended, well or badly. -->
<script lang="ts">
  import { ChevronRight } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import Button from '../../ui/Button.svelte';
  import Section from '../../ui/Section.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Tile from './Tile.svelte';

  const SHOWN = 3;
  const computer = useComputer();
</script>

<Section title={t.requirements}>
  {#snippet action()}<Button small icon={ChevronRight} label={tr.all} href={computer.link('requirements')} />{/snippet}
  {#each computer.requirements.ended.slice(0, SHOWN) as row (row.id)}<Tile {row} />{/each}
</Section>
