<!-- @component Code that shows at once as plain text, and in colour when the highlighter has come and has time. -->
<script lang="ts">
  /** Longer code would hold up the page. */
  const LONGEST_COLOURED = 20_000;
  const PAUSE_MS = 150;
  const { code, language }: { code: string; language: string } = $props();
  let coloured = $state.raw<{ code: string; nodes: DocumentFragment }>();
  const current = $derived(coloured && code.startsWith(coloured.code) ? coloured : undefined);
  let busy = $state(false);
  let tried = '';
  const shown = new AbortController();
  $effect(() => () => shown.abort());

  async function colour() {
    const { highlight } = await import('./highlighter');
    const source = (tried = code);
    const nodes = await highlight(source, language, shown.signal);
    if (nodes) coloured = { code: source, nodes };
  }

  $effect(() => {
    if (busy || !language || code === tried || code.length > LONGEST_COLOURED) return;
    busy = true;
    // A highlighter that fails to load leaves `busy` set, and the code plain.
    colour().then(() => setTimeout(() => (busy = false), PAUSE_MS), console.warn);
  });
</script>

<!-- prettier-ignore -->
<code>{#if current}<span {@attach (span) => span.replaceChildren(current.nodes.cloneNode(true))}></span>{/if}{code.slice(current?.code.length)}</code>

<style>
  code :global {
    :is(.hljs-keyword, .hljs-selector-tag, .hljs-name, .hljs-doctag) {
      color: var(--syntax-keyword);
    }
    :is(.hljs-string, .hljs-regexp, .hljs-addition) {
      color: var(--syntax-string);
    }
    :is(.hljs-number, .hljs-literal, .hljs-built_in, .hljs-type, .hljs-symbol, .hljs-variable, .hljs-meta) {
      color: var(--syntax-number);
    }
    :is(.hljs-title, .hljs-attr, .hljs-attribute, .hljs-section, .hljs-selector-class) {
      color: var(--syntax-name);
    }
    :is(.hljs-comment, .hljs-quote) {
      color: var(--muted);
    }
    .hljs-deletion {
      color: var(--danger);
    }
  }
</style>
