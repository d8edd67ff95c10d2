// Starting, finding and putting away sessions.

import { expect } from 'vitest';
import { bash, gate } from '../support/model';
import { seedSessions } from '../support/seed';
import { atDesk, everywhere, onPhone } from '../support/world';

everywhere('a session starts in a chosen folder, model, mode and worktree', async (world) => {
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.commit({ 'a.txt': 'a\n' }));
  await tab.press('New session', /^Project/, 'Another folder…', 'code', 'shop');
  await tab.sees('No folders in here');
  await tab.expectAccessible();
  await tab.press('Use this folder', /^Model/);
  await tab.field('Another model’s name').fill('larger');
  await tab.press('Use', /^Approval mode/, /^Full access/);
  await page.getByRole('switch', { name: 'Own worktree' }).click();
  await tab.expectAccessible();
  model.script([bash('touch made')]);
  await tab.send('Make a file');
  await tab.sees('Done.');
  await tab.sees('shop · JuCode');

  const { sessions } = await daemon.call('session_list', {});
  expect(sessions).toMatchObject([{ title: 'Make a file', cwd: expect.stringContaining('/worktrees/shop-') }]);
  expect([daemon.has(`${sessions[0]?.cwd}/made`), daemon.has('made')]).toEqual([true, false]);
  expect(model.requests[0]?.model).toBe('larger');
});

onPhone('a folder is made for a project, and a bad name or path says why not', async (world) => {
  const { daemon, tab } = await world.atHome();
  await tab.press('New session', /^Project/, 'Another folder…');
  await tab.field('Path').fill('~/nowhere');
  await tab.field('Path').press('Enter');
  await tab.sees('nowhere', tab.sheet.getByRole('alert'));
  await tab.press('Up one folder', 'code', 'New folder');
  await tab.field('Name of the new folder').fill('shop');
  await tab.press('Create and use');
  await tab.sees(/exists/, tab.sheet);
  await tab.field('Name of the new folder').fill('博客 site');
  await tab.press('Create and use');
  await tab.control('Project 博客 site').waitFor();
  expect(daemon.has('../博客 site/.git')).toBe(true);
});

onPhone('the first message of a plain chat is watched from its start', async (world) => {
  const { daemon, tab } = await world.atHome();
  await tab.press('New session');
  await tab.send('What is a monad?');
  await tab.sees('Done.');
  const order = ['session_create', 'watch', 'user_message'];
  expect([...new Set(tab.sent.map(({ op }) => op))].filter((op) => order.includes(op))).toEqual(order);
  expect((await daemon.call('session_list', {})).sessions).toMatchObject([{ chat: true }]);
});

everywhere('home shows what needs me, what runs and what is recent', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  const section = (name: string) => page.locator('main section', { has: page.getByRole('heading', { name }) });
  await daemon.turn(await daemon.session(), 'An old one');
  model.script([bash('echo ran >> log')]);
  await daemon.turn(await daemon.session(), 'One that asks');
  const held = gate();
  model.script(['Hm', held]);
  await daemon.call('user_message', { session: await daemon.session(), content: 'A busy one' });
  await tab.sees('A busy one', section('Running'));
  await tab.sees('An old one', section('shop'));
  await tab.sees('echo ran >> log', section('Needs you'));
  expect(await page.title()).toBe('(1) JuCode');
  await tab.expectAccessible();
  expect(tab.sent.map(({ op }) => op)).not.toContain('watch');

  await tab.press('Put aside', 'Undo', 'Allow');
  await tab.seesNo('Needs you');
  held.open();
  await tab.seesNo('Running');
  await tab.press(/^One that asks/);
  await tab.sees('You allowed');
  expect(daemon.read('log')).toBe('ran\n');
});

everywhere('a session is renamed, archived, found again and deleted', async (world) => {
  const { daemon, tab, page, session } = await world.inSession();
  await daemon.turn(await daemon.session(), 'Another');
  await tab.press('Session options', 'Rename');
  await tab.field('Title').fill('Checkout <b>bug</b>');
  await tab.press('Save');
  await page.getByRole('heading', { name: 'Checkout <b>bug</b>', level: 1 }).waitFor();
  await tab.press('Session options', 'Archive');
  await tab.seesNo('Checkout');

  await tab.press('History');
  await page.getByRole('searchbox').fill('checkout');
  await tab.sees('No sessions here');
  await tab.press('Archived');
  await tab.sees('Checkout');
  await tab.expectAccessible();
  await tab.press(/^Options for Checkout/, 'Delete', 'Delete');
  await tab.sees('No sessions here');
  await tab.go('session', { id: session });
  await tab.sees('This session no longer exists');
});

atDesk('the keyboard alone starts a session and answers its approval', async (world) => {
  const { tab, page, model } = await world.atHome();
  const tabTo = async (name: string, key = 'Tab') => {
    const focused = () => page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);
    for (let presses = 0; presses < 20 && (await focused())?.trim() !== name; presses++) await page.keyboard.press(key);
    await page.keyboard.press('Enter');
  };
  model.script([bash('true')]);
  await tab.sees('Ready when you are');
  await tabTo('New session');
  await tab.box.waitFor();
  await page.keyboard.type('One');
  await page.keyboard.press('Shift+Enter');
  await page.keyboard.type('two\n');
  await tab.sees('Run this command?');
  await tabTo('Allow', 'Shift+Tab');
  await tab.sees('Done.', page.getByRole('status'));
  await page.keyboard.type('Three\n');
  await expect.poll(() => model.heardTexts).toEqual(['One\ntwo', 'Three']);
});

onPhone('a reply that came while the user was away is marked until it is read', async (world) => {
  const { daemon, tab, page, model, proxy, session } = await world.inSession();
  const held = gate();
  model.script(['Hm', held]);
  await tab.send('Think hard');
  await tab.sees('Hm');
  await tab.press('Back');
  await expect.poll(async () => (await daemon.call('session_list', {})).sessions[0]?.watchers).toBe(0);
  proxy.down();
  held.open();
  await daemon.turn(session, 'And more');
  proxy.up();
  await page.reload();
  await tab.sees('New reply');

  await tab.press(/^Think hard/);
  model.script([bash('true')]);
  await daemon.turn(await daemon.session(), 'One that asks');
  await page.getByRole('img', { name: '1 waiting for you elsewhere' }).waitFor();
  await tab.press('Back');
  await tab.control(/^Think hard JuCode/).waitFor();
});

atDesk('a session behind hundreds of newer ones is found by a search and by its link', async (world) => {
  const { daemon, tab, page } = await world.atHome();
  const id = await daemon.session();
  await daemon.turn(id, 'The needle');
  await seedSessions(daemon, 450);
  await page.reload();
  await tab.press('History');
  await page.getByRole('searchbox').fill('needle');
  await tab.sees('The needle', page.getByRole('main'));
  await tab.open(id);
  await page.reload();
  await page.getByRole('heading', { name: 'The needle', level: 1 }).waitFor();
});
