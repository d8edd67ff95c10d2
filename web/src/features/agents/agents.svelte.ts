import type { Connection } from '../../link/connection.svelte';
import type { AgentRow, AgentUpdate, Schedule } from '../../protocol';

/** A computer's long-lived agents, and their scheduled tasks. */
export class Agents {
  /** Whether the first list has come. */
  loaded = $state(false);
  all = $state.raw<AgentRow[]>([]);
  schedules = $state.raw<Schedule[]>([]);
  /** The computer's, in which schedules are set. */
  timeZone = $state<string>();
  #connection: Connection;

  readonly #byId = $derived(new Map(this.all.map((agent) => [agent.id, agent])));

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.listen((frame) => {
      if (frame.type === 'agents') [this.all, this.loaded] = [frame.agents, true];
      if (frame.type === 'schedules') [this.schedules, this.timeZone] = [frame.schedules, frame.time_zone ?? undefined];
    });
  }

  get(id: string | null | undefined) {
    return this.#byId.get(id ?? '');
  }

  /** One that was deleted goes by its id. */
  nameOf(id: string) {
    return this.get(id)?.name ?? id;
  }

  schedulesOf(id: string) {
    return this.schedules.filter(({ agent }) => agent === id);
  }

  update(agent: string, change: Omit<AgentUpdate, 'agent'>) {
    return this.#connection.call('agent_update', { ...change, agent });
  }
}
