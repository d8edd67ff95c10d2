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

onPhone('a card says that it expired when the daemon restarts under it', async (world) => {
  const { daemon, tab, model } = await world.inSession('manual');
  model.script([bash('touch ran')]);
  await tab.send('Work');
  await tab.press('Changes', 'The conversation needs you');
  await tab.sees('Run this command?');
  await daemon.stop('SIGKILL');
  await daemon.start();
  await tab.sees('This request expired before it was answered: touch ran');
  await tab.sees('Stopped');
  expect([await tab.control('Allow').count(), daemon.has('ran')]).toEqual([0, false]);
});

atDesk('the second half of a double click does not answer the next card', async (world) => {
  const { daemon, tab, page, model } = await world.inSession('manual');
  model.script([bash('touch first')], [bash('touch second')]);
  await tab.send('Work');
  await tab.press('Allow');
  await tab.sees('touch second', page.getByRole('article'));
  await tab.control('Allow').hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await tab.press('Deny');
  await tab.sees('Done.');
  expect([daemon.has('first'), daemon.has('second')]).toEqual([true, false]);
});
