<!-- @component What a cell has put out. With `results`, only its plots, tables and errors. -->
<script lang="ts">
  import { tn } from '../../i18n/notebook';
  import type { Cell } from '../../protocol';
  import Output from '../conversation/Output.svelte';
  import { plainOutput } from '../conversation/tools';
  import { isResult, displayOf } from './display';
  import DisplayView from './DisplayView.svelte';

  const { cell, results = false }: { cell: Cell; results?: boolean } = $props();
  const { language, status, outputs } = $derived(cell);
  const shown = $derived(results ? outputs.filter((output) => isResult(output, language)) : outputs);
</script>

{#each shown as output, index (index)}
  {#if output.output_type === 'stream'}
    <div class={{ stderr: output.name === 'stderr' }}>
      <Output text={plainOutput(output.text)} live={status === 'running'} columns={output.name !== 'stderr'} />
    </div>
  {:else if output.output_type === 'error'}
    <div class={['error', { stopped: status === 'interrupted' }]}>
      <pre class="cause">{plainOutput([output.ename, output.evalue].filter(Boolean).join(': '))}</pre>
      {#if output.traceback.length && !results}
        <details>
          <summary>{tn.traceback}</summary>
          <Output text={plainOutput(output.traceback.join('\n'))} columns />
        </details>
      {/if}
    </div>
  {:else}
    <DisplayView display={displayOf(output.data, output.metadata, language)} />
  {/if}
{/each}

<style>
  .stderr {
    background: var(--warn-soft);
  }
  .error {
    background: var(--danger-soft);
  }
  .cause {
    padding: 8px 12px;
    color: var(--danger);
    overflow-wrap: anywhere;
    white-space: pre-wrap;
  }
  .stopped {
    background: none;
  }
  .stopped .cause {
    color: var(--muted);
  }
  summary {
    margin-top: -6px;
    padding: 4px 12px 8px;
    color: var(--muted);
    font-size: var(--text-xs);
    outline-offset: -2px;
  }
</style>
