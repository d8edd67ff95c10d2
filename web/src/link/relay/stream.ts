// One encrypted stream through a relay. It brings the cryptography, so it is loaded on demand.

import { fromBase64Url } from '../../lib/base64url';
import type { ErrorCode, Subscribe } from '../../protocol';
import type { Channel, Trouble } from '../transport';
import { initiate, type Cipher } from './noise';
import { cut, Joiner, receipt } from './pieces';

const PROLOGUE = 'jucode-relay-v1';
/** What may be on its way here: enough for a far relay, and little enough that Ctrl-C shows soon in a flood. */
const WINDOW_BYTES = 512 << 10;
const CLOSE_CODES: Partial<Record<number, Trouble>> = {
  4400: 'rejected',
  4401: 'rejected',
  4404: 'away',
  4409: 'replaced',
  4410: 'hungUp',
  4429: 'limited',
};

/** A daemon as a relay knows it. */
export interface Host {
  id: string;
  /** Its static public key, which the relay can't stand in for. */
  key: string;
}

/** The way to a daemon, and this device's static key. */
export interface Route {
  /** The relay's address, ending with a slash. */
  address: string;
  host: Host;
  secret: string;
}

/** What the first message says. */
export type Offer = Subscribe & { name: string; pair?: string };

/** The daemon's answer to it. */
export type Verdict = { ok: true; window?: number } | { ok: false; error: string; code?: ErrorCode };

export interface StreamListener {
  answered(verdict: Verdict): void;
  /** A piece has come, and the frame if that was its last. */
  heard(frame: string | undefined): void;
  closed(trouble?: Trouble): void;
}

const encode = (text: string) => new TextEncoder().encode(text);

/** Throws if a key is no good. Whoever opens it sets the deadline for the answer. */
export function openStream({ address, host, secret }: Route, offer: Offer, listener: StreamListener): Channel {
  const handshake = initiate({
    prologue: encode(PROLOGUE),
    secret: fromBase64Url(secret),
    remote: fromBase64Url(host.key),
    payload: encode(JSON.stringify({ ...offer, window: WINDOW_BYTES })),
  });
  const socket = new WebSocket(`${address.replace(/^http/, 'ws')}relay/v1/connect?host=${host.id}`);
  const joiner = new Joiner();
  let ciphers: { sending: Cipher; receiving: Cipher } | undefined;
  /** Bytes that have come since the last receipt; undefined for a daemon that takes none. */
  let taken: number | undefined;

  const write = (message: Uint8Array) => socket.send(message as Uint8Array<ArrayBuffer>);

  function read(message: Uint8Array): { verdict?: Verdict; frame?: string } {
    if (ciphers) {
      if (taken !== undefined && (taken += message.length) >= WINDOW_BYTES / 4) {
        write(ciphers.sending.encrypt(receipt(taken)));
        taken = 0;
      }
      return { frame: joiner.add(ciphers.receiving.decrypt(message)) };
    }
    const { payload, ...both } = handshake.finish(message);
    const verdict = JSON.parse(new TextDecoder().decode(payload)) as Verdict;
    ciphers = both;
    if (verdict.ok && verdict.window) taken = 0;
    return { verdict };
  }

  function close() {
    socket.onopen = socket.onmessage = socket.onclose = null;
    socket.close();
  }

  socket.binaryType = 'arraybuffer';
  socket.onopen = () => write(handshake.message);
  socket.onclose = ({ code }) => listener.closed(CLOSE_CODES[code]);
  socket.onmessage = ({ data }) => {
    let said;
    try {
      said = data instanceof ArrayBuffer ? read(new Uint8Array(data)) : undefined;
    } catch {
      // Handled as text is: nothing after it can be trusted.
    }
    if (said) return said.verdict ? listener.answered(said.verdict) : listener.heard(said.frame);
    close();
    listener.closed('garbled');
  };

  return {
    send(frame) {
      if (ciphers) for (const piece of cut(frame)) write(ciphers.sending.encrypt(piece));
    },
    close,
  };
}
