<!-- @component An `info` of several lines, which may be the answer to a command. -->
<script lang="ts">
  import { te } from '../../i18n/engine';
  import { t } from '../../i18n/index.svelte';
  import { compact } from '../../lib/format';
  import Notice from '../../ui/Notice.svelte';
  import Segmented from '../../ui/Segmented.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import WithCode from '../../ui/WithCode.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import { useConversation } from '../conversation/conversation.svelte';
  import type { Entry } from '../conversation/entry.svelte';
  import { readReport } from './report';

  const TONES = ['var(--muted)', 'var(--attention)', 'var(--syntax-name)', 'var(--accent)'];
  const { entry }: { entry: Entry } = $props();
  const { connection, drafts } = useComputer();
  const { id: session, transcript } = useConversation();
  const report = $derived(readReport(entry.text));
  /** An older answer may no longer be true, so it offers no change. */
  const isLatest = $derived(transcript.entries.at(-1) === entry);

  const named = (label: string) => label.replace(/^[^(]+?(?= \(|$)/, (name) => te.reportLabels[name] ?? name);
  const grouped = (value: string) =>
    value.replace(/(?<![\w./-])\d{4,}\b/g, (it) => Number(it).toLocaleString(t.locale));
  const setSandbox = (mode: string) =>
    attempt(() => connection.call('command', { session, input: `/sandbox ${mode}` }));

  function offer(usage: string) {
    const draft = drafts.of(session);
    draft.text = `${usage.split(' ', 1)[0]} ${draft.text}`;
    document.querySelector<HTMLElement>('.composer textarea')?.focus();
  }
</script>

{#if report}
  {const { kind, head, rows, rest } = $derived(report)}
  <section class="card stack" aria-label={te.reportTitles[kind]}>
    <h2 class="row">
      {te.reportTitles[kind]}
      {#if kind === 'sandbox' && !isLatest}<span class="tag">{te.sandboxes[head[0] ?? ''] ?? head[0]}</span>{/if}
    </h2>
    {#if kind === 'context'}
      {const [used = 0, window = 1, next = 0] = $derived(head.map(Number))}
      <div class="bar" aria-hidden="true">
        {#each rows as { value }, index (index)}
          <i style:width="{(100 * Number(value)) / window}%" style:background={TONES[index]}></i>
        {/each}
        <b style:left="{(100 * next) / window}%"></b>
      </div>
      <p class="note">{te.contextFill(compact(used), compact(window), compact(next))}</p>
    {:else if kind === 'sandbox' && isLatest}
      <Segmented
        label={te.reportTitles.sandbox}
        options={Object.entries(te.sandboxes) as [string, string][]}
        value={head[0] ?? ''}
        onchange={setSandbox}
      />
    {/if}
    {#if kind === 'skills' || kind === 'help'}
      <div class="commands">
        {#each rows as { label, value }, index (index)}
          <button onclick={() => offer(label)}><code>{label}</code> <span class="note">{value}</span></button>
        {/each}
      </div>
    {:else}
      <dl>
        {#each rows as { label, value }, index (index)}
          <dt class="row">
            {#if kind === 'context'}<i style:background={TONES[index]}></i>{/if}{named(label)}
          </dt>
          <dd><WithCode text={kind === 'sandbox' ? value : grouped(value)} /></dd>
        {/each}
      </dl>
    {/if}
    {#each rest as line, index (index)}<p class="note"><WithCode text={line} /></p>{/each}
  </section>
{:else}
  <Notice><WithCode text={entry.text} /></Notice>
{/if}

<style>
  section {
    gap: 8px;
    padding: 12px 14px;
    font-size: var(--text-s);
  }
  .bar {
    position: relative;
    display: flex;
    height: 10px;
    overflow: hidden;
    border-radius: 5px;
    background: var(--hover);
  }
  b {
    position: absolute;
    inset-block: 0;
    width: 2px;
    background: var(--line-strong);
  }
  dl {
    display: grid;
    grid-template-columns: auto minmax(25%, 1fr);
    align-items: start;
    gap: 4px 16px;
  }
  dt {
    color: var(--muted);
  }
  dt i {
    flex: none;
    width: 8px;
    height: 8px;
    border-radius: 50%;
  }
  dd {
    font-variant-numeric: tabular-nums;
    overflow-wrap: anywhere;
    text-align: end;
  }
  .commands {
    display: grid;
    margin: 0 -8px -4px;
  }
  button {
    display: flex;
    flex-wrap: wrap;
    align-items: baseline;
    gap: 0 12px;
    padding: 6px 8px;
    border-radius: var(--radius-s);
    overflow-wrap: anywhere;
  }
  code {
    font-weight: 600;
  }
  @media (hover: hover) {
    button:hover {
      background: var(--hover);
    }
  }
</style>
