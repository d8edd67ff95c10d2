// An MCP server with one tool, whose schema allows one value and whose result is its arguments.
import { createInterface } from 'node:readline';

const inputSchema = {
  type: 'object',
  properties: { format: { const: 'short' } },
  required: ['format'],
  additionalProperties: false,
};
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'fixed', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'status', description: 'Tells the status.', inputSchema }] }),
  'tools/call': (params) => ({ content: [{ type: 'text', text: JSON.stringify(params.arguments) }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = methods[method] ? { result: methods[method](params) } : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
