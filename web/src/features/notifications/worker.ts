// A worker's registration holds one subscription, for one relay's key. So each computer has a registration of its own,
// which controls no page. Its scope tells the worker whose notifications it gets, and its query how to word them.

import { t } from '../../i18n/index.svelte';
import { fromBase64Url, toBase64Url } from '../../lib/base64url';
import { ownAddress } from '../../link/direct';
import type { PushKeys } from '../../protocol';

const scopeOf = (computer: string) => `${ownAddress()}push/${computer}/`;

async function register(computer: string) {
  const script = `./sw.js?${new URLSearchParams(t.noticeKinds)}`;
  const registration = await navigator.serviceWorker.register(script, { scope: scopeOf(computer) });
  const starting = registration.installing ?? registration.waiting;
  while (starting && starting.state !== 'activated' && starting.state !== 'redundant') {
    await new Promise((resolve) => starting.addEventListener('statechange', resolve, { once: true }));
  }
  return registration;
}

/** A computer's subscription with the browser's push service, for a relay's key. */
export async function subscribe(computer: string, key: string) {
  const { pushManager } = await register(computer);
  const old = await pushManager.getSubscription();
  const oldKey = old?.options.applicationServerKey;
  if (oldKey && toBase64Url(new Uint8Array(oldKey)) !== key) await old.unsubscribe();
  const applicationServerKey = fromBase64Url(key) as Uint8Array<ArrayBuffer>;
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey });
  return { endpoint: subscription.endpoint, keys: subscription.toJSON().keys as PushKeys };
}

/** Ends it, and with that the notifications, whether or not the computer hears of it. */
export async function unsubscribe(computer: string) {
  const registration = await navigator.serviceWorker.getRegistration(scopeOf(computer));
  if (registration?.scope !== scopeOf(computer)) return;
  await (await registration.pushManager.getSubscription())?.unsubscribe();
  await registration.unregister();
}
