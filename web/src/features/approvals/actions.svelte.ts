import type { Connection } from '../../link/connection.svelte';
import type { Action, Decision } from '../../protocol';

/** The tool calls that were put off while nobody watched. */
export class Actions {
  open = $state.raw<Action[]>([]);
  #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.listen((frame) => frame.type === 'actions' && (this.open = frame.actions));
  }

  of(session: string) {
    return this.open.filter(({ session_id }) => session_id === session);
  }

  decide({ id, session_id }: Action, decision: Decision) {
    return this.#connection.call('decide_action', { session: session_id, action: id, decision });
  }

  /** Puts one aside without telling the model. */
  dismiss({ id }: Action) {
    return this.#connection.call('item_close', { kind: 'action', item: id });
  }

  reopen({ id }: Action) {
    return this.#connection.call('item_reopen', { kind: 'action', item: id });
  }
}
