// A server on the official SDK that speaks only the protocol without `initialize`, on stdio or, with `http`, on loopback.
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { Readable } from 'node:stream';

const sdk = createRequire(new URL('../../../engines/', import.meta.url));
const { McpServer, createMcpHandler } = sdk('@modelcontextprotocol/server');

let hasGrown = false;
function build(announce) {
  const server = new McpServer({ name: 'modern', version: '1' });
  const addTool = () => server.registerTool('grown', {}, () => ({ content: [] }));
  server.registerTool('grow', {}, () => {
    hasGrown = true;
    (announce ?? addTool)();
    return { content: [{ type: 'text', text: 'grew' }] };
  });
  if (hasGrown) addTool();
  return server;
}

if (process.argv[2] === 'http') {
  const handler = createMcpHandler(() => build(() => handler.notify.toolsChanged()), { legacy: 'reject' });
  const http = createServer(async (request, response) => {
    const { method, headers } = request;
    if (request.url === '/moved') return response.writeHead(307, { location: '/mcp' }).end();
    const body = method === 'POST' ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await handler.fetch(new Request(`http://${headers.host}${request.url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  });
  http.listen(0, '127.0.0.1', () => console.log(`port ${http.address().port}`));
} else {
  sdk('@modelcontextprotocol/server/stdio').serveStdio(() => build(), { legacy: 'reject' });
}
