import { untrack } from 'svelte';
import { causeOf } from '../../lib/format';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';
import type { Cell, KernelStatus, Language, Notebook as Page, Recovery, ServerFrame } from '../../protocol';
import { useComputer } from '../computers/computer.svelte';
import { useConversation, type Conversation } from '../conversation/conversation.svelte';
import { isOpen, withOutput } from './cell';

const PAGE_CELLS = 20;
/** Frames are gathered this long, so that a flood of output is drawn some 25 times a second and no more. */
const GATHER_MS = 40;

/** A session's newest cells and its kernels. It is read again whenever the session is watched anew. */
export class Notebook {
  readonly session: string;
  cells = $state.raw<Cell[]>([]);
  /** The cursor of the cells before these. */
  before = $state<string | null>(null);
  kernels = $state.raw<KernelStatus[]>([]);
  recovery = $state.raw<Recovery>();
  /** Whether this page has asked for a recovery that has not ended. */
  recovering = $state(false);
  loaded = $state(false);
  error = $state<string>();

  #connection: Connection;
  /** Tells the replies to `refresh` from pages of earlier cells. */
  #newest = new WeakSet<object>();
  #gathered: ServerFrame[] = [];
  #earlier?: Promise<void>;

  constructor(connection: Connection, conversation: Conversation) {
    this.#connection = connection;
    this.session = conversation.id;
    conversation.listen((frame) => {
      if (frame.type === 'watching') return frame.watching && this.refresh();
      if (!/^(cell_|kernel_|notebook)/.test(frame.type)) return;
      if (this.#gathered.push(frame) === 1) setTimeout(() => this.#flush(), GATHER_MS);
    });
    this.refresh();
  }

  get(id?: string) {
    return this.cells.findLast(({ cell }) => cell === id);
  }

  kernel(wanted: Language) {
    return this.kernels.find(({ language }) => language === wanted);
  }

  /** The reply is taken in among the events, since it has those before it and none of those after. */
  refresh() {
    this.#connection.call('notebook_get', { session: this.session, limit: PAGE_CELLS }).then(
      (page) => this.#newest.add(page),
      (error) => error instanceof Refused && (this.error = causeOf(error)),
    );
  }

  loadEarlier() {
    return (this.#earlier ??= this.#readEarlier().finally(() => (this.#earlier = undefined)));
  }

  /** Reads backwards until it has a cell, while the calling component is shown. */
  seek(wanted: () => string | undefined) {
    $effect(() => {
      const id = wanted();
      if (!id || this.get(id) || !this.before || !this.#connection.online) return;
      untrack(() => this.loadEarlier()).catch(console.warn);
    });
  }

  interrupt({ cell }: Cell) {
    return this.#connection.call('cell_interrupt', { session: this.session, cell });
  }

  restart(language: Language) {
    return this.#connection.call('kernel_restart', { session: this.session, language });
  }

  async recover(language: Language) {
    this.recovering = true;
    await this.#connection.call('notebook_recover', { session: this.session, language }).catch((error) => {
      this.recovering = false;
      throw error;
    });
  }

  async #readEarlier() {
    const { before, session } = this;
    if (!before) return;
    const page = await this.#connection.call('notebook_get', { session, before, limit: PAGE_CELLS });
    if (this.before === before) [this.cells, this.before] = [[...page.cells, ...this.cells], page.before];
  }

  #flush() {
    for (const frame of this.#gathered.splice(0)) this.#apply(frame);
  }

  #apply(frame: ServerFrame) {
    switch (frame.type) {
      case 'notebook':
        return this.#newest.has(frame) && this.#takeNewest(frame);
      case 'cell_queued':
        return this.get(frame.cell) ?? (this.cells = [...this.cells, frame]);
      case 'cell_started':
        return this.#change(frame.cell, () => ({ status: 'running' }));
      case 'cell_output':
        return this.#change(frame.cell, ({ outputs }) => ({ outputs: withOutput(outputs, frame.output) }));
      case 'cell_outputs':
        return this.#change(frame.cell, () => ({ outputs: frame.outputs }));
      case 'cell_finished': {
        const { status, execution_count, duration_ms, artifacts } = frame;
        return this.#change(frame.cell, () => ({ status, execution_count, duration_ms, artifacts }));
      }
      case 'kernel_status':
        return (this.kernels = this.kernels.map((kernel) => (kernel.language === frame.language ? frame : kernel)));
      case 'notebook_recovered':
        return Object.assign(this, { recovery: frame, recovering: false });
    }
  }

  #change(id: string, change: (cell: Cell) => Partial<Cell>) {
    this.cells = this.cells.map((cell) => (cell.cell === id ? { ...cell, ...change(cell) } : cell));
  }

  /** Earlier cells stay if they join up with the page, and can't have gone on meanwhile. */
  #takeNewest({ cells, before, kernels, recovery }: Page) {
    const joint = this.cells.findIndex(({ cell }) => cell === cells[0]?.cell);
    const earlier = this.cells.slice(0, Math.max(joint, 0));
    const joins = this.loaded && earlier.length > 0 && !earlier.some(isOpen);
    Object.assign(this, joins ? { cells: [...earlier, ...cells] } : { cells, before });
    Object.assign(this, {
      kernels,
      recovery: recovery ?? undefined,
      recovering: false,
      loaded: true,
      error: undefined,
    });
  }
}

const notebooks = new WeakMap<Conversation, Notebook>();

/** The notebook of the conversation on screen. It is first read when something asks for it. */
export function useNotebook(): Notebook {
  const [{ connection }, conversation] = [useComputer(), useConversation()];
  const notebook = notebooks.get(conversation) ?? untrack(() => new Notebook(connection, conversation));
  notebooks.set(conversation, notebook);
  return notebook;
}
