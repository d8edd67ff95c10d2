// Getting in: links, codes, devices and several computers.

import { expect } from 'vitest';
import { atDesk, everywhere, onPhone } from '../support/world';

const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Safari/604.1';

atDesk('the link from `jucode open` signs in once, and holds no lasting secret', async (world) => {
  const [daemon, tab, late] = await Promise.all([world.daemon(), world.tab(), world.tab()]);
  const link = await daemon.cli('open', '--print');
  await tab.page.goto(link);
  await tab.sees('Ready when you are');
  await tab.sees('scripted');
  await tab.sees('Not set up');
  await tab.expectAccessible();
  expect(tab.page.url()).not.toContain('login');
  expect(link + daemon.log).not.toContain(daemon.token);

  await late.page.goto(link);
  await late.sees('That link has expired or was already used');
});

onPhone('with no engine, the home screen says what to set up', async (world) => {
  const { tab } = await world.atHome((daemon) => daemon.write('../../.jucode/config.json', '{}'));
  await tab.sees('No engine can run yet');
  await tab.sees('ANTHROPIC_API_KEY');
});

everywhere('a typed code pairs, and a wrong one says why not', async (world) => {
  const [daemon, tab] = await Promise.all([world.daemon(), world.tab()]);
  const { code } = await daemon.call('pair_start', {});
  const type = (text: string) =>
    tab
      .field('Pairing code or link')
      .fill(text)
      .then(() => tab.press('Pair'));
  await tab.page.goto(daemon.proxy.address());
  await type('abc');
  await tab.sees('A code has 8 letters and digits');
  await type('2222 2222');
  await tab.sees('That code is wrong');
  await tab.expectAccessible();
  await type(` ${code.slice(0, 4)}-${code.slice(4)} `.toLowerCase());
  await tab.sees('Ready when you are');

  await tab.page.reload();
  await tab.press('Settings');
  await tab.sees('Forget this computer');
  expect(await tab.control(/^Pair a device/).count()).toBe(0);
  expect((await daemon.call('device_list', {})).devices).toHaveLength(1);
});

atDesk('a phone scans the code on the screen, and is cut off when it is revoked', async (world) => {
  const { daemon, tab, page } = await world.atHome();
  await tab.press('Settings', /^Pair a device/);
  const picture = await page.getByAltText('QR code of the pairing link').screenshot();
  await tab.expectAccessible();

  const phone = await world.tab({ viewport: { width: 390, height: 844 } });
  await phone.page.addInitScript(
    (source) => {
      navigator.mediaDevices.getUserMedia = async () => {
        const image = Object.assign(new Image(), { src: source });
        await image.decode();
        const canvas = Object.assign(document.createElement('canvas'), { width: 640, height: 640 });
        setInterval(() => canvas.getContext('2d')?.drawImage(image, 0, 0, 640, 640), 50);
        return canvas.captureStream();
      };
    },
    `data:image/png;base64,${picture.toString('base64')}`,
  );
  await phone.page.goto(daemon.proxy.address());
  await phone.press('Scan a QR code');
  await phone.sees('Ready when you are');
  await tab.sees('Paired with Linux');

  await tab.press('Revoke', 'Revoke');
  await phone.sees('no longer knows this browser');
  await phone.page.reload();
  await phone.sees('no longer knows this browser');

  const token = daemon.token;
  await tab.press('Replace the token');
  await tab.sees('no longer knows this browser');
  expect(daemon.token).not.toBe(token);
});

onPhone('Safari offers to install before it spends the code, and the installed app pairs', async (world) => {
  const daemon = await world.daemon();
  const [safari, app] = await Promise.all([world.tab({ userAgent: IPHONE }), world.tab({ userAgent: IPHONE })]);
  const link = `${daemon.proxy.address()}remote?pair=${(await daemon.call('pair_start', {})).code}`;
  await safari.page.goto(link);
  await safari.sees('Install the app first');
  await safari.expectAccessible();
  expect((await daemon.call('device_list', {})).devices).toEqual([]);

  const manifest = await safari.page.locator('link[rel=manifest]').evaluate((link: HTMLLinkElement) => link.href);
  const { start_url } = await (await fetch(manifest)).json();
  await app.page.goto(new URL(start_url, manifest).href);
  await app.field('Pairing code or link').fill(link);
  await app.press('Pair');
  await app.sees('Ready when you are');
  expect((await daemon.call('device_list', {})).devices).toMatchObject([{ name: 'iPhone · Safari' }]);
});

onPhone('one page holds two computers, and forgets one', async (world) => {
  const [{ daemon, tab, page }, other] = await Promise.all([world.atHome(), world.daemon()]);
  await daemon.turn(await daemon.session(), 'On the first');
  await other.turn(await other.session(), 'On the second');
  await tab.press(/^Computers/, 'Add a computer');
  await tab.field('Pairing code or link').fill((await other.call('pair_start', {})).code);
  await tab.field('Computer’s address').fill(`127.0.0.1:${other.proxy.port}`);
  await tab.press('Pair');
  await tab.sees('On the second');

  await page.reload();
  await tab.press(/^Computers/, new RegExp(`Connected · 127.0.0.1:${daemon.proxy.port}`));
  await tab.sees('On the first');
  await tab.press('Settings', 'Forget this computer', 'Forget', 'Back');
  await tab.sees('On the second');
  expect(await page.evaluate(() => JSON.stringify(localStorage))).not.toContain(`:${daemon.proxy.port}`);
});
