// An MCP server on stdio that misbehaves as its first argument says. It notes what it hears in heard.jsonl.
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const [mode, amount] = process.argv.slice(2);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const text = (text) => ({ content: [{ type: 'text', text }] });
const tool = (name, more) => ({ name, inputSchema: { type: 'object' }, ...more });

let tools = ['work', 'hang', 'die', 'grow', 'long', 'huge', 'refuse', 'fail', 'odd.name'].map((name) => tool(name));
tools.push(tool('look', { annotations: { readOnlyHint: true } }));
if (mode === 'many') tools = Array.from({ length: amount }, (_, index) => tool(`t${index}`));
if (mode === 'flawed') tools = [tool('work'), { description: 'no name' }, tool('work'), { name: 'bare' }];
if (mode === 'dead') {
  console.error(`no luck with ${process.env.SHOP_TOKEN} and ${process.env.SHOP_CONNECTION}`);
  process.exit(3);
}
if (mode === 'flood') {
  const noise = [
    'a banner',
    '{"broken":',
    '{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"noise"}}',
    '{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}',
  ];
  const pour = (stream, chunk) => stream.write(chunk, () => setImmediate(pour, stream, chunk));
  pour(process.stdout, `${noise.join('\n')}\n`.repeat(20));
  pour(process.stderr, 'noise\n'.repeat(1000));
}

const calls = {
  hang: () => undefined,
  die: () => process.exit(7),
  grow() {
    tools = [...tools.slice(1), tool('grown')];
    send({ method: 'notifications/tools/list_changed' });
    return { result: text('grew') };
  },
  long: () => ({ result: text(`first\n${'项目\n'.repeat(30000)}last \ud83d`) }),
  huge: () => ({ result: text('x'.repeat(17 << 20)) }),
  refuse: () => ({ error: { code: -32602, message: 'no such order' } }),
  fail: () => ({ result: { ...text('out of stock'), isError: true } }),
};

function answer({ method, params }) {
  if (method === 'initialize') {
    const serverInfo = { name: 'fake', version: '1' };
    return { result: { protocolVersion: '2025-06-18', capabilities: { tools: { listChanged: true } }, serverInfo } };
  }
  if (method === 'tools/list') {
    const start = Number(params?.cursor ?? 0);
    const nextCursor = start + 100 < tools.length ? `${start + 100}` : undefined;
    return { result: { tools: tools.slice(start, start + 100), nextCursor } };
  }
  if (method === 'tools/call') return (calls[params.name] ?? (() => ({ result: text(`did ${params.name}`) })))();
}

for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  if (message.method !== 'tools/list') appendFileSync('heard.jsonl', `${line}\n`);
  const reply = mode === 'mute' ? undefined : answer(message);
  if (reply) send({ id: message.id, ...reply });
}
process.exit(0);
