import { SvelteMap } from 'svelte/reactivity';
import type { Connection } from '../../link/connection.svelte';
import type { ServerFrame, SessionRow } from '../../protocol';

const PAGE_ROWS = 200;

/** Until it has a title of its own, a scheduled task's session is named after a line that is always in Chinese. */
const named = (row: SessionRow) => ({ ...row, title: row.title?.replace(/^定时任务「(.+)」：$/, '$1') ?? null });

/** A computer's sessions: the newest at once, and older ones when they are asked for. */
export class Sessions {
  /** Whether the first list has come. */
  loaded = $state(false);
  #rows = new SvelteMap<string, SessionRow>();
  #cursor = $state<string | null>();
  #connection: Connection;

  /** Latest activity first. */
  readonly all = $derived([...this.#rows.values()].sort((a, b) => b.updated_at - a.updated_at));
  /** Those that are not archived. A dispatcher's is shown as its dispatch. */
  readonly current = $derived(this.all.filter(({ archived, agent }) => !archived && agent !== 'dispatch'));

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.listen((frame) => this.#hear(frame));
  }

  get hasMore() {
    return Boolean(this.#cursor);
  }

  get(session: string) {
    return this.#rows.get(session);
  }

  /** Fetches older sessions, a page at a time, for as long as the calling component wants them. */
  loadWhile(isWanted: () => boolean) {
    const wanted = $derived(isWanted() && this.#connection.online);
    $effect(() => {
      if (wanted && this.#cursor) this.#connection.tell('session_list', { limit: PAGE_ROWS, cursor: this.#cursor });
    });
  }

  #hear(frame: ServerFrame) {
    if (frame.type === 'session_updated') this.#rows.set(frame.row.session, named(frame.row));
    if (frame.type === 'session_removed') this.#rows.delete(frame.session);
    if (frame.type !== 'sessions') return;
    if (frame.id === undefined) this.#rows.clear();
    for (const row of frame.sessions) this.#rows.set(row.session, named(row));
    this.#cursor = frame.next_cursor;
    this.loaded = true;
  }
}
