import { untrack } from 'svelte';
import type { DaemonFrame, Hello, Ops, ServerFrame } from '../protocol';
import { Offline, Refused } from './errors';
import type { Channel, Transport, Trouble } from './transport';

const PROTOCOL = 2;
/** The first attempt gets this long, and later ones up to three times as long, for links that are only slow. */
const DIAL_DEADLINE_MS = 5000;
const QUIET_BEFORE_PING_MS = 10_000;
const PONG_DEADLINE_MS = 10_000;
/** A socket shows nothing of a frame until all of it is there, and a pong waits behind it. */
const BULKY_DEADLINE_MS = 180_000;
/** The ops whose one reply can be megabytes long. */
const BULKY: (keyof Ops)[] = ['fs_image', 'fs_read', 'git_diff', 'notebook_get', 'notebook_export', 'artifact_read'];
const PROBE_DEADLINE_MS = 3000;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 8000;

/** `connecting` is only the first attempt; the last two are final. */
type Status = 'connecting' | 'online' | 'offline' | 'revoked' | 'incompatible';

type Call = { bulky: boolean; resolve(reply: never): void; reject(error: Error): void };

/** Keeps exactly one channel to a daemon alive, and matches replies to ops. */
export class Connection {
  status = $state<Status>('connecting');
  hello = $state.raw<Hello>();
  /** Why it is offline, if that is known. */
  trouble = $state<Trouble>();

  #transport: Transport;
  #channel?: Channel;
  #calls = new Map<number, Call>();
  #listeners = new Set<(frame: ServerFrame) => void>();
  #lastId = 0;
  #failures = 0;
  /** The one thing that happens next if no frame comes: a ping, giving up, or another attempt. */
  #timer?: ReturnType<typeof setTimeout>;

  constructor(transport: Transport) {
    this.#transport = transport;
    this.#dial();
  }

  get online() {
    return this.status === 'online';
  }

  /** Sends an op. It fails with `Offline` or `Refused`. */
  call<N extends keyof Ops>(op: N, request: Ops[N]['request']): Promise<Ops[N]['reply']> {
    if (!untrack(() => this.online)) return Promise.reject(new Offline());
    const bulky = BULKY.includes(op);
    // Only a link that shows itself alive after this point gets the longer deadline.
    if (bulky) this.tell('ping', {});
    const id = ++this.#lastId;
    this.#channel?.send(JSON.stringify({ ...request, op, id }));
    return new Promise((resolve, reject) => this.#calls.set(id, { bulky, resolve, reject }));
  }

  /** Sends an op that is safe to repeat, on each new connection until it is answered. */
  async insist<N extends keyof Ops>(op: N, request: Ops[N]['request']): Promise<Ops[N]['reply']> {
    for (;;) {
      try {
        return await this.call(op, request);
      } catch (error) {
        if (!(error instanceof Offline)) throw error;
        await this.whenOnline();
      }
    }
  }

  /** Sends an op whose failure changes nothing, because the next connection starts afresh. */
  tell<N extends keyof Ops>(op: N, request: Ops[N]['request']) {
    this.call(op, request).catch(() => undefined);
  }

  /** Hears every frame in order, replies too, until the returned function is called. */
  listen(listener: (frame: ServerFrame) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Resolves once there is a connection. */
  whenOnline(): Promise<void> {
    if (this.online) return Promise.resolve();
    return new Promise((resolve) => {
      const stop = this.listen(() => {
        stop();
        resolve();
      });
    });
  }

  /** Checks the link now: after a sleep or a change of network, a socket can look open and be dead. */
  probe() {
    if (this.online) return this.#ping(PROBE_DEADLINE_MS);
    if (this.status !== 'offline') return;
    this.#failures = 0;
    this.#dial();
  }

  /** Ends the connection for good. */
  stop(status: 'revoked' | 'incompatible' = 'revoked') {
    this.#hangUp();
    this.status = status;
  }

  #dial() {
    this.#hangUp();
    this.#after(DIAL_DEADLINE_MS * Math.min(1 + this.#failures / 2, 3), () => this.#lost());
    try {
      this.#channel = this.#transport.open({
        frame: (text) => this.#receive(JSON.parse(text) as ServerFrame),
        progress: () => this.#heard(),
        closed: (cause, trouble) => (cause === 'revoked' ? this.stop() : this.#lost(trouble)),
      });
    } catch {
      this.#lost();
    }
  }

  #lost(trouble?: Trouble) {
    if (!this.online) void this.#transport.isRevoked().then((revoked) => revoked && this.stop());
    this.#hangUp();
    this.status = 'offline';
    this.trouble = trouble;
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** this.#failures++, LONGEST_PAUSE_MS);
    this.#after(Math.max(pause * (1 - Math.random() / 4), this.#transport.leastPause?.() ?? 0), () => this.#dial());
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#channel?.close();
    this.#channel = undefined;
    for (const call of this.#calls.values()) call.reject(new Offline());
    this.#calls.clear();
  }

  #ping(deadline: number) {
    this.tell('ping', {});
    this.#after(deadline, () => this.#lost());
  }

  #after(delay: number, action: () => void) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(action, delay);
  }

  #heard() {
    const awaitsMuch = [...this.#calls.values()].some(({ bulky }) => bulky);
    this.#after(QUIET_BEFORE_PING_MS, () => this.#ping(awaitsMuch ? BULKY_DEADLINE_MS : PONG_DEADLINE_MS));
  }

  #receive(frame: ServerFrame) {
    this.#settle(frame as DaemonFrame);
    this.#heard();
    if (frame.type === 'hello') {
      if (frame.protocol !== PROTOCOL) return this.stop('incompatible');
      this.hello = frame;
      this.status = 'online';
      this.#failures = 0;
    }
    for (const listener of [...this.#listeners]) listener(frame);
  }

  #settle(frame: DaemonFrame) {
    if (typeof frame.id !== 'number') return;
    const call = this.#calls.get(frame.id);
    this.#calls.delete(frame.id);
    if (frame.type === 'error') call?.reject(new Refused(frame));
    else call?.resolve(frame as never);
  }
}
