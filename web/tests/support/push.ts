// A browser's push service, on loopback. It decrypts what a relay sends, and hands that to the service worker.

import { createDecipheriv, createECDH, hkdfSync, randomBytes } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Page, Worker } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { listen, shut } from './loopback';

/** Chromium drops a notification that is listed while it is being shown, so the two take turns. */
const TAKE_TURNS = `for (const name of ['showNotification', 'getNotifications']) {
  const { prototype } = globalThis.ServiceWorkerRegistration ?? {};
  const own = prototype?.[name];
  if (own) prototype[name] = function (...given) { return navigator.locks.request('notices', () => own.apply(this, given)); };
}`;

export class PushService {
  origin = '';
  /** The status and reason with which it refuses, if it does. */
  refusal?: [number, string];

  #key = createECDH('prime256v1');
  #keys = { p256dh: this.#key.generateKeys('base64url'), auth: randomBytes(16).toString('base64url') };
  #server = createServer((asked, answer) => void this.#take(asked, answer));
  #deliver?: (scope: string, data: string) => Promise<unknown>;

  /** It ends with the test. */
  static async start() {
    const service = new PushService();
    service.origin = `http://127.0.0.1:${await listen(service.#server)}`;
    onTestFinished(() => shut(service.#server));
    return service;
  }

  /** Takes the place of the real one, from the next load on. An endpoint's path is its worker's scope. */
  async serve(page: Page) {
    await page.context().addInitScript(standIn, { origin: this.origin, keys: this.#keys });
    await page.context().addInitScript(TAKE_TURNS);
    // A worker may be gone again before it hears.
    page.context().on('serviceworker', (worker) => void worker.evaluate(TAKE_TURNS).catch(() => {}));
    const devtools = await page.context().newCDPSession(page);
    const ids = new Map<string, string>();
    devtools.on('ServiceWorker.workerRegistrationUpdated', ({ registrations }) => {
      for (const { scopeURL, registrationId, isDeleted } of registrations)
        if (!isDeleted) ids.set(scopeURL, registrationId);
    });
    await devtools.send('ServiceWorker.enable');
    this.#deliver = (scope, data) => {
      const to = { origin: new URL(scope).origin, registrationId: ids.get(scope) ?? '' };
      return devtools.send('ServiceWorker.deliverPushMessage', { ...to, data });
    };
  }

  async #take(asked: IncomingMessage, answer: ServerResponse) {
    const body = await buffer(asked);
    const [status, reason] = this.refusal ?? [201];
    if (!reason) await this.#deliver?.(decodeURIComponent(asked.url?.slice(1) ?? ''), this.#decrypt(body));
    answer.writeHead(status).end(reason && JSON.stringify({ reason }));
  }

  /** By RFC 8291. */
  #decrypt(body: Buffer) {
    const [salt, sender, sealed] = [body.subarray(0, 16), body.subarray(21, 86), body.subarray(86)];
    const derive = (...inputs: [Buffer, Buffer, Buffer | string, number]) => Buffer.from(hkdfSync('sha256', ...inputs));
    const info = Buffer.concat([Buffer.from('WebPush: info\0'), this.#key.getPublicKey(), sender]);
    const secret = derive(this.#key.computeSecret(sender), Buffer.from(this.#keys.auth, 'base64url'), info, 32);
    const key = derive(secret, salt, 'Content-Encoding: aes128gcm\0', 16);
    const cipher = createDecipheriv('aes-128-gcm', key, derive(secret, salt, 'Content-Encoding: nonce\0', 12));
    cipher.setAuthTag(sealed.subarray(-16));
    const padded = Buffer.concat([cipher.update(sealed.subarray(0, -16)), cipher.final()]);
    return padded.subarray(0, padded.lastIndexOf(2)).toString();
  }
}

/** Runs in the page. Like a real subscription, one holds for one key. */
function standIn({ origin, keys }: { origin: string; keys: object }) {
  if (!isSecureContext) return;
  Object.defineProperty(ServiceWorkerRegistration.prototype, 'pushManager', {
    get(this: ServiceWorkerRegistration) {
      const endpoint = `${origin}/${encodeURIComponent(this.scope)}`;
      const getSubscription = async () => {
        const key = localStorage.getItem(endpoint)?.split(',').map(Number);
        const unsubscribe = async () => localStorage.removeItem(endpoint);
        const options = { applicationServerKey: Uint8Array.from(key ?? []).buffer };
        return key ? { endpoint, options, unsubscribe, toJSON: () => ({ endpoint, keys }) } : null;
      };
      const subscribe = async ({ applicationServerKey }: { applicationServerKey: Uint8Array }) => {
        const key = applicationServerKey.join();
        if (!this.active || (localStorage.getItem(endpoint) ?? key) !== key) throw new Error('InvalidStateError');
        localStorage.setItem(endpoint, key);
        return getSubscription();
      };
      return { getSubscription, subscribe };
    },
  });
}

/** The notifications on show, as `title: body`. */
export function shownNotices(page: Page) {
  return page.evaluate(async () => {
    const registrations = await navigator.serviceWorker.getRegistrations();
    const notices = await Promise.all(registrations.map((registration) => registration.getNotifications()));
    return notices.flatMap((some) => some.map(({ title, body }) => `${title}: ${body}`)).sort();
  });
}

/** Taps one, and gives the window that its worker asked for, if any. Only a real tap may raise or open one. */
export async function tapNotice(workers: Worker[], title: string): Promise<string | undefined> {
  const tap = `(async () => {
    const notification = (await registration.getNotifications()).find(({ title }) => title === ${JSON.stringify(title)});
    if (!notification) return [];
    let opened, done;
    clients.openWindow = async (url) => (opened = url);
    WindowClient.prototype.focus = async function () { return this; };
    const event = new NotificationEvent('notificationclick', { notification });
    dispatchEvent(Object.assign(event, { waitUntil: (work) => (done = work) }));
    await done;
    return [opened];
  })()`;
  const notifying = workers.filter((worker) => worker.url().includes('?'));
  const taps = await Promise.all(notifying.map((worker) => worker.evaluate<(string | undefined)[]>(tap)));
  expect(taps.flat()).toHaveLength(1);
  return taps.flat()[0];
}
