<!-- @component The comments that the next message takes along. -->
<script lang="ts">
  import { Pin, X } from 'lucide';
  import { tn } from '../../i18n/notebook';
  import { baseName } from '../../lib/paths';
  import type { Comment } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Icon from '../../ui/Icon.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import { useNotebookLink } from '../notebook/links';

  const { comments }: { comments: Comment[] } = $props();
  const { id: session, artifacts } = useConversation();
  const link = useNotebookLink();
  const remove = (comment: string) => attempt(() => artifacts.removeComment(session, comment));
</script>

<ul class="row" aria-label={tn.pinnedComments}>
  {#each comments as { comment, version, text } (comment)}
    <li class="row">
      <a class="row grow" href={link({ artifact: version })}>
        <Icon icon={Pin} size={15} />
        <span class="grow">
          <span class="clip name">{baseName(artifacts.get(version)?.path ?? '')}</span>
          <span class="clip" dir="auto">{text}</span>
        </span>
      </a>
      <Button small icon={X} label={tn.removeComment(text)} onclick={() => remove(comment)} />
    </li>
  {/each}
</ul>

<style>
  ul {
    padding: 10px 10px 0;
    overflow-x: auto;
  }
  li {
    flex: none;
    gap: 2px;
    max-width: 240px;
    padding: 5px 2px 5px 10px;
    border-radius: var(--radius);
    background: var(--hover);
    font-size: var(--text-xs);
  }
  .clip {
    display: block;
  }
  .name {
    font-weight: 600;
  }
</style>
