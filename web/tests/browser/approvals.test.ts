// Cards that wait for a person.

import { expect } from 'vitest';
import { bash, call, gate } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

everywhere('a command is allowed and an edit is denied', async (world) => {
  const { daemon, tab, page, model } = await world.inSession('manual');
  model.script([bash('echo ran >> log')], [call('write', { path: 'new.txt', content: 'fresh line\n' })]);
  await tab.send('Work');
  await tab.sees('echo ran >> log', page.getByRole('article', { name: 'Run this command?' }));
  expect(daemon.has('log')).toBe(false);
  await tab.press('Allow');
  await tab.sees('fresh line', page.getByRole('article', { name: 'Make this change?' }).locator('.added'));
  await tab.expectAccessible();
  await tab.press('Deny');
  await tab.sees('Done.');
  expect([daemon.read('log'), daemon.has('new.txt')]).toEqual(['ran\n', false]);
});

atDesk('a card survives a reload, clears in every window, and "always" holds', async (world) => {
  const { daemon, tab, page, model, session } = await world.inSession('manual');
  const other = await world.tab();
  await other.pair(daemon);
  await other.open(session);
  model.script([bash('echo ran >> log')], [bash('echo ran >> log')]);
  await tab.send('Work');
  await other.sees('Run this command?');
  await page.reload();
  await tab.press('Always…', 'In this session');
  await other.sees('Done.');
  await other.seesNo('Run this command?');
  expect(daemon.read('log')).toBe('ran\nran\n');
});

onPhone('every control is in reach above an iPhone’s keyboard and home bar', async (world) => {
  const { daemon, tab, page, model } = await world.inSession('manual');
  const expectInReach = async (bottom: number) => {
    for (const name of ['Send', 'Stop', 'Allow', 'Deny']) {
      const reachable = (button: HTMLElement, bottom: number) => {
        const box = button.getBoundingClientRect();
        const hits = (y: number) => button.contains(document.elementFromPoint(box.x + box.width / 2, y));
        return box.height >= 44 && box.bottom <= bottom && hits(box.top + 2) && hits(box.bottom - 2);
      };
      await expect.poll(() => tab.control(name).evaluate(reachable, bottom), { message: name }).toBe(true);
    }
  };
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Emulation.setSafeAreaInsetsOverride', { insets: { top: 47, bottom: 34 } });
  model.script([bash(`${'true\n'.repeat(40)}touch ran`)], [gate()]);
  await tab.send('Work');
  await tab.box.fill('A draft\nof\nmany\nlines\nthat\ngrows');
  await expectInReach(844 - 34);

  // iOS lays its keyboard over the page: only the visual viewport shrinks.
  await page.evaluate(() => {
    Object.defineProperty(visualViewport, 'height', { value: 450 });
    visualViewport?.dispatchEvent(new Event('resize'));
  });
  await expectInReach(450);
  await tab.setHidden(true);
  await tab.setHidden(false);
  await expectInReach(450);
  await tab.control('Allow').tap();
  await tab.control('Stop').tap();
  await expect.poll(() => daemon.has('ran')).toBe(true);
  expect(await tab.box.inputValue()).toContain('A draft');
});

onPhone('after a crash in mid-command the page asks whether it finished', async (world) => {
  const { daemon, tab, model } = await world.inSession('full-access');
  model.script([bash('echo ran >> log; sleep 600')]);
  await tab.send('Work');
  await expect.poll(() => daemon.has('log')).toBe(true);
  await daemon.stop('SIGKILL');
  await daemon.start();
  await tab.sees('Did this finish?');
  await tab.send('Carry on');
  await tab.expectAccessible();
  await tab.press('Go on');
  await tab.sees('Done.');
  await tab.seesNo('Did this finish?');
  expect(daemon.read('log')).toBe('ran\n');
});

everywhere('Claude Code’s questions, plan, subagents and background tasks', async (world) => {
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.findClaudeCode());
  page.setDefaultTimeout(60_000);
  const options = ['Red', 'Blue'].map((label) => ({ label, description: `The ${label} one` }));
  model.script(
    [call('AskUserQuestion', { questions: [{ question: 'Which colour?', header: 'Colour', options, multiSelect: false }] })],
    [call('TaskCreate', { subject: 'Paint the shed', description: 'All of it' })],
    [call('Agent', { description: 'Scout', prompt: 'Find paint', run_in_background: false })],
    ['Found some paint.'],
    [call('Bash', { command: 'echo drying; touch wet; sleep 600', description: 'Dry', run_in_background: true })],
  );
  await tab.go('new', { cwd: daemon.project });
  await tab.press(/^Engine/, 'Claude Code', /^Approval mode/, /^Ask first/);
  await tab.send('Paint it');
  await page.getByRole('radio', { name: /Blue/ }).check();
  await tab.expectAccessible();
  await tab.press('Answer', 'Allow');
  await tab.sees('Done.');
  expect(JSON.stringify(model.heard)).toMatch(/Which colour\?.{1,8}Blue/);

  await tab.press('Plan 0/1');
  await tab.sees('Paint the shed', tab.sheet);
  await tab.press('Close', 'Subagents 1', /^Scout/);
  await tab.sees('Found some paint.', tab.sheet);
  await tab.press('Close', 'Close', 'Background tasks 1');
  await expect.poll(() => daemon.has('wet')).toBe(true);
  await tab.press('Output');
  await tab.sees('drying', tab.sheet);
  await tab.expectAccessible();
  await tab.control('Stop', tab.sheet).click();
  await tab.sees('Nothing is running in the background');
});
