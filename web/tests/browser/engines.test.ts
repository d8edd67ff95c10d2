// The real Claude Code and Codex, on the scripted model.

import { expect } from 'vitest';
import { call, gate, think } from '../support/model';
import type { Tab } from '../support/tab';
import { atDesk, onPhone } from '../support/world';

/** An engine's start is slow on a busy computer. */
const PATIENCE_MS = 60_000;
const options = ['Red', 'Blue'].map((label) => ({ label, description: `The ${label} one` }));
const COLOUR = { question: 'Which colour?', header: 'Colour', options };

async function begin(tab: Tab, cwd: string, engine: string, mode: RegExp) {
  tab.page.setDefaultTimeout(PATIENCE_MS);
  await tab.go('new', { cwd });
  await tab.press(/^Engine/, engine, /^Approval mode/, mode);
  await tab.send('Paint it');
}

async function stopTheTask(tab: Tab) {
  await tab.press('Tasks 1');
  await expect
    .poll(() => tab.press('Output').then(() => tab.sheet.locator('pre').allTextContents()))
    .toContainEqual(expect.stringContaining('drying'));
  await tab.expectAccessible();
  await tab.control('Stop', tab.sheet).click();
  await tab.sees('Nothing is running in the background');
}

onPhone('Claude Code’s questions, plan, subagents and background tasks', async (world) => {
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.findClaudeCode());
  model.script(
    [call('AskUserQuestion', { questions: [{ ...COLOUR, multiSelect: false }] })],
    [call('TaskCreate', { subject: 'Paint the shed', description: 'All of it' })],
    [call('Agent', { description: 'Scout', prompt: 'Find paint', run_in_background: false })],
    ['Found some paint.'],
    [call('Bash', { command: 'echo drying; touch wet; sleep 600', description: 'Dry', run_in_background: true })],
  );
  await begin(tab, daemon.project, 'Claude Code', /^Ask first/);
  await page.getByRole('radio', { name: /Blue/ }).check();
  await tab.expectAccessible();
  await tab.press('Answer', 'Allow');
  await tab.sees('Done.');
  expect(JSON.stringify(model.heard)).toMatch(/Which colour\?.{1,8}Blue/);

  await page.reload();
  await tab.press(/^Question/);
  await tab.sees('→ Blue');
  await tab.press('Plan 0/1');
  await tab.sees('Paint the shed', tab.sheet);
  await tab.press('Close', 'Subagents 1', /^Scout/);
  await tab.sees('Found some paint.', tab.sheet);
  await tab.press('Close', 'Close');
  await stopTheTask(tab);
});

atDesk('Claude Code’s plan and edit are allowed from the home screen', async (world) => {
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.findClaudeCode());
  page.setDefaultTimeout(PATIENCE_MS);
  const [file_path, last] = [`${daemon.project}/shed.txt`, gate()];
  model.script(
    ...model.proposal('## Steps\n\n1. Paint the **shed**'),
    [call('Write', { file_path, content: 'blue\n' })],
    [last, 'Painted.'],
  );
  await daemon.call('user_message', {
    session: await daemon.session('plan', { engine: 'claude' }),
    content: 'Paint it',
  });
  await tab.sees('shed', page.getByRole('article', { name: 'Go ahead with this plan?' }).locator('strong'));
  await tab.expectAccessible();
  await tab.press('Allow');
  await tab.sees('blue', page.getByRole('article', { name: 'Make this change?' }).locator('.added'));
  await tab.press('Allow');
  await expect.poll(() => daemon.has('shed.txt')).toBe(true);
  await expect.poll(() => tab.sent.findLast(({ op }) => op.endsWith('watch'))?.op).toBe('unwatch');
  last.open();
  await tab.seesNo('Running');
  await tab.press(/^Paint it/);
  await tab.sees('blue', tab.conversation.locator('.added'));
});

atDesk('Codex’s plan, patch, subagents and background tasks', async (world) => {
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.findCodex());
  const patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: shed.txt\n+blue\n*** End Patch\nEOF";
  const outside = { sandbox_permissions: 'require_escalated', justification: 'It needs air', yield_time_ms: 250 };
  const searching = gate();
  model.scriptSubagent('Find paint', [searching, 'Found some paint.']);
  model.script(
    [think('A shed.'), call('update_plan', { plan: [{ step: 'Paint the shed', status: 'in_progress' }] })],
    [call('exec_command', { cmd: patch })],
    [call('multi_agent_v1::spawn_agent', { message: 'Find paint' })],
    [call('exec_command', { cmd: 'while sleep 0.2; do echo drying; done', ...outside })],
  );
  await begin(tab, daemon.project, 'Codex', /^Ask first/);
  await tab.sees('blue', page.getByRole('article', { name: 'Make this change?' }).locator('.added'));
  await tab.press('Allow');
  await tab.sees('It needs air', page.getByRole('article', { name: 'Run this command?' }));
  await tab.press('Allow');
  await tab.sees('Done.');
  expect(daemon.read('shed.txt')).toBe('blue\n');

  await page.reload();
  await tab.sees('blue', tab.conversation.locator('.added'));
  await tab.press('Plan 0/1');
  await tab.sees('Paint the shed', tab.sheet);
  await tab.press('Close', 'Subagents 1', /^Find paint/);
  await tab.sees('Find paint', tab.sheet.locator('.message'));
  searching.open();
  await tab.sees('Found some paint.', tab.sheet);
  await tab.press('Close', 'Close');
  await stopTheTask(tab);
});

onPhone('Codex’s question takes an answer in the user’s own words', async (world) => {
  const { daemon, tab, model } = await world.atHome((daemon) => daemon.findCodex());
  model.script([call('message_user::request_user_input', { questions: [{ ...COLOUR, id: 'colour' }] })]);
  await begin(tab, daemon.project, 'Codex', /^Plan/);
  await tab.field('Your own answer').fill('Moss green');
  await tab.press('Answer');
  await tab.sees('Done.');
  expect(JSON.stringify(model.requests.at(-1))).toContain('Moss green');
});
