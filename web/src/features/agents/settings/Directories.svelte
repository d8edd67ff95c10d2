<script lang="ts">
  import { ta } from '../../../i18n/agents';
  import type { Directory, DirectoryMode } from '../../../protocol';
  import { useComputer } from '../../computers/computer.svelte';
  import ChoiceList from './ChoiceList.svelte';

  const { directories, onchange }: { directories: Directory[]; onchange(all: Directory[]): Promise<boolean> } =
    $props();
  const computer = useComputer();
  const absolute = (path: string) => path.replace(/^~(?=\/|$)/, () => computer.connection.hello?.home ?? '~');
</script>

<ChoiceList
  title={ta.directories}
  hint={ta.directoriesHint}
  adding={ta.addDirectory}
  items={directories.map(({ path, mode }): [string, DirectoryMode] => [computer.shortPath(path), mode])}
  choices={[
    ['ro', ta.directoryModes.ro],
    ['rw', ta.directoryModes.rw],
  ]}
  tidy={(path) => computer.shortPath(path.replace(/(.)\/+$/, '$1'))}
  onchange={(items) => onchange(items.map(([path, mode]) => ({ path: absolute(path), mode })))}
/>
