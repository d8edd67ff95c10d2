/** A one-time code, and the daemon that takes it. */
export interface Invitation {
  kind: 'pair' | 'login';
  address: string;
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
  if (login) return { kind: 'login', address, code: login };
  return pair ? { kind: 'pair', address, code: pair } : undefined;
}

/** The invitation in a link, or in a code for the daemon at `address`. */
export function readInvitation(text: string, address: string | undefined): Invitation | undefined {
  const code = text.normalize('NFKC').replace(/[\s-]/g, '').toUpperCase();
  return readLink(text) ?? (address && /^[A-Z\d]{8}$/.test(code) ? { kind: 'pair', address, code } : undefined);
}
