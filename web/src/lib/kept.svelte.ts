import { keep, recall } from './storage';

/** Something that is being written, and outlasts a reload. Undefined erases it. */
export class Kept<T> {
  #value = $state.raw<T>();
  #key: string;

  constructor(key: string) {
    this.#key = key;
    this.#value = recall<T>(key);
  }

  get value() {
    return this.#value;
  }

  set value(value: T | undefined) {
    this.#value = value;
    keep(this.#key, value);
  }
}
