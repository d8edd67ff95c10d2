<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { relativeTo } from '../../lib/paths';
  import Lazy from '../../ui/Lazy.svelte';
  import Notice from '../../ui/Notice.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import Diff from '../files/Diff.svelte';
  import { readCall } from './call';

  interface Props {
    session: string;
    call: { name: string; summary: string; arguments: string; diff?: string | null };
  }

  const { session, call }: Props = $props();
  const { sessions } = useComputer();
  const summary = $derived(relativeTo(call.summary, sessions.get(session)?.cwd ?? ''));
  const { command, diff, plan, other, reason, escalation } = $derived(readCall(call.name, call.arguments));
  const change = $derived(call.diff || diff);
</script>

{#if plan}
  <div class="plan">
    <Lazy load={() => import('../markdown/Markdown.svelte')}>
      {#snippet children({ default: Markdown })}<Markdown text={plan} />{/snippet}
    </Lazy>
  </div>
{:else if change}
  <div class="card">
    <pre class="file">{summary}</pre>
    <Diff diff={change} />
  </div>
{:else}
  {#if command || call.summary}<pre>{command || call.summary}</pre>{/if}
  {#if other}<pre>{other}</pre>{/if}
{/if}
{#if escalation}<Notice tone="warn">
    {reason ? t.justification(reason) : t.noJustification}
  </Notice>{:else if reason && !other}<p class="note">{reason}</p>{/if}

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
  p,
  .plan {
    padding-inline: 2px;
  }
</style>
