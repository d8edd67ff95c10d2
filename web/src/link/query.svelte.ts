import { causeOf } from '../lib/format';
import type { Connection } from './connection.svelte';
import { Offline } from './errors';

/** An answer that a component shows. It is asked again when what `ask` reads changes, and after a reconnect. */
export class Query<T> {
  value = $state.raw<T>();
  error = $state<string>();
  #round = $state(0);

  constructor(connection: Connection, ask: () => Promise<T>) {
    $effect(() => {
      void this.#round;
      if (!connection.online) return;
      let wanted = true;
      ask().then(
        (value) => wanted && this.#show(value, undefined),
        (error) => wanted && !(error instanceof Offline) && this.#show(undefined, causeOf(error)),
      );
      return () => (wanted = false);
    });
  }

  /** Asks again, and shows the old answer meanwhile. */
  refresh() {
    this.#round++;
  }

  #show(value: T | undefined, error: string | undefined) {
    this.value = value;
    this.error = error;
  }
}
