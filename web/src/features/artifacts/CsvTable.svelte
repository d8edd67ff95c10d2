<script lang="ts">
  import { t } from '../../i18n/index.svelte';
  import { tn } from '../../i18n/notebook';
  import '../notebook/table.css';
  import { readCsv } from './csv';

  const MOST_ROWS = 200;
  const MOST_COLUMNS = 100;
  const { text, marked, onpick }: { text: string; marked: number[]; onpick(line: number): void } = $props();
  const [head, ...rows] = $derived(readCsv(text, MOST_ROWS + 2));
  const wide = $derived((head?.fields.length ?? 0) > MOST_COLUMNS);
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
<div class="card data" tabindex="0">
  <table>
    <thead>
      <tr>
        <td></td>
        {#each head?.fields.slice(0, MOST_COLUMNS) as name, index (index)}<th>{name}</th>{/each}
      </tr>
    </thead>
    <tbody>
      {#each rows.slice(0, MOST_ROWS) as { line, fields } (line)}
        <!-- By keyboard, a line is typed into the comment's form. -->
        <tr class={{ marked: marked.includes(line) }} onclick={() => onpick(line)}>
          <th>{line}</th>
          {#each fields.slice(0, MOST_COLUMNS) as field, index (index)}<td>{field}</td>{/each}
        </tr>
      {/each}
    </tbody>
  </table>
</div>
{#if rows.length > MOST_ROWS || wide}
  <p class="note aside">{wide ? t.truncated : tn.firstRows(MOST_ROWS)}</p>
{/if}

<style>
  .card {
    max-height: calc(var(--view-height) * 0.5);
    overflow: auto;
  }
  table {
    min-width: 100%;
  }
  tbody th {
    width: 1%;
  }
  tbody tr.marked {
    background: var(--warn-soft);
  }
</style>
