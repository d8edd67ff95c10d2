import { createContext, untrack } from 'svelte';
import { t } from '../../i18n/index.svelte';
import { tab } from '../../lib/environment.svelte';
import { causeOf } from '../../lib/format';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';
import type { ApprovalRequest, Event, ServerFrame, SessionEvent, Watching } from '../../protocol';
import { Artifacts } from '../artifacts/artifacts.svelte';
import type { Entry } from './entry.svelte';
import { Facts } from './facts.svelte';
import { Transcript } from './transcript.svelte';

const TAIL_ITEMS = 30;
const PAGE_ITEMS = 40;
/** Deltas are gathered this long, so that a fast stream is drawn some 25 times a second and no more. */
const GATHER_MS = 40;
const KEPT_CONVERSATIONS = 6;
/** No more of one item is fetched: a tool can write 64 MiB. */
const LONGEST_TEXT = 2_000_000;

/** One session, kept in step with the daemon by snapshot, replay and live events. */
export class Conversation {
  readonly id: string;
  readonly transcript = new Transcript();
  readonly facts = new Facts();
  readonly artifacts: Artifacts;
  loaded = $state(false);
  missing = $state(false);
  error = $state<string>();

  #connection: Connection;
  /** The last event that was taken in. */
  #cursor?: { epoch: string; after: number };
  #snapshot?: { watching: Watching; events: Event[] };
  #listeners: ((frame: ServerFrame) => void)[] = [];
  #gathered: Event[] = [];
  #timer?: ReturnType<typeof setTimeout>;

  constructor(connection: Connection, id: string) {
    this.#connection = connection;
    this.id = id;
    this.artifacts = new Artifacts(connection);
    this.listen((frame) => this.artifacts.hear(frame));
  }

  /** Hears the session's frames as they come, replies too, whenever it is watched. */
  listen(listener: (frame: ServerFrame) => void) {
    this.#listeners.push(listener);
  }

  /** Attends the session while the calling component is on a connected page that somebody can see. */
  watchWhileShown() {
    const attending = $derived(this.#connection.online && tab.visible);
    $effect(() => (attending ? untrack(() => this.#watch()) : undefined));
  }

  /** From where it was left, until the returned function is called. */
  #watch(): () => void {
    const stop = this.#connection.listen(
      (frame) => 'session' in frame && frame.session === this.id && this.#hear(frame),
    );
    this.#ask(this.#cursor);
    return () => {
      stop();
      this.#snapshot = undefined;
      this.#connection.tell('unwatch', { session: this.id });
    };
  }

  /** Lets go of all but the newest entries. Only a snapshot can name the cursor of what comes before them. */
  shorten() {
    this.#ask();
  }

  async loadEarlier(limit = PAGE_ITEMS) {
    const { before } = this.transcript;
    if (!before) return;
    const page = await this.#connection.call('transcript_page', { session: this.id, before, limit });
    if (this.transcript.before === before) this.transcript.prepend(page.items, page.before);
  }

  /** The whole text behind an output id, and whether it ends early. */
  async readOutput(output_id: string) {
    let text = '';
    let offset: number | null = 0;
    while (offset !== null && text.length < LONGEST_TEXT) {
      const part: { text: string; next_offset: number | null } = await this.#connection.call('output_read', {
        session: this.id,
        output_id,
        offset,
      });
      text += part.text;
      offset = part.next_offset;
    }
    return { text, truncated: offset !== null };
  }

  /** Completes a message that was cut, and keeps what has streamed in since. */
  async loadWhole(entry: Entry) {
    const { rest } = entry;
    if (!rest) return;
    const { text } = await this.readOutput(rest.outputId);
    if (entry.rest === rest) entry.setText(text + entry.text.slice(rest.replaces));
  }

  #ask(cursor?: { epoch: string; after: number }) {
    this.#connection.call('watch', { session: this.id, tail: TAIL_ITEMS, ...cursor }).then(
      ({ state }) => (this.missing = state == null),
      (error) => error instanceof Refused && (this.error = causeOf(error)),
    );
  }

  #hear(frame: ServerFrame) {
    for (const listener of this.#listeners) listener(frame);
    if (frame.type === 'watching') {
      if (frame.watching) this.#snapshot = { watching: frame, events: [] };
    } else if (frame.type === 'replay_begin') {
      this.#snapshot = undefined;
    } else if (frame.type === 'session_removed') {
      // It may only have been hidden.
      this.#ask(this.#cursor);
    } else if (frame.type === 'session_closed') {
      this.#flush();
      Object.assign(this.facts, { running: false, phase: undefined });
    } else if ('seq' in frame && frame.seq !== undefined) {
      this.#hearEvent(frame, frame.seq);
    } else if (this.#snapshot && !('id' in frame && typeof frame.id === 'number')) {
      this.#snapshot.events.push(frame as SessionEvent);
      if (frame.type === 'attended') this.#applySnapshot(this.#snapshot);
    }
  }

  /** An event out of order is from an earlier watch; the replay that is on its way has it again. */
  #hearEvent(event: Event, seq: number) {
    if (!this.#cursor || seq !== this.#cursor.after + 1) return;
    this.#cursor.after = seq;
    this.#gathered.push(event);
    this.#timer ??= setTimeout(() => this.#flush(), event.type.endsWith('_delta') ? GATHER_MS : 0);
  }

  #flush() {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const event of this.#gathered.splice(0)) this.#apply(event, this.facts.running);
  }

  #apply(event: Event, midTurn: boolean) {
    if (event.type === 'transcript') this.transcript.reset(event.items, event.before, midTurn);
    if (event.type === 'approval_resolved' && event.outcome === 'expired') {
      this.#noteExpired(this.facts.approvals.filter(({ call_id }) => call_id === event.call_id));
    }
    this.transcript.apply(event);
    this.facts.apply(event);
  }

  #noteExpired(requests: ApprovalRequest[]) {
    for (const { name, summary } of requests)
      this.transcript.note('info', t.expired(summary.split('\n', 1)[0] || name));
  }

  /** All at once, so that a connection that dies half way leaves the old view and its cursor whole. */
  #applySnapshot({ watching, events }: { watching: Watching; events: Event[] }) {
    const running = Boolean(watching.execution_id);
    this.#flush();
    // No card outlives its daemon.
    const expired = this.#cursor?.epoch === watching.epoch ? [] : this.facts.approvals;
    this.facts.reset(running);
    for (const event of events) this.#apply(event, running);
    this.#noteExpired(expired);
    if (watching.state === 'interrupted') this.transcript.noteStop();
    if (watching.failure) this.transcript.note('error', watching.failure);
    this.#cursor = { epoch: watching.epoch, after: watching.seq };
    this.#snapshot = this.error = undefined;
    this.loaded = true;
  }
}

/** The conversations that were opened last, so that going back to one is instant. */
export class Conversations {
  #recent: Conversation[] = [];
  #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  open(session: string): Conversation {
    const opened =
      this.#recent.find(({ id }) => id === session) ?? untrack(() => new Conversation(this.#connection, session));
    this.#recent = [opened, ...this.#recent.filter((other) => other !== opened)].slice(0, KEPT_CONVERSATIONS);
    return opened;
  }
}

/** The conversation on screen. */
export const [useConversation, provideConversation] = createContext<Conversation>();
