import { flushSync, untrack } from 'svelte';
import { on } from 'svelte/events';
import { Offline } from '../../link/errors';
import { attempt } from '../../ui/toasts.svelte';
import { takeFrame } from '../markdown/frames';
import type { Conversation } from './conversation.svelte';
import type { Entry } from './entry.svelte';

/** Rows are added a few a frame, so that no frame is long. */
const ROWS_A_STEP = 2;
/** When more than this many come at once, drawing starts afresh from the end. */
const ROWS_AT_ONCE = 6;
/** However tall they are, this many stay for the browser's search and for screen readers. */
const ROWS_KEPT = 12;
const MOST_ROWS = 120;
/** Past this many entries, a reader who is at the end gets a fresh snapshot. */
const MOST_ENTRIES = 200;
const NEAR_END_PX = 40;
const LOOKAHEAD_PX = 900;

/** A message that a search led to, and what marks the words in its row. */
export interface Found {
  entry: Entry;
  mark(row: Element): () => void;
}

/**
 * Chooses which entries are in the document, and keeps the view still while that changes.
 * It follows the end of the conversation until the reader scrolls away from it.
 */
export class Scroller {
  following = $state(true);
  #first = $state.raw<Entry>();
  /** How many entries are shown at most, while not following. */
  #rows = $state(0);
  #conversation: Conversation;
  #element?: HTMLElement;
  /** The row at the top of the view, and where in the content it was. Safari has no scroll anchoring of its own. */
  #anchor?: { row: Element; offset: number };
  #lastTop = 0;
  #frame = 0;
  #loading = false;
  #newest?: Entry;
  #shortened?: Entry;

  readonly #start = $derived.by(() => (this.#first ? Math.max(0, this.#entries.lastIndexOf(this.#first)) : 0));
  readonly shown = $derived.by(() =>
    this.#entries.slice(this.#start, this.following ? undefined : this.#start + this.#rows),
  );
  /** Whether the newest entry is among those shown. */
  readonly complete = $derived.by(() => this.shown.at(-1) === this.#entries.at(-1));

  constructor(conversation: Conversation, startAt?: Entry) {
    this.#conversation = conversation;
    if (startAt) [this.#first, this.#rows, this.following] = [startAt, ROWS_KEPT, false];
    $effect.pre(() => {
      const entries = this.#entries;
      untrack(() => this.#takeIn(entries));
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
    if (!this.complete) this.#startAtTheEnd();
    this.following = true;
    this.#resized();
  }

  /** Stays where it is, as when the reader unfolds something. */
  hold() {
    if (!this.following) return;
    this.#rows = this.shown.length + ROWS_AT_ONCE;
    this.following = false;
  }

  /** A snapshot can take the reader's place away, and a replay can bring more rows than one frame should draw. */
  #takeIn(entries: Entry[]) {
    const added = entries.length - 1 - entries.findLastIndex((entry) => entry === this.#newest);
    const isLost = !entries.some((entry) => entry === this.#first);
    this.#newest = entries.at(-1);
    if (isLost || (this.following && added > ROWS_AT_ONCE)) this.#startAtTheEnd();
  }

  #startAtTheEnd() {
    this.#first = this.#entries.at(-ROWS_A_STEP) ?? this.#entries[0];
    this.following = true;
  }

  #resized() {
    if (this.#element) this.#steady(this.#element);
    this.#plan();
  }

  /** Makes up for whatever has grown, shrunk, come or gone since the last time. */
  #steady(element: HTMLElement) {
    const top = element.getBoundingClientRect().top;
    const offsetOf = (row: Element) => row.getBoundingClientRect().top - top + element.scrollTop;
    const shift = this.#anchor?.row.isConnected ? offsetOf(this.#anchor.row) - this.#anchor.offset : 0;
    const wanted = element.scrollTop + shift;
    if (this.following) element.scrollTop = element.scrollHeight;
    else if (Math.abs(shift) >= 1) element.scrollTop = wanted;
    // Scrolling goes by whole pixels, and the fractions would add up.
    const owed = Math.abs(wanted - element.scrollTop) < 1 ? wanted - element.scrollTop : 0;
    const row = rowsOf(element).find((row) => row.getBoundingClientRect().bottom > top);
    this.#anchor = row && { row, offset: offsetOf(row) - owed };
    this.#lastTop = element.scrollTop;
  }

  #scrolled(element: HTMLElement) {
    const left = leftBelow(element);
    if (left > 2 && element.scrollTop < this.#lastTop) this.hold();
    else if (left < NEAR_END_PX && element.scrollTop > this.#lastTop && this.complete) this.following = true;
    this.#lastTop = element.scrollTop;
    this.#plan();
  }

  #plan() {
    this.#frame ||= requestAnimationFrame((time) => {
      this.#frame = 0;
      if (!takeFrame(time)) this.#plan();
      else if (this.#element) this.#adjust(this.#element);
    });
  }

  #adjust(element: HTMLElement) {
    if (!this.following) this.#steady(element);
    const [nearTop, left, rows] = [
      element.scrollTop < LOOKAHEAD_PX,
      leftBelow(element),
      this.shown.length + ROWS_A_STEP,
    ];
    if (nearTop && this.#start === 0) void this.#loadEarlier();
    if (nearTop && this.#start > 0) {
      this.#move(Math.max(0, this.#start - ROWS_A_STEP), rows);
    } else if (this.following) {
      this.#letGo(element);
    } else if (left < LOOKAHEAD_PX && !this.complete) {
      this.#move(this.#start + Math.max(0, rows - MOST_ROWS), rows);
    } else if (left < 2 && this.complete) {
      this.following = true;
    }
  }

  /** Drops the rows that are far above the end and, now and then, the entries. */
  #letGo(element: HTMLElement) {
    const edge = element.getBoundingClientRect().top - 2 * LOOKAHEAD_PX;
    const older = rowsOf(element).slice(0, -ROWS_KEPT);
    const far = older.filter((row) => row.getBoundingClientRect().bottom < edge).length;
    if (far) this.#move(this.#start + far, 0);
    if (this.#entries.length <= MOST_ENTRIES || this.#shortened === this.#entries[0]) return;
    this.#shortened = this.#entries[0];
    this.#conversation.shorten();
  }

  #move(start: number, rows: number) {
    this.#first = this.#entries[start];
    this.#rows = Math.min(rows, MOST_ROWS);
    flushSync();
    this.#resized();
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

const rowsOf = (element: HTMLElement) => [...element.querySelectorAll('[data-row]')];
const leftBelow = (element: HTMLElement) => element.scrollHeight - element.clientHeight - element.scrollTop;
