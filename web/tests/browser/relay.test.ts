// Through the real relay: pairing, chatting, and what goes wrong.

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { gate } from '../support/model';
import { linkedDaemon, pairedThrough, pairingLink, startNats, startRelay, tappedRelay } from '../support/relay';
import { Wiretap } from '../support/wiretap';
import { atDesk, onPhone } from '../support/world';

const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Safari/604.1';

onPhone('a link pairs, a turn runs, and the relay can read none of it', async (world) => {
  const tap = await tappedRelay();
  const [daemon, tab] = await Promise.all([linkedDaemon(world, tap), world.tab()]);
  const { link, code } = await daemon.call('pair_link', {});
  await tab.page.goto(link);
  await tab.press('New session');
  daemon.model.script(['The password is swordfish.']);
  await tab.send('What is the password?');
  await tab.sees('swordfish');
  expect(tab.page.url()).not.toContain(code);

  // Larger than a piece, in both directions.
  const large = randomBytes(300_000);
  await tab.page
    .locator('input[type=file]')
    .setInputFiles({ name: 'plans.bin', mimeType: 'text/plain', buffer: large });
  daemon.model.script([`${'界'.repeat(40_000)} The end.`]);
  await tab.send('Read this');
  await expect.poll(async () => (await tab.rows('assistant')).at(-1)).toBe(`${'界'.repeat(40_000)} The end.`);
  expect(readFileSync(/\/\S+plans\.bin/.exec(daemon.model.heardTexts.join(' '))?.[0] ?? '').equals(large)).toBe(true);

  await tab.page.reload();
  await tab.sees('The end.');
  await tab.go('settings');
  await tab.sees(`Through ${tap.host}`);
  await tab.expectAccessible();
  expect((await daemon.call('device_list', {})).devices).toMatchObject([{ name: 'Linux · Chrome' }]);

  const { overheard } = tap;
  // The tap does read what is not encrypted, masked or not.
  for (const clear of ['"challenge"', '"auth"', 'connect?host=']) expect(overheard).toContain(clear);
  expect(overheard.length).toBeGreaterThan(2 * large.length);
  const secrets = [code, 'password', 'swordfish', 'plans.bin', '"hello"', 'user_message', '"name"', daemon.home];
  expect(secrets.filter((secret) => overheard.includes(secret))).toEqual([]);
});

for (const side of ['clientsGoTo', 'hostsGoTo'] as const) {
  const whose = side === 'hostsGoTo' ? 'computer' : 'phone';
  onPhone(`in a cluster, the ${whose}'s relay dies in mid-turn and the reply ends whole`, async (world) => {
    const nats = await startNats();
    const [doomed, spare] = await Promise.all([startRelay('--nats', nats), startRelay('--nats', nats)]);
    const tap = Object.assign(await Wiretap.before(spare.port), { [side]: doomed.port });
    const { daemon, tab, model } = await pairedThrough(world, tap);
    const [whileDown, afterwards] = [gate(), gate()];
    model.script(['One, ', whileDown, 'two, ', afterwards, 'three.']);
    await tab.open(await daemon.session());
    await tab.send('Count');
    await tab.sees('One,');

    tap[side] = spare.port;
    await doomed.kill();
    whileDown.open();
    await tab.sees('One, two,');
    afterwards.open();
    await tab.control('Copy the reply').waitFor();
    await expect.poll(() => tab.rows('assistant')).toEqual(['One, two, three.']);
    expect([await tab.rows('user'), model.heardTexts]).toEqual([['Count'], ['Count']]);
  });
}

onPhone('it outlasts a damaged message and a restart, and says when it is revoked', async (world) => {
  const tap = await tappedRelay();
  const { daemon, tab, page, model } = await pairedThrough(world, tap);
  await tab.open(await daemon.session());
  tap.damageNext = true;
  model.script(['Whole all the same.']);
  await tab.send('Hello');
  await tab.sees('Whole all the same.');
  await tab.control('Copy the reply').waitFor();
  expect(tap.damageNext).toBe(false);

  await daemon.stop();
  await tab.sees('is not connected to the relay');
  await tab.send('Are you there?');
  await tab.expectAccessible();
  await daemon.start();
  await tab.sees('Done.');
  expect(model.heardTexts).toEqual(['Hello', 'Are you there?']);

  const [device] = (await daemon.call('device_list', {})).devices;
  await daemon.call('device_revoke', { device: device?.id ?? '' });
  await page.reload();
  await tab.sees('no longer knows this browser');
  const computer = page.url().split('/').at(-2);
  await tab.press('Pair again');
  await tab.field('Pairing code or link').fill(await pairingLink(daemon));
  await tab.press('Pair');
  await tab.sees('Hello');
  expect(page.url()).toContain(`#/${computer}/home`);
});

