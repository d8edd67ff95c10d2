// Notifications: from a session, through the real relay and a loopback push service, to the service worker.

import { expect } from 'vitest';
import { act, hire } from '../support/agents';
import type { Daemon } from '../support/daemon';
import { bash, call, gate } from '../support/model';
import { addProjects, scriptDispatch } from '../support/planning';
import { PushService, shownNotices, tapNotice } from '../support/push';
import { linkedDaemon, pairingLink, tappedRelay } from '../support/relay';
import type { Tab } from '../support/tab';
import { onPhone, type World } from '../support/world';

const IPHONE = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Safari/604.1';

const subscriptions = (daemon: Daemon) => JSON.parse(daemon.read('../../.jucode/daemon/push.json')) as unknown[];
const toggle = ({ page }: Tab) => page.getByRole('switch', { name: 'Notify this device' });

async function turnOn(tab: Tab) {
  await tab.go('settings');
  await toggle(tab).click();
  await tab.control('Send a test').waitFor();
}

/** A phone that came in through a relay, and has notifications on. */
async function notified(world: World) {
  const service = await PushService.start();
  const relay = () => tappedRelay('--push-origin', service.origin);
  const tab = await world.tab({ serviceWorkers: 'allow', permissions: ['notifications'] });
  const [daemon] = await Promise.all([linkedDaemon(world, await relay()), service.serve(tab.page)]);
  await tab.page.goto(await pairingLink(daemon));
  await tab.sees('Ready when you are');
  await turnOn(tab);
  const tap = (title: string) => tapNotice(tab.page.context().serviceWorkers(), title);
  return { service, relay, daemon, tab, page: tab.page, tap };
}

onPhone('a tap opens the right session on the right computer, with the page open or closed', async (world) => {
  const { relay, daemon: first, tab, page, tap } = await notified(world);
  // This one is reached directly, and notifies through another relay, with another key.
  const second = await linkedDaemon(world, await relay());
  await tab.press('Add a computer');
  await tab
    .field('Pairing code or link')
    .fill(`${second.proxy.address()}remote?pair=${(await second.call('pair_start', {})).code}`);
  await tab.press('Pair');
  await tab.sees('Ready when you are');
  await turnOn(tab);
  await tab.expectAccessible();

  first.model.script([bash('rm -r build')], [gate()]);
  second.model.script(['The tests pass.']);
  const waiting = await first.session();
  await first.call('user_message', { session: waiting, content: 'Clean up' });
  await second.turn(await second.session(), 'Run the tests');
  await expect
    .poll(() => shownNotices(page))
    .toEqual([expect.stringMatching(/^Clean up: Needs you · .*rm -r build/), 'Run the tests: Done · The tests pass.']);

  expect(await tap('Clean up')).toBeUndefined();
  await tab.sees('Run this command?');
  expect(page.url()).toContain(waiting);

  await page.goto('about:blank');
  await page.goto((await tap('Run the tests')) ?? '');
  await tab.sees('The tests pass.', tab.conversation);
  await expect.poll(() => shownNotices(page)).toEqual([]);

  // The address that a notification carries for other apps.
  const { host } = await first.call('relay_status', {});
  await page.goto(new URL(`?host=${host}&session=${waiting}`, page.url()).href);
  await tab.sees('Run this command?');

  await tab.go('settings');
  await tab.press('Forget this computer', 'Forget');
  await expect.poll(() => [subscriptions(first).length, subscriptions(second).length]).toEqual([0, 1]);
  await expect.poll(() => page.evaluate(async () => (await navigator.serviceWorker.getRegistrations()).length)).toBe(2);
});

