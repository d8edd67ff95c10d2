<!-- @component A version's content, in which the user picks the place that a comment is about. -->
<script lang="ts">
  import { File } from 'lucide';
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import { baseName } from '../../lib/paths';
  import type { Anchor, Comment } from '../../protocol';
  import Empty from '../../ui/Empty.svelte';
  import Notice from '../../ui/Notice.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import Source from '../files/Source.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import type { Content } from './content';
  import CsvTable from './CsvTable.svelte';
  import PagePreview from './PagePreview.svelte';
  import PinnedImage from './PinnedImage.svelte';

  interface Props {
    path: string;
    content: Content;
    comments: Comment[];
    anchor?: Anchor;
  }

  let { path, content, comments, anchor = $bindable() }: Props = $props();
  const { text, image, cut } = $derived(content);
  const name = $derived(baseName(path));
  let view = $state<'preview' | 'source'>('preview');
  const form = $derived(view === 'preview' && (image ? 'image' : content.form));
  const marked = $derived(
    [anchor, ...comments.map((it) => it.anchor)].flatMap((it) => (it?.kind === 'line' ? it.line : [])),
  );
  const onpick = (line: number) => (anchor = { kind: 'line', line });
</script>

{#if text && (image || content.form)}
  <div class="row">
    <Segmented
      label={name}
      options={[
        ['preview', t.preview],
        ['source', t.source],
      ]}
      value={view}
      onchange={(value) => (view = value)}
    />
  </div>
{/if}
{#if image && form === 'image'}
  <PinnedImage src={image} {name} {comments} bind:anchor />
{:else if text === undefined}
  <Empty icon={File} title={tn.noPreview} text={tn.noPreviewText} />
{:else if form === 'page'}
  <PagePreview source={text} title={name} />
{:else if form === 'table'}
  <CsvTable {text} {marked} {onpick} />
{:else}
  <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
  <div class={['card', form]} tabindex="0">
    {#if form === 'prose'}<Markdown {text} />{:else}<Source {text} {path} {marked} {onpick} />{/if}
  </div>
  {#if cut}<Notice>{t.truncated}</Notice>{/if}
{/if}

<style>
  .card {
    max-height: calc(var(--view-height) * 0.5);
    overflow-y: auto;
  }
  .prose {
    padding: 12px 16px;
  }
</style>
