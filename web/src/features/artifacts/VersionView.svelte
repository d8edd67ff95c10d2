<!-- @component One version: where it came from, its content and its comments. -->
<script lang="ts">
  import { Code } from 'lucide';
  import { untrack } from 'svelte';
  import { tn } from '../../i18n/notebook';
  import { fileSize, moment } from '../../lib/format';
  import { Query } from '../../link/query.svelte';
  import type { Anchor, ArtifactVersion } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import CopyButton from '../../ui/CopyButton.svelte';
  import Loaded from '../../ui/Loaded.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { useNotebookLink } from '../notebook/links';
  import Comments from './Comments.svelte';
  import { readContent, type Content } from './content';
  import Preview from './Preview.svelte';

  const { artifact }: { artifact: ArtifactVersion } = $props();
  const { connection } = useComputer();
  const { artifacts } = useConversation();
  const link = useNotebookLink();
  const fixed = untrack(() => artifact);
  const { version, path, size, sha256, cell, created_at } = fixed;
  const comments = $derived(artifacts.comments.filter((comment) => comment.version === version));
  const rewriter = $derived(artifact.also_by.at(-1));
  let anchor = $state<Anchor>();
  /** Its bytes never change, so a reconnect does not read them again. */
  let reading: Promise<Content> | undefined;
  const content = new Query(connection, () => (reading ??= untrack(() => readContent(connection, fixed))));
</script>

<div class="stack">
  <Loaded query={content}>
    {#snippet children(content)}<Preview {path} {content} {comments} bind:anchor />{/snippet}
  </Loaded>
  <div class="row note origin">
    <span class="grow">{fileSize(size)} · {moment(created_at)}</span>
    <span class="row checksum">
      <span class="mono" title={sha256}>SHA-256 {sha256.slice(0, 8)}</span>
      <CopyButton text={sha256} label={tn.copyChecksum} />
    </span>
  </div>
  <div class="row cells">
    <Button small icon={Code} href={link({ cell })}>{tn.producingCell}</Button>
    {#if rewriter}<Button small href={link({ cell: rewriter })}>{tn.alsoBy(artifact.also_by.length)}</Button>{/if}
  </div>
</div>
<Comments {version} content={content.value} {comments} bind:anchor />

<style>
  .origin {
    margin: -6px 0 -8px 4px;
    font-size: var(--text-xs);
  }
  .checksum {
    gap: 2px;
  }
  .mono {
    font-size: inherit;
  }
  .cells {
    flex-wrap: wrap;
  }
</style>
