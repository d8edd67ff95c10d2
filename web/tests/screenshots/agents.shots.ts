// Agents, their inbox and their schedules.

import { expect } from 'vitest';
import type { ScheduleChange } from '../../src/protocol';
import { act, hire } from '../support/agents';
import type { Daemon } from '../support/daemon';
import { call } from '../support/model';
import { everywhere } from '../support/world';
import { furnish } from './shop';
import { studio } from './studio';

const NIGHT = `The build is **green** again.

- \`cart.test.ts\` failed one run in ten: it read the clock. It now takes the time as a value.
- Three dependencies had patch releases. All tests pass with them.

The move to Vite 9 needs your decision, and is not started.`;

/** Three agents after a night's work, and the session of the one that did most. */
async function staff(daemon: Daemon) {
  await daemon.call('project_add', { path: daemon.project });
  const role = 'Keep the tests green and the dependencies fresh.\n\nFix what is small, and ask about the rest.';
  await hire(daemon, {
    role,
    avatar_seed: 'owl',
    approval_mode: 'auto-edit',
    daily_token_budget: 500_000,
    daily_cost_budget_usd: 5,
  });
  await hire(daemon, {
    agent: 'triage',
    name: 'Triage',
    role: 'Sort new issues, and find duplicates.',
    icon: { kind: 'builtin', id: 'bug' },
    color: '#cf7030',
  });
  await hire(daemon, {
    agent: 'scribe',
    name: 'Scribe',
    role: 'Write the release notes.',
    avatar_seed: 'quill',
    enabled: false,
  });
  const save = async (schedule: ScheduleChange) =>
    (await daemon.call('schedule_save', { schedule: { agent: 'ops', ...schedule } })).schedule.id;
  await save({
    name: 'Weekly clean-up',
    prompt: 'Remove dead code.',
    repeat: 'weekly',
    days: [1, 4],
    time: '18:30',
    enabled: false,
  });
  const nightly = await save({
    name: 'Nightly check',
    prompt: 'Run the tests, and fix what broke.',
    repeat: 'weekdays',
    time: '03:00',
  });
  await act(
    daemon,
    [call('report', { title: 'Four new issues, one duplicate', body: 'None is urgent.' })],
    'triage',
    'Sort this week’s issues',
  );
  daemon.model.script(
    [call('brief', { action: 'write', file: 'memory/flaky-tests.md', content: 'cart.test.ts read the clock.' })],
    [call('timer', { action: 'set', in_seconds: 7200, body: 'See whether CI stayed green' })],
    [
      call('question', {
        title: 'Move to Vite 9 now?',
        body: 'It drops Node 20, which the deploy still uses.',
        default: 'Stay on Vite 8',
        due_in_seconds: 30_000,
      }),
    ],
    [call('report', { title: 'A flaky test is fixed', body: NIGHT })],
    ['The tests pass. I left a report, and one question.'],
  );
  await daemon.call('schedule_run', { schedule: nightly });
  await expect.poll(() => daemon.model.requests).toHaveLength(7);
  return (await daemon.call('agent_get', { agent: 'ops' })).sessions[0]?.session ?? '';
}

everywhere('agents', async (world) => {
  const { daemon, tab, shoot, sheet } = await studio(world, furnish);
  await tab.signIn(daemon);
  await tab.press('Agents');
  await tab.sees('Work that goes on');
  await shoot('agents-empty');
  const session = await staff(daemon);
  await tab.go('home');
  await tab.sees('Move to Vite 9');
  await shoot('agents-home');
  for (const screen of ['agents', 'new-agent', 'inbox'] as const) {
    await tab.go(screen);
    await shoot(`agents-${screen}`);
  }
  await tab.press(/^A flaky test/);
  await tab.sees('needs your decision');
  await shoot('agents-report');
  await tab.open(session);
  await tab.press(/^Set a timer/, /^Write down/, /^Report/);
  await shoot('agents-conversation');

  await tab.go('agent', { id: 'ops' });
  await tab.sees('Delivered');
  await shoot('agent');
  await tab.press('Schedules');
  await tab.sees('stayed green');
  await shoot('agent-schedules');
  await sheet('agent-schedule', /^Weekly clean-up/);
  await tab.press('Brief');
  await tab.sees('flaky-tests');
  await shoot('agent-brief');
  await tab.press(/^Role/);
  await tab.field('Role').fill('Keep the tests green.');
  await daemon.call('agent_update', { agent: 'ops', role: 'Keep the tests green and the docs true.' });
  await tab.press('Save');
  await tab.sees('This changed while');
  await sheet('agent-conflict');
  await tab.go('agent', { id: 'ops', tab: 'settings' });
  await tab.sees('used today');
  await shoot('agent-settings');
  await sheet('agent-avatar', 'Avatar', 'Icon');
  await tab.control('Delete this agent').scrollIntoViewIfNeeded();
  await shoot('agent-brakes');

  await tab.go('settings');
  await tab.press('中文');
  await tab.sees('设置');
  for (const part of ['activity', 'schedules', 'settings'] as const) {
    await tab.go('agent', { id: 'ops', tab: part });
    await shoot(`agent-${part}-zh`);
  }
});
