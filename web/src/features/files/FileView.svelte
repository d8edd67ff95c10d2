<script lang="ts">
  import { File } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { fileSize } from '../../lib/format';
  import { baseName } from '../../lib/paths';
  import { Query } from '../../link/query.svelte';
  import type { FileText } from '../../protocol';
  import Empty from '../../ui/Empty.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import Source from './Source.svelte';

  const LONGEST_PREVIEW = 100_000;
  const { path }: { path: string } = $props();
  const { connection } = useComputer();
  let view = $state<'preview' | 'source'>('preview');

  const file = new Query(connection, async (): Promise<Partial<FileText> & { image?: string }> => {
    if (/\.(png|jpe?g|gif|webp)$/i.test(path)) return { image: (await connection.call('fs_image', { path })).data };
    const read = await connection.call('fs_read', { path });
    return /\.svg$/i.test(path) && read.text ? { ...read, image: (await import('./svg')).svgImage(read.text) } : read;
  });
</script>

<Loaded query={file}>
  {#snippet children({ text, image, size, truncated })}
    {const prose = $derived(/\.md$/i.test(path) && text && text.length < LONGEST_PREVIEW)}
    <div class="stack">
      {#if prose || (image && text)}
        <Segmented
          label={baseName(path)}
          options={[
            ['preview', t.preview],
            ['source', t.source],
          ]}
          value={view}
          onchange={(value) => (view = value)}
        />
      {/if}
      {#if image && view === 'preview'}
        <img src={image} alt={baseName(path)} />
      {:else if prose && text && view === 'preview'}
        <div class="prose"><Markdown {text} /></div>
      {:else if typeof text === 'string'}
        <div class="card"><Source {text} {path} /></div>
      {:else}
        <Empty icon={File} title={t.binaryFile} text={fileSize(size ?? 0)} />
      {/if}
      {#if truncated && text}<Notice>{t.truncated}</Notice>{/if}
    </div>
  {/snippet}
</Loaded>

<style>
  img {
    align-self: center;
    max-width: 100%;
  }
  .prose {
    padding: 6px;
  }
</style>
