<script lang="ts">
  import { File, X } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import RemoteImage from '../files/RemoteImage.svelte';
  import type { Draft } from './drafts.svelte';

  const { draft }: { draft: Draft } = $props();
</script>

{#if draft.attachments.length}
  <ul class="row">
    {#each draft.attachments as attachment (attachment)}
      {const { name, path, image, progress } = $derived(attachment)}
      <li class="row">
        {#if path && image}
          <RemoteImage {path} size={36} />
        {:else}
          <span class="center note"><Icon icon={File} /></span>
        {/if}
        <div class="grow">
          <p class="clip">{name}</p>
          {#if !path}<progress value={progress} aria-label={t.uploading(name)}></progress>{/if}
        </div>
        <Button small icon={X} label={t.removeNamed(name)} onclick={() => draft.detach(attachment)} />
      </li>
    {/each}
  </ul>
{/if}

<style>
  ul {
    padding: 10px 10px 0;
    overflow-x: auto;
  }
  li {
    flex: none;
    width: 168px;
    padding: 5px 2px 5px 5px;
    border-radius: var(--radius);
    background: var(--hover);
    font-size: var(--text-xs);
  }
  span {
    width: 28px;
    height: 36px;
  }
  progress {
    display: block;
    width: 100%;
    height: 10px;
    accent-color: var(--accent);
  }
</style>
