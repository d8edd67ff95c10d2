import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { fromBase64, toBase64 } from '../../lib/bytes';
import { causeOf } from '../../lib/format';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';
import type { ServerFrame } from '../../protocol';
import { scrollBySwipe } from './swipe';

/** With more than this waiting to be drawn, the output is skipped and the screen is fetched afresh. */
const MOST_BACKLOG_BYTES = 4_000_000;
const ARROWS = { up: 'A', down: 'B', right: 'C', left: 'D' };

/** An arrow key. */
export type Arrow = keyof typeof ARROWS;

/** One persistent terminal, drawn by xterm.js. */
export class Shell {
  /** Why it is not attached, though the page is connected. */
  ended = $state.raw<{ cause: 'taken' } | { cause: 'exited' | 'refused'; detail: string }>();
  flooded = $state(false);
  /** The key row's Ctrl, which holds for one key. */
  control = $state(false);

  #connection: Connection;
  #term: string;
  #fit = new FitAddon();
  #xterm: Terminal;
  #backlog = 0;

  constructor(connection: Connection, term: string) {
    this.#connection = connection;
    this.#term = term;
    this.#xterm = new Terminal({
      fontFamily: getComputedStyle(document.body).getPropertyValue('--mono'),
      fontSize: 13,
      lineHeight: 1.2,
      scrollback: 5000,
      minimumContrastRatio: 4.5,
      theme: { background: '#141514', foreground: '#ebebe7', cursor: '#72ccae', selectionBackground: '#72ccae55' },
    });
    this.#xterm.loadAddon(this.#fit);
    this.#xterm.onData((text) => this.#type(text));
    this.#xterm.onBinary((text) => connection.tell('term_input', { term, data: btoa(text) }));
    this.#xterm.onResize(({ cols, rows }) => connection.tell('term_resize', { term, cols, rows }));
    // Tab belongs to the shell, so Shift+Escape is the keyboard's way out.
    this.#xterm.attachCustomKeyEventHandler(({ key, shiftKey }) => {
      if (key === 'Escape' && shiftKey) document.querySelector<HTMLElement>('[data-terminal-exit]')?.focus();
      return key !== 'Escape' || !shiftKey;
    });
  }

  /** Draws it in an element, at the element's size. */
  show(element: HTMLElement, focus: boolean): () => void {
    this.#xterm.open(element);
    this.#fit.fit();
    if (focus) this.#xterm.focus();
    const size = new ResizeObserver(() => this.#fit.fit());
    size.observe(element);
    const stopSwipes = scrollBySwipe(this.#xterm, element);
    return () => {
      stopSwipes();
      size.disconnect();
      this.#xterm.dispose();
    };
  }

  /** Takes the terminal, and with it its screen, until the returned function is called. */
  attach(): () => void {
    const term = this.#term;
    const stop = this.#connection.listen((frame) => 'term' in frame && frame.term === term && this.#hear(frame));
    this.#connection.call('term_attach', { term, cols: this.#xterm.cols, rows: this.#xterm.rows }).catch((error) => {
      if (error instanceof Refused) this.ended = { cause: 'refused', detail: causeOf(error) };
    });
    return () => {
      stop();
      this.#connection.tell('term_detach', { term });
    };
  }

  set screenReader(on: boolean) {
    this.#xterm.options.screenReaderMode = on;
  }

  #type(text: string) {
    const controlled = this.control && /^[ @-_a-z]$/.test(text);
    const keys = controlled ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : text;
    this.control = false;
    this.#connection.tell('term_input', { term: this.#term, data: toBase64(new TextEncoder().encode(keys)) });
  }

  /** A key of the key row. As a real one does, it brings the prompt back into view. */
  press(keys: string) {
    this.#xterm.input(keys);
  }

  paste(text: string) {
    this.#xterm.paste(text);
  }

  arrow(direction: Arrow) {
    this.press(`\x1b${this.#xterm.modes.applicationCursorKeysMode ? 'O' : '['}${ARROWS[direction]}`);
  }

  #hear(frame: ServerFrame) {
    if (frame.type === 'term_output') this.#draw(fromBase64(frame.data));
    if (frame.type === 'term_taken') this.ended = { cause: 'taken' };
    if (frame.type === 'term_exit') this.ended = { cause: 'exited', detail: String(frame.code ?? '') };
  }

  #draw(bytes: Uint8Array) {
    this.#backlog += bytes.length;
    if (this.#backlog > MOST_BACKLOG_BYTES) this.flooded = true;
    this.#xterm.write(bytes, () => {
      this.#backlog -= bytes.length;
      if (!this.#backlog) this.flooded = false;
    });
  }
}
