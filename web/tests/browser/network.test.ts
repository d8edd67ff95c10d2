// A bad network is normal.

import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { bash, gate } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

const numbers = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => `${from + index} `);
const counted = (to: number) => [numbers(1, to).join('').trim()];

everywhere('a reply is whole after a lost connection and a reload', async (world) => {
  const { tab, page, model, proxy } = await world.inSession();
  const [first, second, third] = [gate(), gate(), gate()];
  model.script([
    ...numbers(1, 120),
    first,
    ...numbers(121, 300),
    second,
    ...numbers(301, 400),
    third,
    ...numbers(401, 500),
  ]);
  await tab.send('Count');
  await expect.poll(() => tab.rows('assistant')).toEqual(counted(120));
  proxy.down();
  first.open();
  await tab.sees('Offline. Trying to reach');
  await tab.expectAccessible();
  proxy.up();
  await expect.poll(() => tab.rows('assistant')).toEqual(counted(300));
  await tab.seesNo('Offline');
  expect(tab.sent.findLast(({ op }) => op === 'watch')).toHaveProperty('after');

  second.open();
  await page.reload();
  await expect.poll(() => tab.rows('assistant')).toEqual(counted(400));
  third.open();
  await expect.poll(() => tab.rows('assistant')).toEqual(counted(500));
});

everywhere('a message whose acknowledgement is lost runs once', async (world) => {
  const { tab, page, model, proxy } = await world.inSession();
  proxy.loseReplies();
  await tab.send('add a line');
  await expect.poll(() => model.requests.length).toBe(1);
  await tab.sees('Sending…');
  await page.reload();
  await tab.sees('Done.');
  await tab.seesNo('Sending…');
  await tab.send('add a line');
  await expect.poll(() => tab.rows('assistant')).toEqual(['Done.', 'Done.']);

  const [once, again, next] = tab.sent.filter(({ op }) => op === 'user_message').map(({ dedupe_key }) => dedupe_key);
  expect([again === once, next === once]).toEqual([true, false]);
  expect([model.heardTexts, await tab.rows('user')]).toEqual(Array(2).fill(['add a line', 'add a line']));
});

onPhone('messages written while the daemon is down arrive in order when it is back', async (world) => {
  const { daemon, tab, model } = await world.inSession();
  await tab.send('Zero');
  await tab.control('Copy the reply').waitFor();
  await daemon.stop('SIGKILL');
  await tab.sees('Offline');
  await tab.send('One');
  await tab.send('Two');
  await tab.sees('Sends when you’re back online');
  await daemon.start();
  await expect.poll(() => tab.rows('assistant')).toHaveLength(3);
  expect([model.heardTexts, await tab.rows('user')]).toEqual(Array(2).fill(['Zero', 'One', 'Two']));
});

onPhone('back from the background it drops a dead socket and a stalled attempt, and keeps one', async (world) => {
  const { daemon, tab, page, model, proxy, session } = await world.inSession();
  // The page's own clock, so that the 15 s don't depend on how busy this computer is.
  await page.clock.install();
  await page.addInitScript(() => {
    const sockets: WebSocket[] = [];
    const construct = (real: typeof WebSocket, [url]: string[]) => (sockets[sockets.length] = new real(url ?? ''));
    Object.assign(window, { sockets, WebSocket: new Proxy(WebSocket, { construct }) });
  });
  await page.reload();
  await tab.conversation.waitFor();
  await page.clock.pauseAt(Date.now() + 5000);
  proxy.swallow();
  proxy.socketsToStall = 1;
  await tab.setHidden(true);
  model.script(['While you were away']);
  await daemon.turn(session, 'Go');

  await tab.setHidden(false);
  await page.clock.runFor(4000);
  await expect.poll(() => proxy.socketsToStall).toBe(0);
  await page.clock.runFor(10_000);
  await expect.poll(() => page.evaluate('sockets.at(-1).readyState === WebSocket.OPEN')).toBe(true);
  await page.clock.resume();
  await tab.sees('While you were away');
  expect(await page.evaluate('sockets.map((socket) => socket.readyState < WebSocket.CLOSING)')).toEqual([
    false,
    false,
    true,
  ]);
});

atDesk('a socket that falls silent is noticed without any help', async (world) => {
  const { tab, page, proxy } = await world.inSession();
  await page.clock.install();
  await page.reload();
  await tab.conversation.waitFor();
  proxy.swallow();
  await tab.send('Into the void');
  await tab.sees('Sending…');
  await page.clock.runFor(21_000);
  await tab.sees('Done.');
});

onPhone('a hidden page, or one on another screen, attends no session', async (world) => {
  const { daemon, tab, model, session } = await world.inSession('manual');
  const putOff = async () => (await daemon.call('actions_list', {})).actions.length;
  const lastOp = () => tab.sent.findLast(({ op }) => op.endsWith('watch'))?.op;
  await tab.setHidden(true);
  await expect.poll(lastOp).toBe('unwatch');
  model.script([bash('touch ran')]);
  await daemon.turn(session, 'Work');
  expect(await putOff()).toBe(1);
  await tab.setHidden(false);
  await tab.sees('Put off');
  await tab.press('Deny');
  await tab.sees('You denied');
  await tab.press('Back');
  await expect.poll(lastOp).toBe('unwatch');
  expect([await putOff(), daemon.has('ran')]).toEqual([0, false]);
});

onPhone('a photo that takes a minute to arrive is not taken for a dead link', async (world) => {
  const { daemon, tab, page, proxy, session } = await world.inSession();
  daemon.write('photo.png', Buffer.concat([readFileSync('public/icon-192.png'), Buffer.alloc(2_000_000)]));
  await page.clock.install();
  await page.reload();
  await tab.go('session', { id: session, panel: 'files' });
  await tab.sees('photo.png');
  proxy.bytesUntilJam = 300_000;
  await tab.press(/^photo\.png/);
  await expect.poll(() => proxy.bytesUntilJam).toBeLessThan(0);
  await expect.poll(() => tab.heard.findLast((type) => type === 'pong' || type === 'fs_list')).toBe('pong');
  await page.clock.runFor(60_000);
  proxy.flow();
  await page.getByAltText('photo.png').waitFor();
  expect(tab.sent.filter(({ op }) => op === 'fs_image')).toHaveLength(1);
});
