import type { Connection } from '../../link/connection.svelte';
import type { RequirementRow } from '../../protocol';

/** What the user means to get done. */
export class Requirements {
  /** Whether the first list has come. */
  loaded = $state(false);
  /** Newest first. */
  all = $state.raw<RequirementRow[]>([]);

  /** Those with a step to confirm or a proposal to decide. */
  readonly asking = $derived(this.all.filter(({ status, proposal }) => status === 'confirm' || proposal));
  /** Those whose work has ended, well or badly. */
  readonly ended = $derived(this.all.filter(({ status }) => status === 'review' || status === 'failed'));

  constructor(connection: Connection) {
    connection.listen((frame) => {
      if (frame.type === 'requirements') [this.all, this.loaded] = [frame.requirements, true];
    });
  }

  get(id?: string | null) {
    return this.all.find((row) => row.id === id);
  }

  /** The one that a session works on. */
  of(session: string) {
    return this.all.find(({ sessions }) => sessions.includes(session));
  }

  /** Whether a session's step waits to be confirmed. */
  asksIn(session: string) {
    return this.asking.some(({ status, gate }) => status === 'confirm' && gate?.session === session);
  }
}
