import { toBase64Url } from '../../lib/base64url';
import { isInstalled } from '../../lib/environment.svelte';
import { keep, recall } from '../../lib/storage';

const PENDING = 'pairing';

/** What this browser calls itself in a computer's list of devices. */
export function deviceName(): string {
  const agent = navigator.userAgent;
  const system = ['iPhone', 'iPad', 'Android', 'Mac', 'Windows', 'Linux'].find((name) => agent.includes(name));
  const browser = ['Firefox', 'Edg', 'Chrome', 'Safari'].find((name) => agent.includes(name))?.replace('Edg', 'Edge');
  return [system, isInstalled ? 'JuCode' : browser].filter(Boolean).join(' · ');
}

/** A new key for each link, and the same one for another try: the code may be spent on it, and only the answer lost. */
export function secretFor(link: string): string {
  const pending = recall<{ link: string; secret: string }>(PENDING);
  if (pending?.link === link) return pending.secret;
  const secret = toBase64Url(crypto.getRandomValues(new Uint8Array(32)));
  keep(PENDING, { link, secret });
  return secret;
}

/** The pairing has had its answer. */
export const dropPendingSecret = () => keep(PENDING, undefined);
