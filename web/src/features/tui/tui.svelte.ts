import { on } from 'svelte/events';
import { te } from '../../i18n/engine';
import { touch } from '../../lib/environment.svelte';
import { causeOf } from '../../lib/format';
import type { Connection } from '../../link/connection.svelte';
import { toast } from '../../ui/toasts.svelte';
import type { Computer } from '../computers/computer.svelte';
import { Shell } from '../terminal/shell.svelte';
import { heldTuis, tuiKey } from './held';

/** A conversation in its engine's terminal interface, which ends with this page's connection. */
export class Tui {
  readonly shell: Shell;
  /** Whether the user asked for its end, which then is no failure. */
  leaving = $state(false);

  #connection: Connection;
  #request: { session: string; force: boolean };
  #key: string;
  #element = Object.assign(document.createElement('div'), { style: 'height: 100%' });
  #stops: (() => void)[] = [];

  constructor(computer: Computer, session: string, force: boolean) {
    this.#connection = computer.connection;
    this.#request = { session, force };
    this.#key = tuiKey(computer, session);
    this.shell = new Shell(computer.connection);
    heldTuis.set(this.#key, this);
  }

  /** Draws it in an element. The first time, that starts the program, at the element's size. */
  show(parent: HTMLElement) {
    parent.append(this.#element);
    if (!this.#stops.length) this.#start();
    if (!touch.current) this.shell.focus();
    return () => this.#element.remove();
  }

  leave() {
    if (this.shell.ended || !this.#connection.online) return this.drop();
    this.leaving = true;
    this.shell.close();
  }

  drop() {
    for (const stop of this.#stops.splice(0)) stop();
    heldTuis.delete(this.#key);
  }

  #start() {
    const { shell } = this;
    this.#stops = [
      shell.show(this.#element, false),
      shell.adopt(
        (size) => this.#connection.call('session_tui', { ...this.#request, ...size }),
        (error) => this.#fail(causeOf(error)),
      ),
      this.#connection.listen(({ type }) => type === 'hello' && !shell.ended && this.#fail(te.terminalLost)),
      on(window, 'beforeunload', (event) => !shell.ended && event.preventDefault()),
    ];
  }

  #fail(cause: string) {
    toast(cause);
    this.drop();
  }
}
