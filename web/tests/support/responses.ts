// A scripted reply as the events of OpenAI's Responses, which Codex is given. Each part is one whole item.

import type { Part, Parts, Send } from './model';

let lastId = 0;

function itemOf(part: Exclude<Part, { wait: unknown }>) {
  if (typeof part === 'string') {
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: part }] };
  }
  if ('thinking' in part) return { type: 'reasoning', summary: [{ type: 'summary_text', text: part.thinking }] };
  const [name, namespace] = part.tool.split('::').reverse();
  return { type: 'function_call', call_id: `call_${++lastId}`, name, namespace, arguments: JSON.stringify(part.input) };
}

export async function streamResponses(send: Send, parts: Parts) {
  const response = { id: `resp_${++lastId}` };
  send('response.created', { response });
  for await (const part of parts) {
    if (typeof part !== 'string' && 'wait' in part) await part.wait;
    else send('response.output_item.done', { item: { id: `item_${++lastId}`, ...itemOf(part) } });
  }
  const usage = { input_tokens: 24_000, output_tokens: 300, total_tokens: 24_300 };
  send('response.completed', { response: { ...response, usage } });
}
