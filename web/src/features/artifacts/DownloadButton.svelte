<script lang="ts">
  import { Download } from 'lucide';
  import { tn } from '../../i18n/notebook';
  import { baseName } from '../../lib/paths';
  import { saveFile } from '../../lib/save';
  import Button from '../../ui/Button.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { readVersion } from './read';

  const { version, path }: { version: string; path: string } = $props();
  const { connection } = useComputer();
  let busy = $state(false);

  /** By ops, since no HTTP route passes through a relay. */
  async function download() {
    if (busy) return;
    const name = baseName(path);
    busy = true;
    await attempt(async () => saveFile(name, await readVersion(connection, version)));
    busy = false;
  }
</script>

<Button small icon={Download} label={tn.downloadNamed(baseName(path))} {busy} onclick={download} />
