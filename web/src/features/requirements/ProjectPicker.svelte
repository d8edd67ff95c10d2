<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tr } from '../../i18n/requirements';
  import Picker from '../../ui/Picker.svelte';
  import { useComputer } from '../computers/computer.svelte';

  const picker: { current: string | null; onpick(project: string | null): void; onclose(): void } = $props();
  const computer = useComputer();
  const projects = $derived(
    computer.projects.all.map(({ id, name, path }) => ({ value: id, title: name, detail: computer.shortPath(path) })),
  );
</script>

<Picker title={t.project} options={[...projects, { value: null, title: tr.noProject }]} {...picker} />
