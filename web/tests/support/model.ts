// A scripted model on loopback.

import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen, shut } from './loopback';
import { streamMessages } from './messages';
import { streamResponses } from './responses';

/** With `midway`, its arguments stand still after their first half until that resolves. */
type Call = { tool: string; input: object; midway?: Promise<void> };

/** A piece of a reply. A text is one delta, and a promise holds the stream until it resolves. */
export type Part = string | { thinking: string } | Call | { wait: Promise<void> };

export type Parts = Iterable<Part> | AsyncIterable<Part>;

/** Writes one server-sent event. */
export type Send = (type: string, fields: object) => void;

/** The answer to one request: its parts, or a refusal in these words. */
export type Reply = Parts | { refusal: string };

type Block = { type: string; text?: string; content?: unknown };
type Message = { role?: string; content: string | Block[] };
type Request = { model: string; tools?: unknown[]; messages?: Message[]; input?: Message[] };

export const think = (thinking: string): Part => ({ thinking });
export const call = (tool: string, input: object, midway?: Promise<void>): Part => ({ tool, input, midway });
export const bash = (command: string) => call('bash', { command });

/** A part at which a reply stands still until it is opened. */
export function gate() {
  let open = () => {};
  const wait = new Promise<void>((resolve) => (open = resolve));
  return { wait, open };
}

export class Model {
  /** The requests of turns, oldest first. */
  readonly requests: Request[] = [];
  url = '';
  #replies: Reply[] = [];
  #subagents = new Map<string, Reply[]>();
  #server = createServer((request, response) => void this.#answer(request, response));

  async start() {
    this.url = `http://127.0.0.1:${await listen(this.#server)}`;
    return this;
  }

  stop() {
    shut(this.#server);
  }

  /** Adds answers for the next requests. Past them the model says `Done.` */
  script(...replies: Reply[]) {
    this.#replies.push(...replies);
  }

  /** The same for the subagent that is given this prompt, whose requests may come in between the others. */
  scriptSubagent(prompt: string, ...replies: Reply[]) {
    this.#subagents.set(prompt, replies);
  }

  /** The replies by which Claude Code proposes a plan: it is read from a file that the request names. */
  proposal(content: string): Reply[] {
    const { requests } = this;
    function* write() {
      const file_path = /\/[^\s"]+\/plans\/[\w-]+\.md/.exec(JSON.stringify(requests.at(-1)))?.[0];
      yield call('Write', { file_path, content });
    }
    return [write(), [call('ExitPlanMode', {})]];
  }

  /** The blocks that the last request had from the user and from tools. */
  get heard(): Block[] {
    const { messages, input } = this.requests.at(-1) ?? {};
    const said = (messages ?? input ?? []).filter(({ role }) => role === 'user');
    return said.flatMap(({ content }) => (typeof content === 'string' ? { type: 'text', text: content } : content));
  }

  /** The texts among those. */
  get heardTexts() {
    return this.heard.flatMap(({ text }) => text ?? []);
  }

  async #answer(request: IncomingMessage, response: ServerResponse) {
    const body = (await json(request).catch(() => ({}))) as Request;
    // A request for a title offers no tools. Without an answer, a session stays named after its first message.
    if (!body.tools?.length || request.url?.includes('count_tokens')) return refuse(response, 'not scripted');
    this.requests.push(body);
    const replies = this.heardTexts.map((text) => this.#subagents.get(text)).find(Boolean) ?? this.#replies;
    const reply = replies.shift() ?? ['Done.'];
    if ('refusal' in reply) return refuse(response, reply.refusal);
    const send: Send = (type, fields) =>
      response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await (body.input ? streamResponses(send, reply) : streamMessages(send, reply, body.model));
    response.end();
  }
}

function refuse(response: ServerResponse, message: string) {
  response.writeHead(400, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message } }));
}
