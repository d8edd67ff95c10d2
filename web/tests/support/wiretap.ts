// Stands before relays as their load balancer, and keeps all that a relay gets to read.

import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';

/** The payloads of a WebSocket's frames in one direction, unmasked: a mask alone would hide any plaintext. */
function payloads(bytes: Buffer): Buffer {
  const found: Uint8Array[] = [];
  for (let at = bytes.indexOf('\r\n\r\n') + 4; at + 2 <= bytes.length;) {
    const second = bytes.readUint8(at + 1);
    const lengthBytes = { 126: 2, 127: 8 }[second & 127] ?? 0;
    const start = at + 2 + lengthBytes + (second & 128 ? 4 : 0);
    if (start > bytes.length) break;
    const readLength = () => (lengthBytes === 2 ? bytes.readUint16BE(at + 2) : bytes.readUint32BE(at + 6));
    const mask = bytes.subarray(at + 2 + lengthBytes, start);
    at = start + (lengthBytes ? readLength() : second & 127);
    found.push(bytes.subarray(start, at).map((byte, index) => byte ^ (mask[index % 4] ?? 0)));
  }
  return Buffer.concat(found);
}

export class Wiretap {
  /** The ports to which the next connections go. */
  hostsGoTo = 0;
  clientsGoTo = 0;
  /** Changes a byte of what next goes to a client's stream. */
  damageNext = false;

  #connections: { sent: Buffer[]; received: Buffer[] }[] = [];
  #sockets: Socket[] = [];
  #server = createServer({ noDelay: true }, (socket) => this.#take(socket));

  /** It ends with the test. */
  static async before(port: number) {
    const tap = Object.assign(new Wiretap(), { hostsGoTo: port, clientsGoTo: port });
    await once(tap.#server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => {
      tap.#server.close();
      for (const socket of tap.#sockets) socket.destroy();
    });
    return tap;
  }

  get host() {
    return `127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** What a daemon's `--relay` takes. */
  get url() {
    return `ws://${this.host}/relay/v1`;
  }

  /** Every request, and every WebSocket message either way. */
  get overheard(): string {
    const parts = this.#connections.flatMap((connection) => {
      const [sent, received] = [Buffer.concat(connection.sent), Buffer.concat(connection.received)];
      return received.subarray(0, 12).includes(' 101') ? [sent, payloads(sent), payloads(received)] : sent;
    });
    return Buffer.concat(parts).toString('latin1');
  }

  #take(outer: Socket) {
    this.#sockets.push(outer.on('error', () => outer.destroy()));
    outer.once('data', (first: Buffer) => {
      const port = first.includes('GET /relay/v1/host') ? this.hostsGoTo : this.clientsGoTo;
      const inner = connect({ host: '127.0.0.1', port, noDelay: true });
      const [sent, received] = [[first], [] as Buffer[]];
      this.#connections.push({ sent, received });
      inner.write(first);
      outer.on('data', (bytes: Buffer) => sent.push(bytes)).pipe(inner);
      inner.on('data', (bytes: Buffer) => {
        if (this.damageNext && first.includes('/connect?') && bytes.length > 16) {
          bytes.writeUint8(bytes.readUint8(bytes.length - 1) ^ 1, bytes.length - 1);
          this.damageNext = false;
        }
        received.push(bytes);
        outer.write(bytes);
      });
      inner.on('error', () => outer.destroy()).on('end', () => outer.end());
      outer.on('close', () => inner.destroy());
    });
  }
}
