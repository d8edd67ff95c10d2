import type { Host } from '../../link/relay/stream';

const RELAYED = /^#pair=([\w-]{22})\.([\w-]{43})\.([A-Za-z\d]{8})$/;

/** A one-time code, and the daemon that takes it. */
export interface Invitation {
  kind: 'pair' | 'login';
  /** The daemon's, or with `host` its relay's. */
  address: string;
  host?: Host;
  code: string;
}

function parseUrl(text: string): URL | undefined {
  try {
    const url = new URL(text);
    return /^https?:$/.test(url.protocol) ? url : undefined;
  } catch {
    return undefined;
  }
}

/** A daemon's address with a closing slash, from however it was typed. Without a scheme, an IP address gets HTTP. */
export function readAddress(typed: string): string | undefined {
  const text = typed.trim();
  const scheme = /^(localhost|[\d.]+|\[.*\])(:\d+)?(\/|$)/.test(text) ? 'http' : 'https';
  const url = parseUrl(text.includes('://') ? text : `${scheme}://${text}`);
  return url && `${url.origin}${url.pathname.replace(/(\/remote)?\/*$/, '')}/`;
}

/** The invitation in a pairing or login link. */
export function readLink(text: string): Invitation | undefined {
  const url = parseUrl(text.trim());
  if (!url) return undefined;
  const address = new URL('./', url.origin + url.pathname).href;
  const login = new URLSearchParams(url.hash.slice(1)).get('login');
  const pair = url.searchParams.get('pair');
  const [, id, key, code] = RELAYED.exec(url.hash) ?? [];
  if (id && key && code) return { kind: 'pair', address, host: { id, key }, code };
  if (login) return { kind: 'login', address, code: login };
  return pair ? { kind: 'pair', address, code: pair } : undefined;
}

/** The link that holds a pairing invitation. */
export function writeLink({ address, host, code }: Invitation): string {
  return `${address}remote${host ? `#pair=${host.id}.${host.key}.` : '?pair='}${code}`;
}

/** Whether a text was meant as a link through a relay, whole or not. */
export const looksRelayed = (text: string) => text.includes('#pair=');

/** The invitation in a link, or in a code for the daemon at `address`. */
export function readInvitation(text: string, address: string | undefined): Invitation | undefined {
  const code = text.normalize('NFKC').replace(/[\s-]/g, '').toUpperCase();
  return readLink(text) ?? (address && /^[A-Z\d]{8}$/.test(code) ? { kind: 'pair', address, code } : undefined);
}
