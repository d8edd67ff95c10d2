<!-- @component The screens that a phone's top bar has no room for. -->
<script lang="ts">
  import { ChartColumn, Lightbulb, Split } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const computer = useComputer();
</script>

<div>
  <Button small icon={Lightbulb} href={computer.link('requirements')}>{t.requirements}</Button>
  <Button small icon={Split} href={computer.link('dispatches')}>{t.dispatch}</Button>
  <Button small icon={ChartColumn} href={computer.link('usage')}>{t.usage}</Button>
</div>

<style>
  div {
    display: grid;
    grid-template-columns: repeat(3, auto);
    gap: 6px;
    margin-block: -6px -8px;
  }
  div > :global(a.button) {
    padding-inline: 4px;
  }
</style>
