import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { fromBase64, toBase64 } from '../../lib/bytes';
import { causeOf } from '../../lib/format';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';
import type { ServerFrame, TermOpened } from '../../protocol';
import { scrollBySwipe } from './swipe';

/** With more than this waiting to be drawn, the output is skipped and the screen is fetched afresh. */
const MOST_BACKLOG_BYTES = 4_000_000;
const ARROWS = { up: 'A', down: 'B', right: 'C', left: 'D' };

/** An arrow key. */
export type Arrow = keyof typeof ARROWS;

/** One terminal, drawn by xterm.js. */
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
  #closed = false;

  /** Without `term`, it is to `adopt` one. */
  constructor(connection: Connection, term = '') {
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
    this.#xterm.onBinary((text) => this.#send(btoa(text)));
    this.#xterm.onResize(
      ({ cols, rows }) => this.#term && connection.tell('term_resize', { term: this.#term, cols, rows }),
    );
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
    const size = new ResizeObserver(() => element.isConnected && this.#fit.fit());
    size.observe(element);
    const stopSwipes = scrollBySwipe(this.#xterm, element);
    return () => {
      stopSwipes();
      size.disconnect();
      this.#xterm.dispose();
    };
  }

  /** Takes a persistent terminal, and with it its screen, until the returned function is called. */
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

  /** Shows the terminal that `open` starts at this size, until the returned function is called. */
  adopt(open: (size: { cols: number; rows: number }) => Promise<TermOpened>, onfailed: (error: unknown) => void) {
    // A relay can hand over the reply and the first output at once, before the reply's promise has said whose it is.
    const early: ServerFrame[] = [];
    const hear = (frame: ServerFrame) => {
      if (!('term' in frame)) return;
      if (!this.#term) early.push(frame);
      else if (frame.term === this.#term) this.#hear(frame);
    };
    const stop = this.#connection.listen(hear);
    open({ cols: this.#xterm.cols, rows: this.#xterm.rows }).then(({ term }) => {
      this.#term = term;
      early.splice(0).forEach(hear);
      if (this.#closed) this.close();
      else this.#connection.tell('term_resize', { term, cols: this.#xterm.cols, rows: this.#xterm.rows });
    }, onfailed);
    return stop;
  }

  /** Ends its program, also one that is only starting. */
  close() {
    this.#closed = true;
    if (this.#term) this.#connection.tell('term_close', { term: this.#term });
  }

  focus() {
    this.#xterm.focus();
  }

  set screenReader(on: boolean) {
    this.#xterm.options.screenReaderMode = on;
  }

  #type(text: string) {
    const controlled = this.control && /^[ @-_a-z]$/.test(text);
    const keys = controlled ? String.fromCharCode(text.charCodeAt(0) & 0x1f) : text;
    this.control = false;
    this.#send(toBase64(new TextEncoder().encode(keys)));
  }

  #send(data: string) {
    this.#connection.tell('term_input', { term: this.#term, data });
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