onPhone('a tap opens an agent’s report, or its question, which is answered through the relay', async (world) => {
  const { daemon, tab, page, tap } = await notified(world);
  await hire(daemon);
  await hire(daemon, { agent: 'scribe', name: 'Scribe' });
  await act(daemon, [call('report', { title: 'Notes written', body: 'Twelve changes.' })], 'scribe');
  await expect.poll(() => shownNotices(page)).toContain('Scribe: Report · Notes written');
  await tap('Scribe');
  await tab.sees('Twelve changes.');

  // The address that it carries for other apps.
  const [{ host }, { reports }] = await Promise.all([daemon.call('relay_status', {}), daemon.call('report_list', {})]);
  await page.goto(new URL(`?host=${host}&session=${reports[0]?.session}&report=${reports[0]?.id}`, page.url()).href);
  await tab.sees('Twelve changes.');
  expect(page.url()).toContain(`/report?id=${reports[0]?.id}`);

  await act(daemon, [call('question', { title: 'Which port?' })]);
  await expect.poll(() => shownNotices(page)).toContain('Night watch: Asks · Which port?');
  await tap('Night watch');
  await tab.field('Your answer').fill('8443');
  await tab.press('Answer');
  await tab.sees('8443', page.getByRole('article', { name: 'Answer to its question' }));
});

onPhone('a test arrives in the page’s language, or says why not', async (world) => {
  const { service, daemon, tab, page } = await notified(world);
  await tab.press('中文', '发送测试通知');
  await expect.poll(() => shownNotices(page)).toEqual(['JuCode: 通知正常']);
  await tab.press('English');
  await page.reload();

  service.refusal = [403, 'BadJwtToken'];
  await tab.sees('Notify this device');
  await tab.press('Send a test');
  await tab.sees(/Not sent through 127\.0\.0\.1: .*BadJwtToken/);
  await tab.expectAccessible();

  service.refusal = [410, 'Unregistered'];
  await tab.press('Send a test');
  await tab.sees('subscription has ended');
  expect([await toggle(tab).isChecked(), subscriptions(daemon)]).toEqual([false, []]);

  await turnOn(tab);
  expect(subscriptions(daemon)).toHaveLength(1);
  await toggle(tab).click();
  await expect.poll(() => subscriptions(daemon)).toEqual([]);
});

onPhone('the setting says what stands in the way', async (world) => {
  const [service, daemon] = await Promise.all([PushService.start(), world.daemon()]);
  const settings = async (tab: Tab, address?: string) => {
    await service.serve(tab.page);
    await tab.page.goto(address ?? daemon.proxy.address());
    await tab.field('Pairing code or link').fill((await daemon.call('pair_start', {})).code);
    await tab.press('Pair', 'Settings');
  };

  const allowed = await world.tab({ permissions: ['notifications'] });
  await settings(allowed);
  await toggle(allowed).click();
  await allowed.sees(/Notifications go through the relay.*--no-relay/);
  expect(await toggle(allowed).isChecked()).toBe(false);
  await settings(allowed, daemon.proxy.address('computer.test'));
  await allowed.sees('Notifications need HTTPS');

  const denied = await world.tab({ permissions: [] });
  await denied.page.addInitScript(() => Object.defineProperty(Notification, 'permission', { value: 'denied' }));
  await settings(denied);
  await denied.sees('Notifications are blocked');
  await denied.expectAccessible();

  const safari = await world.tab({ userAgent: IPHONE });
  await safari.page.addInitScript(() => Reflect.deleteProperty(window, 'PushManager'));
  await settings(safari);
  await safari.sees('Add to Home Screen');
});

onPhone('a step to confirm and a dispatch’s plan open from their notifications', async (world) => {
  const { daemon, tab, page, tap } = await notified(world);
  await addProjects(daemon);
  daemon.model.script(['You want a route.']);
  await daemon.call('requirement_create', { text: 'Health check' });
  await daemon.call('requirement_reply', { requirement: 'R-1', cwd: daemon.project });
  const titled = async (words: string) => {
    const find = async () => (await shownNotices(page)).find((notice) => notice.includes(`: ${words}`));
    await expect.poll(find).toBeTruthy();
    return (await find())?.split(`: ${words}`)[0] ?? '';
  };
  await tap(await titled('To confirm'));
  await tab.control('Confirm and start').waitFor();
  expect(page.url()).toMatch(/requirement\?id=R-1$/);

  scriptDispatch(daemon, [['shop', 'Sort the imports']], '');
  await daemon.call('dispatch_send', { text: 'Tidy up', plan: true });
  await tap(await titled('Needs you'));
  await tab.sees('Start this task?');
});
