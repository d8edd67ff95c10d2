<!-- @component A message with the comments that it took along. Each leads to its version. -->
<script lang="ts">
  import { Pin } from 'lucide';
  import { tn } from '../../i18n/notebook';
  import Icon from '../../ui/Icon.svelte';
  import type { Composed } from '../conversation/composed';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Entry } from '../conversation/entry.svelte';
  import UserBubble from '../conversation/UserBubble.svelte';
  import { useNotebookLink } from '../notebook/links';
  import { readEnclosed } from './enclosed';
  import { describePlace } from './place';

  const { entry, composed }: { entry: Entry; composed: Composed } = $props();
  const { artifacts } = useConversation();
  const link = useNotebookLink();
</script>

<UserBubble text={composed.said} images={entry.images} open={entry.expanded} />
<ul aria-label={tn.comments}>
  {#each readEnclosed(composed.body) as { text, path, number, anchor }, index (index)}
    {const version = $derived(artifacts.versions.find((it) => it.path === path && it.number === number)?.version)}
    <li class="card">
      {#if path}
        <a class="row note" href={version && link({ artifact: version })}>
          <Icon icon={Pin} size={13} />
          <span class="clip">{[`${path} v${number}`, describePlace(anchor)].filter(Boolean).join(' · ')}</span>
        </a>
      {/if}
      <p dir="auto">{text}</p>
    </li>
  {/each}
</ul>

<style>
  ul {
    display: flex;
    flex-direction: column;
    align-items: end;
    gap: 6px;
    padding: 6px 0 0 12%;
  }
  li {
    position: relative;
    max-width: 100%;
    padding: 8px 14px;
  }
  a {
    gap: 5px;
    font-size: var(--text-xs);
  }
  a[href]::after {
    content: '';
    position: absolute;
    inset: 0;
  }
  p {
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
</style>
