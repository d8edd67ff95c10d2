// A folder's changes, files and terminals.

import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { call } from '../support/model';
import type { Tab } from '../support/tab';
import { atDesk, everywhere, onPhone } from '../support/world';

const screen = (tab: Tab) => tab.page.locator('.xterm-rows');

/** Types a line at the shell's prompt. */
async function run(tab: Tab, line: string) {
  await tab.sees(/[$#]\s*$/, screen(tab));
  await tab.field('Terminal input').pressSequentially(`${line}\n`);
}

everywhere('changes follow the agent’s work, and files can be read', async (world) => {
  const { daemon, tab, page, model, session } = await world.inSession('full-access');
  daemon.commit({ 'src/main.rs': 'fn old() {}\n', 'README.md': '# Shop\n', 'data.bin': '\0\x01' });
  await tab.press('Changes');
  await tab.sees('Nothing has changed');
  model.script([call('write', { path: 'src/main.rs', content: 'fn new() {}\n' })]);
  daemon.write('icon.png', readFileSync('public/icon-192.png'));
  await daemon.turn(session, 'Rename it');
  const changes = page.getByRole('region', { name: 'Changes' });
  await tab.sees('main · 2 changed files');
  await tab.sees('fn old() {}', changes.locator('.removed'));
  await tab.sees('fn new() {}', changes.locator('.added'));
  await tab.expectAccessible();

  await tab.press('Files', 'src', /^main\.rs/);
  await tab.sees('fn', page.locator('.hljs-keyword'));
  await tab.expectAccessible();
  await tab.press('Up one folder', 'Up one folder', /^README\.md/);
  await page.getByRole('heading', { name: 'Shop', exact: true }).waitFor();
  await tab.press('Up one folder', /^data\.bin/);
  await tab.sees('This file is not text');
  await tab.press('Up one folder', /^icon\.png/);
  await expect
    .poll(() => page.getByAltText('icon.png').evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBe(192);
});

everywhere('a terminal finds its shell again after a lost connection and a reload', async (world) => {
  const { daemon, tab, page, proxy, session } = await world.inSession();
  await tab.go('session', { id: session, panel: 'terminal' });
  await run(tab, 'kept=你好; until [ -e go ]; do sleep 0.05; done; echo mis""sed; touch said');
  await tab.sees('touch said', screen(tab).locator('..'));
  await tab.expectAccessible();
  proxy.down();
  await tab.sees('Offline');
  daemon.write('go', '');
  await expect.poll(() => daemon.has('said')).toBe(true);
  proxy.up();
  await tab.sees('missed', screen(tab));

  await page.reload();
  await tab.sees('missed', screen(tab));
  await run(tab, 'echo "[$kept]"');
  await expect.poll(() => screen(tab).textContent()).toContain('[你好]');
  await run(tab, 'exit 7');
  await tab.sees('The shell ended with code 7');
});

onPhone('the key row has the keys that a phone lacks', async (world) => {
  const { daemon, tab, session } = await world.inSession();
  await tab.go('session', { id: session, panel: 'terminal' });
  await run(tab, 'stty raw -echo; echo re""ady; head -c 7 > keys');
  await tab.sees('ready', screen(tab));
  await tab.press('Esc', 'Tab', '^C', 'Up', 'Ctrl');
  await tab.page.keyboard.type('d');
  await expect.poll(() => daemon.read('keys')).toBe('\x1b\t\x03\x1b[A\x04');
});

atDesk('a terminal that another window took can be taken back, and ended', async (world) => {
  const { daemon, tab, session } = await world.inSession();
  const other = await world.tab();
  await tab.go('session', { id: session, panel: 'terminal' });
  await run(tab, 'echo fir""st');
  await other.signIn(daemon);
  await other.go('project', { cwd: daemon.project, panel: 'terminal' });
  await other.sees('first', screen(other));
  await tab.press('Use it here');
  await other.sees('This terminal is open in another window');
  await tab.press('End this terminal');
  await tab.sees('No terminal is open');
  await expect.poll(async () => (await daemon.call('term_list', {})).terms).toEqual([]);
});

onPhone('a finger scrolls a terminal and a pager, and the key row pastes', async (world) => {
  const { tab, page, daemon, session } = await world.inSession();
  const devtools = await page.context().newCDPSession(page);
  const drag = async (from: number, to: number) => {
    const touch = (type: 'touchStart' | 'touchMove', y: number) =>
      devtools.send('Input.dispatchTouchEvent', { type, touchPoints: [{ x: 200, y }] });
    await touch('touchStart', from);
    for (let step = 1; step <= 5; step++) await touch('touchMove', from + ((to - from) * step) / 5);
    await devtools.send('Input.dispatchTouchEvent', { type: 'touchEnd', touchPoints: [] });
  };
  await tab.go('session', { id: session, panel: 'terminal' });
  await run(tab, 'seq 1001 1050');
  await tab.sees('1050', screen(tab));
  await tab.seesNo('1001', screen(tab));
  await drag(200, 700);
  await tab.sees('1001', screen(tab));

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const pager = 'printf "\\033[?1049h"; stty raw -echo; echo re""ady; head -c 9 > keys\n';
  await page.evaluate((text) => navigator.clipboard.writeText(text), pager);
  await tab.press('Paste');
  await tab.sees('ready', screen(tab));
  await drag(600, 400);
  await expect.poll(() => daemon.read('keys')).toBe('\x1b[B'.repeat(3));
});
