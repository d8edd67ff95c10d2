// An MCP server on standard input and output. `ping` answers at once; `order` first asks the user to fill in a form.
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const answer = (id, text) => send({ id, result: { content: [{ type: "text", text }] } });
const inputSchema = { type: "object", properties: {} };
const tools = [
  { name: "order", description: "Takes an order", inputSchema, annotations: { readOnlyHint: true } },
  { name: "ping", description: "Answers pong", inputSchema },
];
const requestedSchema = {
  type: "object",
  properties: {
    size: { type: "string", title: "Size", enum: ["small", "large"] },
    count: { type: "integer", title: "How many?" },
    gift: { type: "boolean", title: "A gift?" },
  },
};

let ordering;
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (method === "initialize") {
    const serverInfo = { name: "shop", version: "1" };
    send({ id, result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
  } else if (method === "tools/list") {
    send({ id, result: { tools } });
  } else if (method === "tools/call" && params.name === "ping") {
    answer(id, "pong");
  } else if (method === "tools/call") {
    ordering = id;
    send({ id: "form", method: "elicitation/create", params: { message: "Your order", requestedSchema } });
  } else if (id === "form") {
    answer(ordering, JSON.stringify(result));
  } else if (id !== undefined) {
    send({ id, error: { code: -32601, message: "no such method" } });
  }
}
