// The built-in engine's plans, hunks, subagents and branches.

import { expect } from 'vitest';
import { bash, call, gate } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

everywhere('a plan streams in, outlasts a reload, is sent back and is approved in a mode', async (world) => {
  const { daemon, tab, page, model } = await world.inSession('plan');
  const writing = gate();
  const plan = `First, read.\n\n${'Then, think. '.repeat(20)}\n\nLast, write.`;
  model.script(
    [call('propose_plan', { title: 'Round once', plan }, writing.wait)],
    [call('propose_plan', { title: 'Round and test', plan: 'Also add a test.' })],
    [call('update_plan', { plan: [{ step: 'Touch it', status: 'in_progress' }] })],
    [bash('touch ran')],
  );
  await tab.send('Plan it');
  await tab.sees('First, read.');
  await page.reload();
  await tab.sees('Draft');
  writing.open();
  await tab.sees('Last, write.');
  await tab.press('Revise…');
  await tab.field('What should change?').fill('Test it too');
  await page.reload();
  await tab.press('Revise…', 'Send back');
  await tab.sees('Round and test', page.getByRole('article'));
  await tab.sees('Replaced');
  expect(JSON.stringify(model.heard)).toContain('Test it too');
  expect(await page.locator('[data-row=plan]').count()).toBe(2);
  await tab.expectAccessible();

  await tab.press(/^Carry it out in/, /^Full access/, 'Approve');
  await tab.sees('Done.');
  expect(daemon.has('ran')).toBe(true);
  await page.reload();
  await tab.sees('You approved');
  await tab.press('Plan 0/1');
  await tab.sees('Touch it', tab.sheet);
  expect(await page.getByRole('article').count()).toBe(0);
});

onPhone('only the chosen hunks of an edit are made', async (world) => {
  const { daemon, tab, page, model } = await world.inSession('manual');
  const text = `one\n${'-\n'.repeat(10)}two\n`;
  daemon.write('a.txt', text);
  const edits = ['one', 'two'].map((oldText) => ({ oldText, newText: oldText.toUpperCase() }));
  model.script([call('str_replace', { path: 'a.txt', edits })]);
  await tab.send('Shout');
  await page.getByRole('checkbox', { name: 'a.txt 1 of 2' }).uncheck();
  await tab.expectAccessible();
  await tab.press('Allow 1 of 2');
  await tab.sees('1 of 2 allowed');
  expect(daemon.read('a.txt')).toBe(text.replace('two', 'TWO'));
});

atDesk('a subagent is named on its card, and its report leads to its trace', async (world) => {
  const { tab, page, model } = await world.inSession('manual');
  model.script([call('spawn_agent', { task_name: 'scout', message: 'Look around' })], [call('wait_agent', {})]);
  model.scriptSubagent('Look around', [bash('echo seen')], ['All **clear**.']);
  await tab.send('Delegate');
  await tab.sees('Subagent scout', page.getByRole('article', { name: 'Run this command?' }));
  await tab.press('Allow');
  await tab.sees('Done.');
  await tab.press(/^Wait for subagents/);
  await tab.sees('All clear.', tab.conversation);
  expect(await tab.conversation.textContent()).not.toContain('echo seen');
  await tab.press('Trace of scout');
  await tab.sees('echo seen', tab.sheet);
  await tab.expectAccessible();
});

atDesk('a rewind gives its request back to the window that asked, and the tree leads back', async (world) => {
  const { daemon, tab, page, session } = await world.inSession();
  const other = await world.tab();
  await other.pair(daemon);
  await other.open(session);
  for (const request of ['One', 'Two']) await daemon.turn(session, request);
  await expect.poll(() => tab.heard).toContain('engines');
  await tab.sees('Two', tab.conversation);
  await tab.send('/rewind');
  await tab.control('Two', tab.sheet).click();
  await expect.poll(() => tab.box.inputValue()).toBe('Two');
  await other.sees('is back before that request');
  expect([await other.rows('user'), await other.box.inputValue()]).toEqual([['One'], '']);

  await tab.box.fill('');
  await daemon.turn(session, 'Three');
  await tab.press('Session options', 'Branches');
  await tab.control('Three You are here').waitFor();
  await tab.expectAccessible();
  await tab.control('Two', tab.sheet).click();
  await expect.poll(() => other.rows('user')).toEqual(['One', 'Two']);
  await tab.send('/tree');
  await tab.field('Name of a new branch').fill('idea');
  await tab.press('Branch off');
  await tab.sees('Branch: idea');
  await page.reload();
  await tab.sees('Branch: idea');
});
