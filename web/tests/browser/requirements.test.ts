// Requirements: the board, the start gate and agents' proposals.

import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { act, withAgent } from '../support/agents';
import { call, gate } from '../support/model';
import { addProjects } from '../support/planning';
import type { Tab } from '../support/tab';
import { atDesk, everywhere, onPhone } from '../support/world';

const SHOT = { name: 'shot.png', mimeType: 'image/png', buffer: readFileSync('public/icon-192.png') };

const stepOf = ({ page }: Tab) => page.locator('[aria-current=step]');

everywhere('a requirement goes from a note through understanding, plan and work to review', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  await addProjects(daemon);
  await tab.press('Requirements');
  await tab.press('Project: shop', /^blog/);
  await tab.box.fill('Add a health check');
  await page.locator('input[type=file]').setInputFiles(SHOT);
  await tab.control(/^Open .*shot\.png/).waitFor();
  await page.reload();
  await tab.sees('Note it now');
  await tab.press('Send');
  await tab.sees(/R-1.*Add a health check.*blog/s, page.getByRole('group', { name: 'Ideas' }));
  await expect.poll(() => tab.box.inputValue()).toBe('');
  await tab.expectAccessible();

  // Longer than the end of a reply that the list carries.
  model.script([`You want a **/health** route.\n\n${'It stays small. '.repeat(300)}`], ['1. Add the route']);
  await tab.press(/^R-1/);
  await page.locator('.images img').waitFor();
  await tab.press('Start');
  await tab.field('Anything to add?').fill('No database');
  await tab.expectAccessible();
  await tab.control('Start', tab.sheet).click();
  await tab.sees('Did it understand you?');
  await tab.sees('You want a /health route.');
  await tab.sees('Understand', stepOf(tab));
  expect(model.heardTexts.join()).toMatch(/Add a health check.*No database/s);
  await expect.poll(() => page.title()).toBe('(1) JuCode');
  await tab.expectAccessible();

  await tab.box.fill('Answer in JSON');
  await tab.press('Confirm and plan');
  await tab.sees('Go ahead with this plan?');
  expect([model.heardTexts.at(-1), await tab.box.inputValue()]).toEqual([
    expect.stringContaining('Answer in JSON'),
    '',
  ]);

  model.script([call('write', { path: 'health.ts', content: 'ok' })], ['The route is there.']);
  await tab.press('Open the session');
  await tab.sees('Add the route', tab.conversation);
  await tab.sees('Plan', stepOf(tab));
  await tab.expectAccessible();
  await tab.press('Confirm and start');
  await tab.sees('The route is there.');
  expect(daemon.read('../blog/health.ts')).toBe('ok');

  // As a notification opens it.
  await page.goto(`${daemon.proxy.address()}remote?requirement=R-1`);
  await tab.sees('Review', stepOf(tab));
  model.script(['It answers 200.']);
  await tab.send('What does it answer?');
  await tab.sees('It answers 200.');
  await tab.press('Mark as done');
  await tab.control('Reopen').waitFor();
  await tab.go('requirements');
  await tab.sees('Add a health check', page.getByRole('group', { name: 'Closed' }));
});

atDesk('one is noted and started in a session, then edited and deleted', async (world) => {
  const { daemon, tab, page, session } = await world.inSession();
  await addProjects(daemon);
  await tab.press('Session options', 'Note a requirement');
  await tab.control('Project: shop').waitFor();
  await tab.send('Round once');
  await tab.sees('Noted as R-1');
  await tab.open(session);
  await tab.press('Session options', 'Start on a requirement', /^Round once/);
  await page.getByRole('switch', { name: 'Agree a plan too' }).click();
  await tab.press('Start');
  await tab.control('Confirm and start').waitFor();

  await tab.press('R-1');
  await tab.sees('Noted in a session');
  await tab.press('Requirement options', 'Edit');
  await tab.field('What you want').fill('Round once, after the tax');
  await page.reload();
  await tab.press('Requirement options', 'Edit', 'Save');
  await page.getByRole('heading', { name: 'Round once, after the tax' }).waitFor();
  await tab.press(/^Unlink/, 'End the gate');
  await tab.control('Start').waitFor();
  await tab.press('Requirement options', 'Delete', 'Delete');
  await tab.sees('Note it now, start it later');
});

onPhone('work that a crash cut off is not offered for review', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  const session = await daemon.session();
  await daemon.call('requirement_create', { text: 'Retry the webhooks' });
  await daemon.call('requirement_link', { requirement: 'R-1', session });
  await page.goto(`${daemon.proxy.address()}remote?requirement=R-1`);
  model.script(['Half of it', gate()]);
  await tab.send('Begin');
  await tab.sees('Half of it');
  await daemon.stop('SIGKILL');
  await daemon.start();
  await tab.sees('Its turn was stopped');
  await tab.sees('Work', stepOf(tab));
  await tab.seesNo('To review');
  await tab.expectAccessible();
  await tab.send('Go on');
  await tab.control('Mark as done').waitFor();
});

onPhone('a note whose reply was lost is noted once', async (world) => {
  const { daemon, tab, page } = await world.atHome();
  await page.routeWebSocket(/./, (socket) => {
    socket.connectToServer().onMessage((frame) => {
      if (`${frame}`.includes('"requirement_created"')) void socket.close();
      else socket.send(frame);
    });
  });
  await tab.go('requirements');
  await page.reload();
  await tab.sees('Note it now');
  await tab.send('Dark mode');
  await tab.sees('Not connected');
  await page.reload();
  await tab.control(/^R-1/).waitFor();
  expect(await tab.box.inputValue()).toBe('Dark mode');
  await tab.press('Send');
  await tab.sees('Noted as R-1');
  expect((await daemon.call('requirement_list', {})).requirements).toHaveLength(1);
});

onPhone('an agent’s proposals are decided on Home', async (world) => {
  const { daemon, tab, page } = await withAgent(world);
  await daemon.call('requirement_create', { text: 'Drop Node 18' });
  await act(daemon, [
    call('requirements', { action: 'propose_create', text: 'Pin the versions', reason: 'Two builds broke' }),
    call('requirements', { action: 'propose_close', requirement: 'R-1', outcome: 'done', reason: 'It is gone' }),
  ]);
  const card = (name: string) => page.getByRole('article', { name: `Night watch ${name}` });
  await tab.sees('Two builds broke', card('proposes a requirement'));
  await tab.expectAccessible();
  await tab.control('Accept', card('proposes a requirement')).click();
  await tab.seesNo('Two builds broke');
  await tab.control('Turn down', card('thinks this is done')).click();
  await tab.seesNo('It is gone');
  const { requirements } = await daemon.call('requirement_list', {});
  expect(requirements.map(({ status }) => status)).toEqual(['idea', 'idea']);
});
