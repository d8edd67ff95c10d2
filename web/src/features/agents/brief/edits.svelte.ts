import { SvelteMap } from 'svelte/reactivity';
import { keep, keysUnder, recall } from '../../../lib/storage';

/** A text that is not saved, and the one that it began from. */
export interface Edit {
  text: string;
  base: string;
}

/** The unsaved edits of one agent's files. Each has its own storage entry, so tabs can't overwrite one another's. */
export class Edits {
  #byFile = new SvelteMap<string, Edit | undefined>();
  #prefix: string;

  constructor(prefix: string) {
    this.#prefix = prefix;
    for (const key of keysUnder(prefix)) this.#byFile.set(key.slice(prefix.length), recall(key));
  }

  get files() {
    return [...this.#byFile.keys()].filter((file) => this.get(file));
  }

  get(file: string) {
    return this.#byFile.get(file);
  }

  set(file: string, edit: Edit | undefined) {
    this.#byFile.set(file, edit);
    keep(this.#prefix + file, edit);
  }
}
