<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { safeLink } from '../../lib/links';
  import Lazy from '../../ui/Lazy.svelte';
  import Diff from '../files/Diff.svelte';
  import Source from '../files/Source.svelte';
  import Output from './Output.svelte';
  import PlanSteps from './PlanSteps.svelte';
  import type { ToolResult } from './tools';

  const { result, live = false }: { result: ToolResult; live?: boolean } = $props();
  const { command, diff, content, image, steps, text, error, path, firstLine, page, agents } = $derived(result);
</script>

{#if command}<pre class="command">{command}</pre>{/if}
{#if page}
  <p class="page-link">
    <a class="clip" href={safeLink(page.url)} target="_blank" rel="noopener noreferrer">{page.title || page.url}</a>
  </p>
{/if}
{#if agents.length}<Lazy quiet load={() => import('./TeamResult.svelte')}>
    {#snippet children({ default: TeamResult })}<TeamResult {agents} />{/snippet}
  </Lazy>{/if}
{#if diff}<Diff {diff} rows={14} />{/if}
{#if content && path}
  <Source text={content} {path} {firstLine} rows={20} />
{:else if content}
  <Output text={content} />
{/if}
{#if image}<img src={image} alt={path} />{/if}
{#if steps.length}<PlanSteps {steps} />{/if}
{#if text}<Output {text} {live} />{/if}
{#if error}<p class="note error">{error}</p>{/if}
{#if result.inBackground}
  <p class="note">{t.inBackground}</p>
{:else if !(diff || content || image || steps.length || agents.length || text || error)}
  <p class="note">{t.noOutput}</p>
{/if}

<style>
  .command,
  p {
    padding: 8px 12px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .command,
  .page-link {
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }
  .command::before {
    content: '$ ';
    color: var(--muted);
  }
  a {
    display: block;
    color: var(--accent);
    font-size: var(--text-s);
    text-decoration: underline;
  }
  .error {
    color: var(--danger);
  }
  img {
    display: block;
    max-width: 100%;
    max-height: 320px;
  }
</style>
