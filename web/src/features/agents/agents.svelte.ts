import { tab } from '../../lib/environment.svelte';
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
      // Every change is broadcast, and a reply can be older than the broadcast before it.
      if (frame.type === 'agents' && frame.id === undefined) [this.all, this.loaded] = [frame.agents, true];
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

  /** Has the daemon look at the agents' files whenever the user looks at the calling component: people edit them. */
  refreshWhileShown() {
    $effect(() => {
      if (tab.visible && this.#connection.online) this.#connection.tell('agent_list', {});
    });
  }

  update(agent: string, change: Omit<AgentUpdate, 'agent'>) {
    return this.#connection.call('agent_update', { ...change, agent });
  }
}
