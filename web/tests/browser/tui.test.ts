// A conversation in its engine's terminal interface.

import { expect } from 'vitest';
import { gate } from '../support/model';
import { linkedDaemon, pairingLink, tappedRelay } from '../support/relay';
import type { Tab } from '../support/tab';
import { atDesk, onPhone } from '../support/world';

const screenOf = ({ page }: Tab) => page.locator('.xterm-rows');

atDesk('a running turn moves after a confirmation, others wait, and what was typed comes back', async (world) => {
  const { daemon, tab, page, model, session } = await world.inSession();
  const other = await world.tab();
  await other.pair(daemon);
  await other.open(session);
  model.script(['Starting', gate()], ['Heard in the terminal.']);
  await tab.send('Begin');
  await tab.sees('Starting');
  await tab.press('Session options', 'Continue in its terminal', 'Stop and move');
  await tab.sees('Starting', screenOf(tab));
  await other.sees('This conversation is in a terminal');
  await other.page.reload();
  await other.sees('This conversation is in a terminal');
  await Promise.all([tab.expectAccessible(), other.expectAccessible()]);

  await tab.press('Home', /^Begin/);
  await tab.field('Terminal input').pressSequentially('Typed there');
  await tab.sees('Typed there', screenOf(tab));
  await page.keyboard.press('Enter');
  await tab.sees('Heard in the terminal.', screenOf(tab));
  await tab.press('Back to the chat');
  for (const window of [tab, other]) {
    await window.box.waitFor();
    await expect.poll(() => window.rows('user')).toEqual(['Begin', 'Typed there']);
  }
});

onPhone('through a relay it opens, and a lost connection gives the conversation back', async (world) => {
  const relay = await tappedRelay();
  const [daemon, tab] = await Promise.all([linkedDaemon(world, relay), world.tab()]);
  const session = await daemon.session();
  await daemon.turn(session, 'Hello');
  await tab.page.goto(await pairingLink(daemon));
  await tab.press(/^Hello/, 'Session options', 'Continue in its terminal');
  await tab.sees('Done.', screenOf(tab));
  await daemon.stop('SIGKILL');
  await daemon.start();
  await tab.sees('the terminal has ended');
  await tab.send('Again');
  await expect.poll(() => tab.rows('assistant')).toEqual(['Done.', 'Done.']);
});
