<!-- @component Markdown as elements that are built from its tokens. No HTML in it is ever parsed. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import { BlockReader } from './blocks';
  import { inOwnFrame } from './frames';
  import { loadMender } from './mender.svelte';
  import Tokens from './Tokens.svelte';
  import './markdown.css';

  interface Props {
    text: string;
    streaming?: boolean;
    /** Whether a long text is drawn from its end upwards, for a view that holds on to the end. */
    fromEnd?: boolean;
  }

  /** A long text is drawn this many blocks a frame, counting the gaps between them, so that no frame is long. */
  const STEP = 4;
  const { text, streaming = false, fromEnd = false }: Props = $props();
  const reader = new BlockReader();
  const tokens = $derived(reader.read(text, streaming));
  const origin = untrack(() => (fromEnd ? Math.max(0, tokens.length - STEP) : 0));
  let from = $state(origin);
  let to = $state(origin + STEP);
  // It keeps ahead of a stream, whose next block then shows at once.
  const wanted = $derived(tokens.length + (streaming ? STEP / 2 : 0));

  $effect(() => {
    if (streaming) loadMender();
  });

  $effect(() => {
    if (to < wanted) return inOwnFrame(() => (to += STEP));
    if (from > 0) return inOwnFrame(() => (from = Math.max(0, from - STEP)));
  });
</script>

<div class="markdown" dir="auto">
  <!-- Nesting can be deep enough to overflow the stack, which must not take the page down. -->
  <svelte:boundary>
    <Tokens tokens={tokens.slice(from, to)} {from} />
    {#snippet failed()}<p class="verbatim">{text}</p>{/snippet}
  </svelte:boundary>
</div>
