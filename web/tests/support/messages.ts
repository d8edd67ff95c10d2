// A scripted reply as the events of Anthropic's Messages, which the built-in engine and Claude Code are given.

import type { Parts, Send } from './model';

let lastId = 0;

export async function streamMessages(send: Send, parts: Parts, model: string) {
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
      const json = JSON.stringify(part.input);
      const half = part.midway ? json.length >> 1 : 0;
      if (half) delta({ type: 'input_json_delta', partial_json: json.slice(0, half) });
      await part.midway;
      delta({ type: 'input_json_delta', partial_json: json.slice(half) });
    } else {
      await part.wait;
    }
  }
  end();
  send('message_delta', { delta: { stop_reason: open === 'tool_use' ? 'tool_use' : 'end_turn' }, usage });
  send('message_stop', {});
}
