import type { Daemon } from './daemon';
import { call, think } from './model';

/** A user's message, reasoning, a tool call and a reply. */
export const ITEMS_A_TURN = 4;

/** A typical reply. */
export const REPLY = `The total is **rounded twice**, once in \`price()\` and once at checkout.

- Keep amounts in cents until they are shown.
- Round in one place.

\`\`\`ts
const total = items.reduce((sum, item) => sum + item.cents, 0);
\`\`\``;

/** A session of many turns, `Question 1` and on. One runs for real; the rest are copies of its journal's records. */
export async function seedTurns(daemon: Daemon, turns: number): Promise<string> {
  const session = await daemon.session();
  daemon.model.script([think('Where is the total worked out?'), call('ls', {})], [REPLY]);
  await daemon.turn(session, 'Question 1');
  await daemon.call('session_close', { session });

  const journal = `${daemon.home}/.jucode/sessions/${session}/events.jsonl`;
  const lines = daemon.read(journal).trim().split('\n');
  const turn = lines.slice(lines.findIndex((line) => line.includes('"kind":"admitted"')));
  for (let number = 2; number <= turns; number++) {
    for (const line of turn) {
      const copy = line.replace('Question 1', `Question ${number}`).replace(/"(e-\w+|toolu_\d+)"/g, `"$1-${number}"`);
      lines.push(JSON.stringify({ ...JSON.parse(copy), seq: JSON.parse(lines.at(-1) ?? '').seq + 1 }));
    }
  }
  await daemon.stop();
  daemon.write(journal, `${lines.join('\n')}\n`);
  await daemon.start();
  return session;
}

/** A conversation of the project as the original JuCode saved it. */
export function seedOldConversation(daemon: Daemon, id: string, request: string, reply: string) {
  const step = (hash: bigint, byte: number) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  const hash = [...Buffer.from(daemon.project)].reduce(step, 0xcbf29ce484222325n);
  const path = `${daemon.home}/.jucode/sessions/${hash.toString(16).padStart(16, '0')}/${id}`;
  const item = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: reply }] };
  const lines = [
    { type: 'entry', entry: { id: 1, parent_id: null, created_at: 6, kind: { type: 'user', content: request } } },
    { type: 'entry', entry: { id: 2, parent_id: 1, created_at: 6, kind: { type: 'response_item', item } } },
    { type: 'state', state: { leaf_id: 2, branch_heads: {} } },
  ];
  daemon.write(`${path}.jsonl`, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
  daemon.write(`${path}.json`, JSON.stringify({ version: 3, id, label: request }));
}

/** Lists this many more sessions, all newer than the others. */
export async function seedSessions(daemon: Daemon, count: number) {
  await daemon.stop();
  const log = `${daemon.home}/.jucode/daemon/sessions.jsonl`;
  const opening = { kind: 'open', cwd: daemon.project, agent: null, at: Date.now() + 1 };
  const lines = Array.from({ length: count }, (_, index) => JSON.stringify({ ...opening, session: `s${index}` }));
  daemon.write(log, `${daemon.read(log)}${lines.join('\n')}\n`);
  await daemon.start();
}
