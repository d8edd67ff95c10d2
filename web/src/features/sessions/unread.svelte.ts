import { keep, recall } from '../../lib/storage';
import type { Connection } from '../../link/connection.svelte';
import type { SessionRow } from '../../protocol';

/** Past this many, the oldest count as read. */
const MOST_SESSIONS = 100;

const isAtWork = ({ state }: SessionRow) => state === 'running' || state === 'waiting';

/** The sessions that this browser saw at work, and whose end nobody has looked at. */
export class Unread {
  #sessions = $state.raw<string[]>([]);
  #key: string;

  constructor(connection: Connection, key: string) {
    this.#key = key;
    this.#sessions = recall<string[]>(key) ?? [];
    connection.listen((frame) => {
      if (frame.type === 'session_updated') this.#see(frame.row);
      if (frame.type === 'sessions') frame.sessions.forEach((row) => this.#see(row));
    });
  }

  has(row: SessionRow) {
    return !isAtWork(row) && this.#sessions.includes(row.session);
  }

  clear(session: string) {
    this.#set(this.#sessions.filter((other) => other !== session));
  }

  #see(row: SessionRow) {
    if (isAtWork(row) && !this.#sessions.includes(row.session)) this.#set([...this.#sessions, row.session]);
    else if (row.watchers && this.has(row)) this.clear(row.session);
  }

  #set(sessions: string[]) {
    this.#sessions = sessions.slice(-MOST_SESSIONS);
    keep(this.#key, this.#sessions);
  }
}
