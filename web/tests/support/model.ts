// A scripted model on loopback. It speaks Anthropic's Messages, which the built-in engine and Claude Code both use.

import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen, shut } from './loopback';

/** A piece of a reply. A text is one delta, and a promise holds the stream until it resolves. */
export type Part = string | { thinking: string } | { tool: string; input: object } | { wait: Promise<void> };

/** The answer to one request: its parts, or a refusal in these words. */
export type Reply = Iterable<Part> | AsyncIterable<Part> | { refusal: string };

type Block = { type: string; text?: string; content?: unknown };
type Request = { model: string; tools?: unknown[]; messages: { role: string; content: string | Block[] }[] };

export const think = (thinking: string): Part => ({ thinking });
export const call = (tool: string, input: object): Part => ({ tool, input });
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

  /** The blocks that the last request had from the user and from tools. */
  get heard(): Block[] {
    const said = this.requests.at(-1)?.messages.filter(({ role }) => role === 'user') ?? [];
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
    const reply = this.#replies.shift() ?? ['Done.'];
    if ('refusal' in reply) refuse(response, reply.refusal);
    else await stream(response, reply, body.model);
  }
}

function refuse(response: ServerResponse, message: string) {
  response.writeHead(400, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ type: 'error', error: { type: 'invalid_request_error', message } }));
}

let lastId = 0;

async function stream(response: ServerResponse, parts: Iterable<Part> | AsyncIterable<Part>, model: string) {
  const send = (type: string, fields: object) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  let [index, open] = [-1, ''];
  const delta = (delta: object) => send('content_block_delta', { index, delta });
  const end = () => {
    if (open === 'thinking') delta({ type: 'signature_delta', signature: 'signed' });
    if (open) send('content_block_stop', { index });
  };
  const begin = (type: string, fields: object) => {
    if (type === open && type !== 'tool_use') return;
    end();
    open = type;
    send('content_block_start', { index: ++index, content_block: { type, ...fields } });
  };

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const usage = { input_tokens: 24_000, output_tokens: 300 };
  send('message_start', { message: { id: `msg_${++lastId}`, role: 'assistant', model, content: [], usage } });
  for await (const part of parts) {
    if (typeof part === 'string') {
      begin('text', { text: '' });
      delta({ type: 'text_delta', text: part });
    } else if ('thinking' in part) {
      begin('thinking', { thinking: '' });
      delta({ type: 'thinking_delta', ...part });
    } else if ('tool' in part) {
      begin('tool_use', { id: `toolu_${++lastId}`, name: part.tool, input: {} });
      delta({ type: 'input_json_delta', partial_json: JSON.stringify(part.input) });
    } else {
      await part.wait;
    }
  }
  end();
  send('message_delta', { delta: { stop_reason: open === 'tool_use' ? 'tool_use' : 'end_turn' }, usage });
  send('message_stop', {});
  response.end();
}
