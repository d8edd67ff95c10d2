<!-- @component A square thumbnail of an image on the computer, which opens large. -->
<script lang="ts">
  import { ImageOff } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { baseName } from '../../lib/paths';
  import { Query } from '../../link/query.svelte';
  import Icon from '../../ui/Icon.svelte';
  import Sheet from '../../ui/Sheet.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { attachedImage } from './images';

  const { path, size = 132 }: { path: string; size?: number } = $props();
  const { connection } = useComputer();
  const image = new Query(connection, () => attachedImage(connection, path));
  let open = $state(false);
</script>

<button
  class="center note"
  style:--size="{size}px"
  aria-label={t.openNamed(baseName(path))}
  title={image.error}
  onclick={() => (open = true)}
>
  {#if image.value}<img src={image.value} alt="" />{:else if image.error}<Icon icon={ImageOff} />{/if}
</button>

{#if open}
  <Sheet title={t.image} large onclose={() => (open = false)}>
    {#if image.value}<img class="large" src={image.value} alt={baseName(path)} />{:else}<p>{image.error}</p>{/if}
  </Sheet>
{/if}

<style>
  button,
  button img {
    flex: none;
    width: var(--size);
    height: var(--size);
    border-radius: calc(6px + var(--size) / 16);
    background: var(--hover);
    object-fit: cover;
  }
  .large {
    align-self: center;
    max-width: 100%;
    border-radius: var(--radius-s);
  }
</style>
