import { t } from '../../i18n/index.svelte';
import { isInstalled, isIos } from '../../lib/environment.svelte';
import { causeOf } from '../../lib/format';
import { keep, recall } from '../../lib/storage';
import type { Connection } from '../../link/connection.svelte';
import { Refused } from '../../link/errors';
import { subscribe, unsubscribe } from './worker';

const GONE = 410;

/** Why this browser can't show notifications, if it can't. */
export function findObstacle() {
  if (!isSecureContext) return 'plainHttp';
  if (!('serviceWorker' in navigator && 'PushManager' in window && 'Notification' in window)) {
    return isIos && !isInstalled ? 'notInstalled' : 'unsupported';
  }
  return Notification.permission === 'denied' ? 'denied' : undefined;
}

/** Whether one computer notifies this browser. Its methods fail in words for the user. */
export class Notifications {
  on = $state(false);

  #connection: Connection;
  #computer: string;
  /** Holds the endpoint while they are on. */
  #key: string;
  /** The language in which the subscription was last made, since the page was loaded. */
  #renewedIn?: string;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(connection: Connection, computer: string) {
    this.#connection = connection;
    this.#computer = computer;
    this.#key = `${computer}.push`;
    this.on = this.#isSubscribed();
  }

  /** Must be called from a tap, or the browser won't ask. */
  async turnOn() {
    const permission = await Notification.requestPermission();
    if (permission === 'default') throw new Error(t.pushNotAllowed);
    if (permission === 'granted') await this.#inTurn(() => this.#subscribe());
  }

  async turnOff() {
    const endpoint = recall<string>(this.#key);
    this.on = false;
    if (!endpoint) return;
    // A computer that misses this learns it from the push service.
    this.#connection.tell('push_unsubscribe', { endpoint });
    await this.#inTurn(() => {
      keep(this.#key, undefined);
      this.on = false;
      return unsubscribe(this.#computer);
    });
  }

  async test() {
    await this.#inTurn(() => this.#subscribe());
    const { results } = await this.#connection.call('push_test', {});
    const failure = results.find(({ error }) => error);
    if (!failure || results.some(({ error }) => !error)) return;
    if (failure.status !== GONE) throw new Error(t.pushFailed(failure.service, failure.error ?? ''));
    await this.turnOff();
    throw new Error(t.pushLapsed);
  }

  /** Once a visit and language: browsers replace subscriptions, relays their keys, and a new pairing starts with none. */
  renew(language: string) {
    const renewal = async () => {
      this.on = this.#isSubscribed();
      if (this.on && this.#renewedIn !== language) await this.#subscribe();
    };
    // The old subscription may well hold, and the next connection tries again.
    this.#inTurn(renewal).catch(() => undefined);
  }

  #isSubscribed() {
    return Boolean(recall(this.#key)) && !findObstacle() && Notification.permission === 'granted';
  }

  #inTurn(change: () => Promise<void>) {
    const done = this.#queue.then(change);
    this.#queue = done.catch(() => undefined);
    return done;
  }

  async #subscribe() {
    const language = t.locale;
    const { key } = await this.#connection.call('push_key', {}).catch((error) => {
      throw error instanceof Refused ? new Error(t.pushNeedsRelay(error.message)) : error;
    });
    const subscription = await subscribe(this.#computer, key).catch((error) => {
      throw new Error(t.pushNoService(causeOf(error)));
    });
    await this.#connection.call('push_subscribe', { subscription });
    const old = recall<string>(this.#key);
    if (old && old !== subscription.endpoint) this.#connection.tell('push_unsubscribe', { endpoint: old });
    keep(this.#key, subscription.endpoint);
    [this.on, this.#renewedIn] = [true, language];
  }
}
