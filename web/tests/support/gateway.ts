// The JuCode gateway and its marketplace, on loopback. Requests to a model go on to the scripted one.

import { createServer, request as forward, type IncomingHttpHeaders } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Daemon } from './daemon';
import { listen, shut } from './loopback';

export const MARKETPLACE = '/v1/skills/marketplace';
export const CHARGES = '/v1/oauth/agent-usage/charges';
export const ACCESS_TOKEN = 'access-0123456789';

/** The body of an answer, or nothing for an outage. */
type Answer = (body: { turn_ids?: string[] }) => object | undefined;

export class Gateway {
  /** By path. Any other path has an outage. */
  readonly answers: Partial<Record<string, Answer>> = {
    '/v1/open/groups': () => ({
      groups: [{ id: 'g1', name: 'Standard', rate_multiplier: 1.5, models: ['claude-sonnet-5-5'] }],
    }),
    '/v1/oauth/agent-usage': () => ({}),
  };
  /** The headers of each request to a model. */
  readonly billed: IncomingHttpHeaders[] = [];
  #url = '';
  #model = '';
  #server = createServer(async (request, response) => {
    const { url = '', method, headers } = request;
    if (url.startsWith('/v1/messages')) {
      this.billed.push(headers);
      const onward = forward(this.#model + url, { method }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
      });
      return void request.pipe(onward.on('error', () => response.destroy()));
    }
    const answer = this.answers[url.replace(/\?.*/, '')]?.((await json(request).catch(() => ({}))) as object);
    response.writeHead(answer ? 200 : 503, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answer ?? { message: 'Down for maintenance' }));
  });

  static async start() {
    const gateway = new Gateway();
    gateway.#url = `http://127.0.0.1:${await listen(gateway.#server)}`;
    onTestFinished(() => shut(gateway.#server));
    return gateway;
  }

  /** Stands in for every service that this daemon's skills and login would reach. */
  serve(daemon: Daemon) {
    const url = this.#url;
    this.#model = daemon.model.url;
    daemon.configure({ jucode_api_url: url, jucode_web_url: url, github_api_url: url, github_raw_url: url });
  }

  signIn(daemon: Daemon) {
    this.serve(daemon);
    const login = { access_token: ACCESS_TOKEN, refresh_token: 'refresh', access_expires_at: 4e9 };
    daemon.write('../../.jucode/auth.json', JSON.stringify({ jucode: login }));
    daemon.configure({ jucode_models: [{ name: 'claude-sonnet-5-5', display_name: 'Sonnet 5.5' }] });
  }
}
