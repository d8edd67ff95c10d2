<!-- @component The engines that an agent can run on. -->
<script lang="ts">
  import { t } from '../../../i18n/index.svelte';
  import Picker from '../../../ui/Picker.svelte';
  import { useComputer } from '../../computers/computer.svelte';
  import { engineName } from '../../sessions/engines.svelte';

  const picker: { current: string; onpick(engine: string): void; onclose(): void } = $props();
  const { engines } = useComputer();
  const options = $derived(
    engines.startable
      .filter(({ agents }) => agents)
      .map(({ engine, ready }) => ({
        value: engine,
        title: engineName(engine),
        detail: ready ? undefined : t.notFound,
      })),
  );
</script>

<Picker title={t.engine} {options} {...picker} />
