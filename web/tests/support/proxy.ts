// Stands between a browser and a daemon, as a reverse proxy and as a bad network.

import { createServer, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { listen, shut } from './loopback';

/** One WebSocket, and which of its directions lose everything. */
type Link = { browser: Duplex; daemon: Duplex; deaf: boolean; mute: boolean };

export class FaultProxy {
  port = 0;
  /** The path under which the daemon is mounted. */
  prefix = '/';
  /** The path of every request, outside the prefix too. */
  readonly requested: string[] = [];
  /** How many of the next sockets get no answer at all. */
  socketsToStall = 0;
  /** After this many more bytes from the browser, its socket passes nothing on. */
  bytesUntilMute = Infinity;
  /** After this many more bytes from the daemon, the rest waits until `flow`, as on a very slow link. */
  bytesUntilJam = Infinity;

  #daemonPort: () => number;
  #down = false;
  #links = new Set<Link>();
  #server = createServer((asked, answer) => this.#forward(asked, answer));

  constructor(daemonPort: () => number) {
    this.#daemonPort = daemonPort;
    this.#server.on('upgrade', (asked, socket) => this.#link(asked, socket));
  }

  async start() {
    this.port = await listen(this.#server);
    return this;
  }

  stop() {
    this.cut();
    shut(this.#server);
  }

  /** The daemon's address. The browser takes any host under `.test` for this computer, but not for a secure one. */
  address(host = '127.0.0.1') {
    return `http://${host}:${this.port}${this.prefix}`;
  }

  /** Breaks every socket. */
  cut() {
    for (const { browser, daemon } of this.#links) [browser, daemon].forEach((end) => end.destroy());
    this.#links.clear();
  }

  /** Breaks every socket, and refuses everything until `up`. */
  down() {
    this.#down = true;
    this.cut();
  }

  up() {
    this.#down = false;
  }

  flow() {
    this.bytesUntilJam = Infinity;
    for (const { daemon } of this.#links) daemon.resume();
  }

  /** The open sockets still reach the daemon, but nothing comes back. */
  loseReplies() {
    for (const link of this.#links) link.deaf = true;
  }

  /** The open sockets lose everything, and don't close. */
  swallow() {
    for (const link of this.#links) link.deaf = link.mute = true;
  }

  /** The path on the daemon, if the request may go there. */
  #pathOf({ url = '' }: IncomingMessage) {
    this.requested.push(url);
    return !this.#down && url.startsWith(this.prefix) ? url.slice(this.prefix.length - 1) : undefined;
  }

  #forward(asked: IncomingMessage, answer: ServerResponse) {
    const path = this.#pathOf(asked);
    if (!path) return void answer.destroy();
    const { method, headers } = asked;
    const onward = request({ host: '127.0.0.1', port: this.#daemonPort(), path, method, headers, agent: false });
    onward.on('response', (reply) => reply.pipe(answer.writeHead(reply.statusCode ?? 502, reply.headers)));
    onward.on('error', () => answer.destroy());
    asked.pipe(onward);
  }

  #link(asked: IncomingMessage, browser: Duplex) {
    const path = this.#pathOf(asked);
    if (!path) return void browser.destroy();
    const daemon = connect({ host: '127.0.0.1', port: this.#daemonPort(), noDelay: true });
    const stalled = this.socketsToStall > 0;
    const link = { browser, daemon, deaf: stalled, mute: stalled };
    this.#links.add(link);
    if (stalled) {
      this.socketsToStall--;
    } else {
      const headers = Object.entries(asked.headers).map(([name, value]) => `${name}: ${value}\r\n`);
      daemon.write(`GET ${path} HTTP/1.1\r\n${headers.join('')}\r\n`);
    }
    browser.on('data', (bytes: Buffer) => {
      if ((this.bytesUntilMute -= bytes.length) < 0) [link.mute, this.bytesUntilMute] = [true, Infinity];
      if (!link.mute) daemon.write(bytes);
    });
    daemon.on('data', (bytes: Buffer) => {
      if (!link.deaf) browser.write(bytes);
      if ((this.bytesUntilJam -= bytes.length) < 0) daemon.pause();
    });
    browser.on('error', () => daemon.destroy()).on('end', () => link.mute || daemon.end());
    daemon.on('error', () => browser.destroy()).on('end', () => link.deaf || browser.end());
  }
}
