<script lang="ts">
  import type { MarkedToken, Token, Tokens } from 'marked';
  import { t } from '../../i18n/index.svelte';
  import { safeLink } from '../../lib/links';
  import CodeBlock from './CodeBlock.svelte';
  import { decodeEntities } from './entities';

  /** `from` is the first token's place in the text. */
  const { tokens, from }: { tokens: Token[]; from: number } = $props();
  const WRAPPERS: Partial<Record<string, string>> = {
    paragraph: 'p',
    blockquote: 'blockquote',
    strong: 'strong',
    em: 'em',
    del: 'del',
    list_item: 'li',
  };
</script>

<!-- A space between tags would show inside a sentence, so these stay as they are written. -->
<!-- prettier-ignore -->
{#snippet all(tokens: Token[])}{#each tokens as token, index (index)}{@render one(token as MarkedToken)}{/each}{/snippet}

<!-- An image is only a link: loading it would tell its host whatever the model put in its address. -->
<!-- prettier-ignore -->
{#snippet link(token: Tokens.Link | Tokens.Image)}
  {const href = $derived(safeLink(decodeEntities(token.href)))}
  <svelte:element this={href ? 'a' : 'span'} {...href && { href, target: '_blank', rel: 'noopener noreferrer', title: href }}
    >{#if token.type === 'image'}{t.imageLink(token.text)}{:else}{@render all(token.tokens)}{/if}</svelte:element
  >
{/snippet}

{#snippet cells(row: Tokens.TableCell[])}
  <tr>
    {#each row as cell, index (index)}
      <svelte:element this={cell.header ? 'th' : 'td'} style:text-align={cell.align}>
        {@render all(cell.tokens)}
      </svelte:element>
    {/each}
  </tr>
{/snippet}

{#snippet one(token: MarkedToken)}
  {#if token.type === 'text'}
    {#if token.tokens}{@render all(token.tokens)}{:else}{decodeEntities(token.text)}{/if}
  {:else if WRAPPERS[token.type] && 'tokens' in token}
    <svelte:element this={WRAPPERS[token.type]}>{@render all(token.tokens ?? [])}</svelte:element>
  {:else if token.type === 'codespan'}
    <code>{token.text}</code>
  {:else if token.type === 'code'}
    <CodeBlock code={token.text} language={token.lang?.split(/\s/, 1)[0]} />
  {:else if token.type === 'heading'}
    <svelte:element this={`h${Math.min(token.depth + 1, 6)}`}>{@render all(token.tokens)}</svelte:element>
  {:else if token.type === 'list'}
    <svelte:element this={token.ordered ? 'ol' : 'ul'} start={token.start || undefined}>
      {@render all(token.items)}
    </svelte:element>
  {:else if token.type === 'checkbox'}
    <input type="checkbox" disabled checked={token.checked} aria-label={t.progress.completed} />
  {:else if token.type === 'link' || token.type === 'image'}
    {@render link(token)}
  {:else if token.type === 'table'}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
    <div class="table" tabindex="0">
      <table>
        <thead>{@render cells(token.header)}</thead>
        <tbody>
          {#each token.rows as row, index (index)}{@render cells(row)}{/each}
        </tbody>
      </table>
    </div>
  {:else if token.type === 'br' || (token.type === 'html' && /^<br\s*\/?>$/i.test(token.text))}
    <br />
  {:else if token.type === 'hr'}
    <hr />
  {:else if token.type === 'html' && token.block}
    <p class="verbatim">{token.text.trimEnd()}</p>
  {:else if token.type === 'html' || token.type === 'escape'}
    {token.text}
  {/if}
{/snippet}

{#each tokens as token, index (from + index)}{@render one(token as MarkedToken)}{/each}
