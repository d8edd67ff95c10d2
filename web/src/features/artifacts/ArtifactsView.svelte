<!-- @component The list of artifacts, or the version that the route names. -->
<script lang="ts">
  import { ArrowLeft, FileQuestionMark } from 'lucide';
  import { go, route } from '../../app/router.svelte';
  import { tn } from '../../i18n/notebook';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { useNotebookLink } from '../notebook/links';
  import ArtifactList from './ArtifactList.svelte';
  import DownloadButton from './DownloadButton.svelte';
  import VersionView from './VersionView.svelte';

  const { artifacts } = useConversation();
  const link = useNotebookLink();
  const wanted = $derived(route.params.artifact);
  const artifact = $derived(artifacts.get(wanted));
  const siblings = $derived(artifacts.versions.filter(({ path }) => path === artifact?.path).reverse());
</script>

<Loaded query={{ value: artifacts.loaded || undefined, error: artifacts.error }}>
  {#if artifact}
    <div class="row measure bar">
      <Button small icon={ArrowLeft} label={tn.allArtifacts} href={link({ artifact: '' })} />
      <h2 class="grow clip" tabindex="-1" {@attach (heading) => heading.focus()}>{artifact.path}</h2>
      <select
        class="field"
        aria-label={tn.version}
        bind:value={() => wanted, (artifact) => go(link({ artifact }), { replace: true })}
      >
        {#each siblings as { version, number } (version)}<option value={version}>v{number}</option>{/each}
      </select>
      <DownloadButton version={artifact.version} path={artifact.path} />
    </div>
  {/if}
  {#key wanted}
    <div class="scroll">
      <div class="measure page">
        {#if artifact}
          <VersionView {artifact} />
        {:else if wanted}
          <Empty icon={FileQuestionMark} title={tn.versionGone}>
            <Button href={link({ artifact: '' })}>{tn.allArtifacts}</Button>
          </Empty>
        {:else}
          <ArtifactList />
        {/if}
      </div>
    </div>
  {/key}
</Loaded>

<style>
  .bar {
    flex: none;
    gap: 6px;
    padding: 0 16px 6px 10px;
  }
  select {
    width: auto;
    min-height: calc(var(--tap) - 8px);
    padding: 0 6px;
    border-radius: var(--radius-s);
  }
  .page {
    gap: 18px;
    min-height: 100%;
    padding-top: 4px;
    padding-inline: 12px;
  }
</style>
