import { t } from '../../i18n/index.svelte';
import { randomId } from '../../lib/bytes';
import { keep, keysUnder, recall } from '../../lib/storage';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';

const MOST_MESSAGES = 100;

/** What stands for a session's id in a draft or a message to an agent, whose session the daemon chooses. */
export const toAgent = (agent: string) => `agent:${agent}`;

/** A message that the daemon has not acknowledged. */
export interface Unsent {
  key: string;
  session: string;
  content: string;
  images: string[];
  at: number;
  /** The pinned comments that it takes along. */
  comments?: string[];
  to?: { agent: string; new_session: boolean };
  /** Why the daemon refused it. It is not sent again until the user says so. */
  error?: string;
}

/**
 * Messages wait here, in the browser's storage, until the daemon has them on disk. Each is sent under one key
 * however often it takes, so it runs once. Each has its own storage entry, so tabs can't overwrite one another's.
 */
export class Outbox {
  messages = $state.raw<Unsent[]>([]);
  #connection: Connection;
  #prefix: string;
  #sending = false;

  constructor(connection: Connection, prefix: string) {
    this.#connection = connection;
    this.#prefix = prefix;
    const stored = keysUnder(prefix).flatMap((key) => recall<Unsent>(key) ?? []);
    this.messages = stored.sort((a, b) => a.at - b.at);
    connection.listen((frame) => {
      if (frame.type === 'hello') void this.#send();
      if (frame.type === 'user_message' && frame.dedupe_key) this.remove(frame.dedupe_key);
    });
  }

  of(session: string) {
    return this.messages.filter((message) => message.session === session);
  }

  add(session: string, content: string, images: string[], more?: Pick<Unsent, 'to' | 'comments'>) {
    if (this.messages.length >= MOST_MESSAGES) throw new Error(t.outboxFull);
    const at = Math.max(Date.now(), (this.messages.at(-1)?.at ?? 0) + 1);
    const message = { key: randomId(), session, content, images, at, ...more };
    if (!keep(this.#prefix + message.key, message) && !this.#connection.online) throw new Error(t.storageFull);
    this.messages = [...this.messages, message];
    void this.#send();
  }

  retry(message: Unsent) {
    this.#replace({ ...message, error: undefined });
    void this.#send();
  }

  remove(key: string) {
    keep(this.#prefix + key, undefined);
    this.messages = this.messages.filter((message) => message.key !== key);
  }

  #replace(changed: Unsent) {
    keep(this.#prefix + changed.key, changed);
    this.messages = this.messages.map((message) => (message.key === changed.key ? changed : message));
  }

  #transmit({ session, content, images, key, to, comments }: Unsent) {
    if (!to) return this.#connection.call('user_message', { session, content, images, comments, dedupe_key: key });
    // An agent's message is only text, so it names its images by their paths.
    const body = [content, images.join('\n')].filter(Boolean).join('\n\n');
    return this.#connection.call('message_send', { ...to, body, dedupe_key: key });
  }

  /** One at a time, so that they arrive in order. */
  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    let next: Unsent | undefined;
    while (this.#connection.online && (next = this.messages.find(({ error }) => !error))) {
      try {
        await this.#transmit(next);
        this.remove(next.key);
      } catch (error) {
        if (error instanceof Refused) this.#replace({ ...next, error: error.message });
      }
    }
    this.#sending = false;
  }
}
