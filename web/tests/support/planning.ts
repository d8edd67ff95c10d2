// Projects, a dispatch and a ledger, set up behind the page's back.

import { join } from 'node:path';
import type { Daemon } from './daemon';
import { call, type Reply } from './model';

const DAY_MS = 86_400_000;

/** Adds the projects `shop` and `blog`. */
export async function addProjects(daemon: Daemon) {
  daemon.write('../blog/index.md', '# Blog\n');
  for (const path of [daemon.project, join(daemon.project, '../blog')]) await daemon.call('project_add', { path });
}

/** Scripts a dispatcher that plans these tasks, waits for their approval, sends them all, and ends on this summary. */
export function scriptDispatch(
  { model }: Daemon,
  tasks: [project: string, title: string, ...Reply[]][],
  summary: string,
) {
  for (const [, title, ...replies] of tasks) model.scriptSubagent(`${title}.`, ...replies);
  model.script(
    [call('plan_tasks', { tasks: tasks.map(([project, title]) => ({ project, title, prompt: `${title}.` })) })],
    ['The plan is ready.'],
    tasks.map((_, index) => call('send_task', { task: index + 1 })),
    // Whichever of its turns is the last, its reply is the summary.
    ...Array.from({ length: tasks.length + 1 }, () => [summary]),
  );
}

/** Writes the ledger of a daemon that has not started. Each turn was so many days ago. */
export function seedLedger(daemon: Daemon, turns: [daysAgo: number, fields: object][]) {
  const rows = turns.map(([daysAgo, fields], index) => {
    const at = Date.now() - daysAgo * DAY_MS;
    const tokens = {
      input_tokens: 9000,
      cached_input_tokens: 0,
      cache_write_tokens: 0,
      output_tokens: 1000,
      reasoning_tokens: 0,
    };
    const source = { engine: 'jucode', model: 'scripted', channel_kind: 'third_party', channel: 'anthropic' };
    const turn = { turn_id: `t${index}`, session: 'earlier', cwd: daemon.project, started_at: at, ended_at: at };
    return JSON.stringify({ ...turn, ...source, ...tokens, requests: 1, upload: false, ...fields });
  });
  daemon.write('../../.jucode/daemon/usage.jsonl', `${rows.join('\n')}\n`);
}
