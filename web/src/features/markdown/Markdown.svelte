<!-- @component Markdown as elements that are built from its tokens. No HTML in it is ever parsed. -->
<script lang="ts">
  import { BlockReader } from './blocks';
  import Tokens from './Tokens.svelte';
  import './markdown.css';

  const { text, streaming = false }: { text: string; streaming?: boolean } = $props();
  const reader = new BlockReader();
  const tokens = $derived(reader.read(text, streaming));
</script>

<div class="markdown" dir="auto">
  <!-- Nesting can be deep enough to overflow the stack, which must not take the page down. -->
  <svelte:boundary>
    <Tokens {tokens} />
    {#snippet failed()}<p class="verbatim">{text}</p>{/snippet}
  </svelte:boundary>
</div>
