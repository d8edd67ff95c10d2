import type { Transport } from './transport';

const POLICY_VIOLATION = 1008;
const HTTP_DEADLINE_MS = 10_000;

/** The folder of the page's own address, which keeps a proxy's path prefix. */
export const ownAddress = () => new URL('./', location.href).href;

/** A WebSocket to the daemon at an address that ends with a slash. */
export function directTransport(address: string, token: string): Transport {
  const url = `${address.replace(/^http/, 'ws')}?${new URLSearchParams({ token, events: 'watched', sessions: 'changes' })}`;
  return {
    open(listener) {
      const socket = new WebSocket(url);
      socket.onmessage = ({ data }) => listener.frame(String(data));
      socket.onclose = ({ code }) => listener.closed(code === POLICY_VIOLATION ? 'revoked' : 'lost');
      return {
        send: (frame) => socket.send(frame),
        close() {
          socket.onmessage = socket.onclose = null;
          socket.close();
        },
      };
    },
    // A browser hides a socket's 401, so ask over HTTP, which only the page's own daemon answers.
    async isRevoked() {
      if (new URL(address).origin !== location.origin) return false;
      try {
        const response = await fetch(`${address}api/v1/auth/status`, {
          headers: { Authorization: `Bearer ${token}` },
          signal: AbortSignal.timeout(HTTP_DEADLINE_MS),
        });
        return ((await response.json()) as { authenticated?: boolean }).authenticated === false;
      } catch {
        return false;
      }
    },
  };
}

/** Trades a one-time code for a token, or gives the HTTP status of the refusal: 0 if nothing answered. */
export async function redeem(address: string, route: 'login' | 'pair', body: object) {
  try {
    const response = await fetch(`${address}api/${route}`, {
      method: 'POST',
      headers: { 'Content-Type': 'application/json' },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(HTTP_DEADLINE_MS),
    });
    return { status: response.status, token: ((await response.json()) as { token?: string }).token };
  } catch {
    return { status: 0, token: undefined };
  }
}
