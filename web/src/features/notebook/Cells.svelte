<!-- @component The cells, which follow their end until the user scrolls away, and the box for the next one. -->
<script lang="ts">
  import { NotebookPen } from 'lucide';
  import { tick } from 'svelte';
  import { route } from '../../app/router.svelte';
  import { tn } from '../../i18n/notebook';
  import { randomId } from '../../lib/bytes';
  import type { Cell } from '../../protocol';
  import Button from '../../ui/Button.svelte';
  import Empty from '../../ui/Empty.svelte';
  import { attempt } from '../../ui/toasts.svelte';
  import { useComputer } from '../computers/computer.svelte';
  import CellEditor from './CellEditor.svelte';
  import CellView from './CellView.svelte';
  import { useNotebook } from './notebook.svelte';
  import { runCell } from './run';

  const NEAR_THE_END_PX = 40;
  const { connection } = useComputer();
  const notebook = useNotebook();
  const sought = $derived(route.params.cell);
  const last = $derived(notebook.cells.at(-1));
  let editor = $state<CellEditor>();
  let view: HTMLElement | undefined;
  /** What stays in view while pictures load and outputs grow. Nothing does once the user has scrolled elsewhere. */
  let anchor: HTMLElement | 'end' | undefined = 'end';
  let placedAt = 0;

  notebook.seek(() => sought);

  function place() {
    if (!view || !anchor) return;
    view.scrollTop = anchor === 'end' ? view.scrollHeight : anchor.offsetTop;
    placedAt = view.scrollTop;
  }

  function hold(next: typeof anchor) {
    anchor = next;
    place();
  }

  function onscroll() {
    if (!view || view.scrollTop === placedAt) return;
    // The browser itself scrolls down when something above the view grows.
    const follows = anchor === 'end' && view.scrollTop > placedAt;
    const isNearTheEnd = view.scrollHeight - view.scrollTop - view.clientHeight < NEAR_THE_END_PX;
    placedAt = view.scrollTop;
    anchor = follows || isNearTheEnd ? 'end' : undefined;
  }

  function observe(element: HTMLElement) {
    view = element;
    const observer = new ResizeObserver(place);
    for (const box of [element, ...element.children]) observer.observe(box);
    return () => observer.disconnect();
  }

  function show(row: HTMLElement) {
    hold(row);
    row.focus({ preventScroll: true });
  }

  async function showEarlier() {
    const first = view?.querySelector<HTMLElement>('[data-cell]');
    if (!(await attempt(() => notebook.loadEarlier()))) return;
    await tick();
    const row = first?.previousElementSibling;
    if (row instanceof HTMLElement) show(row);
  }

  async function runAgain({ language, code }: Cell) {
    const request = { session: notebook.session, language, code, dedupe_key: randomId() };
    if (await attempt(() => runCell(connection, request))) hold('end');
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (it scrolls by keyboard) -->
<div class="scroll" role="group" aria-label={tn.cells} tabindex="0" {onscroll} {@attach observe}>
  <div class="stack measure">
    {#if notebook.before}<Button small kind="quiet" onclick={showEarlier}>{tn.earlierCells}</Button>{/if}
    {#each notebook.cells as cell (cell.cell)}
      {const isSought = $derived(cell.cell === sought)}
      <div data-cell tabindex="-1" aria-current={isSought || undefined} {@attach isSought && show}>
        <CellView {cell} onedit={() => editor?.take(cell)} onrun={() => runAgain(cell)} />
      </div>
    {:else}
      <Empty icon={NotebookPen} title={tn.noCells} text={tn.noCellsText} />
    {/each}
  </div>
</div>
<p class="unseen" role="status">{last?.author === 'user' ? tn.statuses[last.status] : ''}</p>
<CellEditor bind:this={editor} onrun={() => hold('end')} />

<style>
  .scroll {
    border-top: 1px solid var(--line);
  }
  .stack {
    gap: 10px;
    min-height: 100%;
    padding: 6px 12px 14px;
  }
  [aria-current] > :global(article > .card) {
    border-color: var(--accent);
  }
</style>
