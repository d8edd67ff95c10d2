import { flushSync } from 'svelte';
import { on } from 'svelte/events';
import { Offline } from '../../link/errors';
import { attempt } from '../../ui/toasts.svelte';
import type { Conversation } from './conversation.svelte';
import type { Entry } from './entry.svelte';

/** Rows are added a few a frame, so that no frame is long. */
const ROWS_A_STEP = 8;
const ROWS_AT_THE_END = 40;
const MOST_ROWS = 120;
/** Past this many entries, a reader who is at the end gets a fresh snapshot. */
const MOST_ENTRIES = 200;
const NEAR_END_PX = 40;
const LOOKAHEAD_PX = 900;

/**
 * Chooses which entries are in the document, and keeps the view still while that changes.
 * It follows the end of the conversation until the reader scrolls away from it.
 */
export class Scroller {
  following = $state(true);
  /** While following: how many of the last entries are shown. */
  #tail = $state(ROWS_A_STEP);
  /** Otherwise: the first entry that is shown, and how many at most. */
  #window = $state.raw<{ first?: Entry; rows: number }>({ rows: 0 });
  #conversation: Conversation;
  #element?: HTMLElement;
  #lastTop = 0;
  #frame = 0;
  #loading = false;
  #shortened?: Entry;

  readonly #start = $derived.by(() => {
    const index = this.following || !this.#window.first ? -1 : this.#entries.lastIndexOf(this.#window.first);
    return index < 0 ? Math.max(0, this.#entries.length - this.#tail) : index;
  });
  readonly shown = $derived.by(() =>
    this.#entries.slice(this.#start, this.following ? undefined : this.#start + this.#window.rows),
  );
  /** Whether the newest entry is among those shown. */
  readonly complete = $derived.by(() => this.shown.at(-1) === this.#entries.at(-1));

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
    $effect.pre(() => {
      // A snapshot replaces every entry, and with them the reader's place.
      void this.#entries;
      if (!this.following && this.#window.first && !this.#entries.includes(this.#window.first)) this.following = true;
    });
  }

  get #entries() {
    return this.#conversation.transcript.entries;
  }

  /** Takes over a scrolling element whose one child holds the rows. */
  readonly attach = (element: HTMLElement) => {
    this.#element = element;
    const sizes = new ResizeObserver(() => this.#resized());
    for (const box of [element, ...element.children]) sizes.observe(box);
    element.addEventListener('scroll', () => this.#scrolled(element), { passive: true });
    // An edit shrinks the message box for an instant. That pulls the view up, as a reader who leaves the end would.
    const stopEdits = on(document, 'input', () => this.#resized());
    return () => {
      stopEdits();
      sizes.disconnect();
      cancelAnimationFrame(this.#frame);
      this.#element = undefined;
    };
  };

  follow() {
    if (!this.complete) this.#tail = ROWS_A_STEP;
    this.following = true;
    this.#resized();
  }

  /** Stays where it is, as when the reader unfolds something. */
  hold() {
    if (!this.following) return;
    this.#window = { first: this.shown[0], rows: this.shown.length + ROWS_A_STEP };
    this.following = false;
  }

  #resized() {
    const element = this.#element;
    if (element && this.following) {
      element.scrollTop = element.scrollHeight;
      this.#lastTop = element.scrollTop;
    }
    this.#plan();
  }

  #scrolled(element: HTMLElement) {
    const left = element.scrollHeight - element.clientHeight - element.scrollTop;
    if (left > 2 && element.scrollTop < this.#lastTop) this.hold();
    else if (left < NEAR_END_PX && element.scrollTop > this.#lastTop && this.complete) this.#resume();
    this.#lastTop = element.scrollTop;
    this.#plan();
  }

  #resume() {
    this.#tail = Math.max(ROWS_A_STEP, Math.min(this.shown.length, ROWS_AT_THE_END));
    this.following = true;
  }

  #plan() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.#element) this.#adjust(this.#element);
    });
  }

  #adjust(element: HTMLElement) {
    const nearTop = element.scrollTop < LOOKAHEAD_PX;
    const left = element.scrollHeight - element.clientHeight - element.scrollTop;
    if (nearTop && this.#start === 0) void this.#loadEarlier();
    if (this.following) {
      if (nearTop && this.#start > 0) this.#tail += ROWS_A_STEP;
      this.#shortenIfLong();
    } else if (nearTop && this.#start > 0) {
      this.#move(element, Math.max(0, this.#start - ROWS_A_STEP), Math.min(this.shown.length + ROWS_A_STEP, MOST_ROWS));
    } else if (left < LOOKAHEAD_PX && !this.complete) {
      const rows = this.shown.length + ROWS_A_STEP;
      this.#move(element, this.#start + Math.max(0, rows - MOST_ROWS), Math.min(rows, MOST_ROWS));
    } else if (left < 2 && this.complete) {
      this.#resume();
    }
  }

  #shortenIfLong() {
    if (this.#entries.length <= MOST_ENTRIES || this.#shortened === this.#entries[0]) return;
    this.#shortened = this.#entries[0];
    this.#conversation.shorten();
  }

  /** Safari has no scroll anchoring, so this does it for every browser. */
  #move(element: HTMLElement, start: number, rows: number) {
    const top = element.getBoundingClientRect().top;
    const anchor = [...element.querySelectorAll('[data-row]')].find((row) => row.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect().top ?? 0;
    this.#window = { first: this.#entries[start], rows };
    flushSync();
    if (anchor?.isConnected) element.scrollTop += anchor.getBoundingClientRect().top - before;
    this.#lastTop = element.scrollTop;
    this.#plan();
  }

  async #loadEarlier() {
    if (this.#loading || !this.#conversation.transcript.before) return;
    this.#loading = true;
    const count = this.#entries.length;
    await attempt(() =>
      this.#conversation.loadEarlier().catch((error) => error instanceof Offline || Promise.reject(error)),
    );
    this.#loading = false;
    if (this.#entries.length > count) this.#plan();
  }
}