onPhone('it says when the relay’s limit is reached, or its own code is missing', async (world) => {
  const { tab, page } = await pairedThrough(world, await tappedRelay('--clients-per-minute', '2'));
  await page.reload();
  await tab.sees('a limit of the relay was reached');
  await page.route('**/assets/stream-*', (route) => route.abort());
  await page.reload();
  await tab.sees('part of the app did not load');
});

onPhone('a link that fails says why, and one that got no answer can be tried again', async (world) => {
  const tap = await tappedRelay();
  const [daemon, tab] = await Promise.all([linkedDaemon(world, tap), world.tab()]);
  const { link, code } = await daemon.call('pair_link', {});
  const type = async (text: string) => {
    await tab.field('Pairing code or link').fill(text);
    await tab.press('Pair');
  };
  await tab.page.goto(link.slice(0, -3));
  await tab.sees('That link is cut short');
  await tab.sees('jucode pair --relay');
  expect(tab.page.url()).not.toContain('#');
  await type(code);
  await tab.sees('a code is not enough');
  await type(link.replace(/\.[\w-]{43}\./, `.${randomBytes(32).toString('base64url')}.`));
  await tab.sees('That link is cut short or changed');
  await type(link.replace(code, '22222222'));
  await tab.sees('That code is wrong');
  await tab.expectAccessible();

  await daemon.call('relay_set', { enabled: false });
  await tab.page.goto(link);
  await tab.sees('Your computer is not connected to the relay');
  await daemon.call('relay_set', { enabled: true });
  await expect.poll(async () => (await daemon.call('relay_status', {})).connected).toBe(true);
  await tab.press('Pair');
  await tab.sees('Ready when you are');
});

onPhone('Safari hands the link to the installed app, which holds computers of both kinds', async (world) => {
  const tap = await tappedRelay();
  const [far, near] = await Promise.all([linkedDaemon(world, tap), world.daemon()]);
  const safari = await world.tab({ userAgent: IPHONE, permissions: ['clipboard-read', 'clipboard-write'] });
  await far.turn(await far.session(), 'Far away');
  await safari.page.goto(await pairingLink(far));
  await safari.press('Copy the link');
  await safari.control('Copied').waitFor();
  await safari.expectAccessible();
  expect((await far.call('device_list', {})).devices).toEqual([]);

  const app = await world.tab();
  await app.pair(near);
  await app.press(/^Computers/, 'Add a computer');
  await app.field('Pairing code or link').fill(await safari.page.evaluate(() => navigator.clipboard.readText()));
  await app.press('Pair');
  await app.sees('Far away');
  await app.page.reload();
  await app.press(/^Computers/);
  await app.sees(`Connected · ${tap.host}`);
  await app.sees(`Connected · 127.0.0.1:${near.proxy.port}`);
});

atDesk('settings turn the relay on, and a phone scans its code', async (world) => {
  const tap = await tappedRelay();
  const { daemon, tab, page } = await world.atHome((daemon) => (daemon.relay = tap.url));
  await tab.press('Settings', /^Pair a device/, 'From anywhere');
  await tab.expectAccessible();
  expect(tap.overheard).toBe('');
  await tab.press('Turn the relay on');
  await tab.field('Pairing link').waitFor();
  const picture = await page.getByAltText('QR code of the pairing link').screenshot();
  await tab.expectAccessible();

  const phone = await world.tab({ viewport: { width: 390, height: 844 } });
  await phone.film(picture);
  await phone.page.goto(`http://${tap.host}/`);
  await phone.press('Scan a QR code');
  await tab.sees('Paired with Linux');
  await phone.sees('Ready when you are');
  await tab.sees(`Connected to ${tap.host}`);
  await tab.expectAccessible();

  await tab.press('Revoke', 'Revoke', 'Cancel');
  await phone.sees('no longer knows this browser');

  const toggle = page.getByRole('switch', { name: 'Reach it from anywhere' });
  await toggle.click();
  await tab.sees('Notifications need it too');
  expect(await daemon.call('relay_status', {})).toMatchObject({ enabled: false, connected: false });
  tap.hostsGoTo = daemon.proxy.port;
  await toggle.click();
  await tab.sees('Not connected, and still trying');
});
