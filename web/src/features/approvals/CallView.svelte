<script lang="ts">
  import Diff from '../files/Diff.svelte';
  import Markdown from '../markdown/Markdown.svelte';
  import { readCall } from './call';

  const { call }: { call: { name: string; summary: string; arguments: string; diff?: string | null } } = $props();
  const { command, diff, plan, other, reason } = $derived(readCall(call.name, call.arguments));
  const change = $derived(call.diff || diff);
</script>

{#if plan}
  <Markdown text={plan} />
{:else if change}
  <div class="card">
    <pre class="file">{call.summary}</pre>
    <Diff diff={change} />
  </div>
{:else}
  {#if command || call.summary}<pre>{command || call.summary}</pre>{/if}
  {#if other}<pre>{other}</pre>{/if}
{/if}
{#if reason && !other}<p class="note">{reason}</p>{/if}

<style>
  pre {
    padding: 9px 12px;
    border-radius: var(--radius-s);
    background: var(--sunken);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .card {
    border-radius: var(--radius-s);
  }
  .file {
    padding-block: 6px;
    border-radius: 0;
  }
  p {
    padding-inline: 2px;
  }
</style>
