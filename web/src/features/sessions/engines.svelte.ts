import type { Connection } from '../../link/connection.svelte';
import type { EngineInfo } from '../../protocol';

const NAMES: Partial<Record<string, string>> = { jucode: 'JuCode', claude: 'Claude Code', codex: 'Codex', acp: 'ACP' };

/** An engine's name for people. */
export const engineName = (engine: string) => NAMES[engine] ?? engine;

/** The engines and models that a computer has. */
export class Engines {
  #all = $state.raw<EngineInfo[]>([]);
  #connection: Connection;

  /** An ACP agent needs a command line, which the page does not ask for. */
  readonly startable = $derived(this.#all.filter(({ engine }) => engine !== 'acp'));

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.listen((frame) => {
      if (frame.type === 'hello') this.refresh();
      if (frame.type === 'engines') this.#all = frame.engines;
    });
  }

  get(name: string | undefined) {
    return this.#all.find(({ engine }) => engine === name);
  }

  refresh() {
    this.#connection.tell('engine_list', {});
  }
}
