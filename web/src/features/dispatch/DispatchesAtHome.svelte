<script lang="ts">
  import { ChevronRight } from 'lucide';
  import { td } from '../../i18n/dispatch';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Section from '../../ui/Section.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import DispatchList from './DispatchList.svelte';

  const computer = useComputer();
</script>

<Section title={t.dispatch}>
  {#snippet action()}<Button small icon={ChevronRight} label={td.all} href={computer.link('dispatches')} />{/snippet}
  <DispatchList rows={computer.dispatches.going} />
</Section>
