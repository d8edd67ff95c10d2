<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import Diff from '../files/Diff.svelte';
  import Source from '../files/Source.svelte';
  import Output from './Output.svelte';
  import PlanSteps from './PlanSteps.svelte';
  import type { ToolResult } from './tools';

  const { result, live = false }: { result: ToolResult; live?: boolean } = $props();
  const { command, diff, content, image, steps, text, error, path, firstLine } = $derived(result);
</script>

{#if command}<pre class="command">{command}</pre>{/if}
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
{:else if !(diff || content || image || steps.length || text || error)}
  <p class="note">{t.noOutput}</p>
{/if}

<style>
  .command,
  p {
    padding: 8px 12px;
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .command {
    border-bottom: 1px solid var(--line);
    background: var(--sunken);
  }
  .command::before {
    content: '$ ';
    color: var(--muted);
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
