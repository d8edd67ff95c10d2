<script lang="ts">
  import { Cpu, FileDown } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import { saveFile } from '../../lib/save';
  import Button from '../../ui/Button.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import ArtifactsView from '../artifacts/ArtifactsView.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import Cells from './Cells.svelte';
  import KernelsSheet from './KernelsSheet.svelte';
  import { useNotebookLink } from './links';
  import { useNotebook } from './notebook.svelte';

  const LONGEST_NAME = 60;
  const { connection, sessions } = useComputer();
  const { id: session, artifacts } = useConversation();
  const notebook = useNotebook();
  const link = useNotebookLink();
  const files = $derived(new Set(artifacts.versions.map(({ path }) => path)).size);
  const view = $derived(route.params.artifact === undefined ? 'cells' : 'artifacts');
  let kernels = $state(false);
  let exporting = $state(false);

  async function exportFile() {
    const words = sessions.get(session)?.title?.match(/[\p{L}\p{N}]+/gu) ?? ['notebook'];
    const name = `${[...words.join('-')].slice(0, LONGEST_NAME).join('')}.ipynb`;
    exporting = true;
    await attempt(async () => saveFile(name, [(await connection.call('notebook_export', { session })).ipynb]));
    exporting = false;
  }
</script>

<div class="row measure bar">
  <Segmented
    label={t.panels.notebook}
    options={[
      ['cells', tn.cells],
      ['artifacts', files ? `${tn.artifacts} ${files}` : tn.artifacts],
    ]}
    value={view}
    onchange={(view) => go(link(view === 'cells' ? {} : { artifact: '' }), { replace: true })}
  />
  <span class="grow"></span>
  <Button icon={Cpu} label={tn.kernels} aria-haspopup="dialog" onclick={() => (kernels = true)} />
  <Button
    icon={FileDown}
    label={tn.export}
    busy={exporting}
    disabled={exporting || !notebook.cells.length}
    onclick={exportFile}
  />
</div>
{#if view === 'artifacts'}
  <ArtifactsView />
{:else}
  <Loaded query={{ value: notebook.loaded || undefined, error: notebook.error }}><Cells /></Loaded>
{/if}
{#if kernels}<KernelsSheet onclose={() => (kernels = false)} />{/if}

<style>
  .bar {
    flex: none;
    gap: 2px;
    padding: 8px 12px;
  }
</style>
