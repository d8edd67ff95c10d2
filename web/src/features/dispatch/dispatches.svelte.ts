import type { Connection } from '../../link/connection.svelte';
import type { Dispatch } from '../../protocol';

/** The batches of work that the user has handed over. */
export class Dispatches {
  /** Whether the first list has come. */
  loaded = $state(false);
  /** Newest first. */
  all = $state.raw<Dispatch[]>([]);

  /** Those whose plan waits for the user. */
  readonly awaiting = $derived(this.all.filter(({ status }) => status === 'awaiting'));
  readonly going = $derived(this.all.filter(({ status }) => status === 'planning' || status === 'running'));

  constructor(connection: Connection) {
    connection.listen((frame) => {
      if (frame.type === 'dispatches') [this.all, this.loaded] = [frame.dispatches, true];
      // The reply may come before the list that has it.
      if (frame.type === 'dispatch_started' && !this.get(frame.dispatch.id)) this.all = [frame.dispatch, ...this.all];
    });
  }

  get(id: string) {
    return this.all.find((dispatch) => dispatch.id === id);
  }
}
