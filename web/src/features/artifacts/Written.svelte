<!-- @component The versions that a cell wrote, as links. -->
<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { useNotebookLink } from '../notebook/links';
  import { iconOf } from './icons';

  const FIRST = 6;
  const { versions }: { versions: string[] } = $props();
  const { artifacts } = useConversation();
  const link = useNotebookLink();
  let all = $state(false);
  const shown = $derived((all ? versions : versions.slice(0, FIRST)).flatMap((id) => artifacts.get(id) ?? []));
</script>

{#if shown.length}
  <div class="row">
    {#each shown as { version, path, number } (version)}
      <Button small icon={iconOf(path)} href={link({ artifact: version })}>
        <span class="clip">{path}</span>
        <span class="note">v{number}</span>
      </Button>
    {/each}
    {#if !all && versions.length > FIRST}<Button small kind="quiet" onclick={() => (all = true)}>
        {t.showAll}
      </Button>{/if}
  </div>
{/if}

<style>
  div {
    flex-wrap: wrap;
    gap: 6px;
    padding: 8px 12px;
  }
  div > :global(a) {
    max-width: 100%;
  }
  .note {
    font-weight: 400;
  }
</style>
