// Where the page is served, and what it may load.

import { expect } from 'vitest';
import type { Daemon } from '../support/daemon';
import { call } from '../support/model';
import { atDesk, onPhone } from '../support/world';

const PREFIX = '/tools/agent/';
const mount = (daemon: Daemon) => void (daemon.proxy.prefix = PREFIX);

onPhone('under a path prefix it pairs, chats, is installable and opens offline', async (world) => {
  const { daemon, tab, page, proxy } = await world.atHome(mount, { serviceWorkers: 'allow' });
  await page.goto(proxy.address());
  await tab.press('New session');
  await tab.send('Hello');
  await tab.sees('Done.');
  await page.reload();
  await tab.sees('Done.');
  expect(await page.evaluate(async () => (await navigator.serviceWorker.ready).scope)).toBe(proxy.address());
  const { errors, data } = await (await page.context().newCDPSession(page)).send('Page.getAppManifest');
  expect([errors, JSON.parse(data ?? '').display]).toEqual([[], 'standalone']);
  expect(proxy.requested.filter((path) => !path.startsWith(PREFIX))).toEqual([]);

  proxy.down();
  await page.reload();
  await tab.sees('Offline');
  await tab.send('From a tunnel');
  await tab.sees('Sends when you’re back online');
  proxy.up();
  await expect.poll(() => daemon.model.heardTexts).toEqual(['Hello', 'From a tunnel']);
});

onPhone('on plain HTTP it chats, and says what needs HTTPS', async (world) => {
  const [daemon, tab] = await Promise.all([world.daemon(mount), world.tab()]);
  await tab.pair(daemon, daemon.proxy.address('computer.test'));
  expect(await tab.page.evaluate(() => [typeof crypto.randomUUID, typeof crypto.subtle])).toEqual([
    'undefined',
    'undefined',
  ]);
  await tab.press('New session');
  await tab.send('Hello');
  await tab.press('Copy the reply');
  await tab.box.press('ControlOrMeta+v');
  await expect.poll(() => tab.box.inputValue()).toBe('Done.');
  await tab.page.reload();
  await tab.sees('Done.');
  await tab.go('settings');
  await tab.sees('need HTTPS');
  await tab.press('Add a computer', 'Scan a QR code');
  await tab.sees('Scanning needs HTTPS');
});

atDesk('what a model, a tool or a file says stays text, and loads nothing', async (world) => {
  const { daemon, tab, page, model, proxy, session } = await world.inSession('full-access');
  const pixel = `${proxy.address()}pixel.png`;
  const markup = `<img src="${pixel}" onerror="window.ran=1"><script>window.ran=1</script>`;
  const links = `![chart](${pixel}) [script](javascript:window.ran=1) [inside](/api/v1) [docs](https://docs.test/a?b=1&amp;c)`;
  daemon.write('page.md', `${markup}\n\n${links}`);
  daemon.write(
    'logo.svg',
    `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="window.ran=1"><script>window.ran=1</script><image href="${pixel}"/></svg>`,
  );
  model.script([call('read', { path: 'page.md' })], [`${markup}\n\n${links}\n\n\`\`\`html\n${markup}\n\`\`\``]);
  await tab.send(markup);
  await page.locator('.hljs-tag').first().waitFor();
  expect(await page.locator('.code pre').textContent()).toBe(markup);
  await tab.press(/^Read/);
  expect(await tab.rows('user')).toEqual([markup]);
  expect((await tab.rows('assistant'))[0]).toContain(markup);
  const targets = await tab.conversation.locator('a').evaluateAll((all) => all.map((a) => a.getAttribute('href')));
  expect(targets).toEqual([pixel, 'https://docs.test/a?b=1&c']);

  await tab.go('session', { id: session, panel: 'files' });
  await tab.press(/^page\.md/);
  await tab.sees('[Image: chart]', page.getByRole('region', { name: 'Files' }));
  expect(await page.locator('main :is(img, script)').count()).toBe(0);
  expect(tab.faults).toEqual([]);
  await tab.press('Up one folder', /^logo\.svg/);
  const drawn = await page.getByAltText('logo.svg').getAttribute('src');
  expect(atob(drawn?.split(',')[1] ?? '')).toMatch(/^<svg(?!.*window\.ran)/);
  // Chromium reports a handler even in the inert document from which the sanitiser removes it.
  expect(tab.faults.splice(0).filter((fault) => !fault.includes('inline event handler'))).toEqual([]);
  expect(await page.evaluate('window.ran')).toBeUndefined();
  expect(proxy.requested).not.toContain('/pixel.png');
});

atDesk('the content security policy stops inline scripts and remote images', async (world) => {
  const { tab, page, proxy } = await world.atHome();
  await page.evaluate(
    (src) => {
      const script = Object.assign(document.createElement('script'), { text: 'window.ran = 1' });
      document.body.append(script, Object.assign(new Image(), { src }));
    },
    `${proxy.address('elsewhere.test')}pixel.png`,
  );
  await expect.poll(() => tab.faults.join()).toMatch(/script-src[^]*img-src/);
  tab.faults.length = 0;
  expect(await page.evaluate('window.ran')).toBeUndefined();
  expect(proxy.requested).not.toContain('/pixel.png');
});

onPhone('it follows the browser into Chinese and the dark, until the user says otherwise', async (world) => {
  const { daemon, tab, page, model } = await world.atHome(undefined, { locale: 'zh-CN', colorScheme: 'dark' });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  model.script(['你好，`世界`', call('write', { path: 'a.txt', content: '一\n' })]);
  await tab.go('session', { id: await daemon.session() });
  await page.locator('.timeline').waitFor();
  await page.getByRole('textbox').fill('写一个文件');
  await tab.press('发送');
  await tab.control('允许').waitFor();
  await tab.expectAccessible();
  expect([await page.getAttribute('html', 'lang'), await background()]).toEqual(['zh-CN', 'rgb(25, 26, 25)']);

  await tab.go('settings');
  await tab.press('English', 'Light');
  await page.reload();
  await tab.sees('Appearance and language');
  await tab.expectAccessible();
  expect(await background()).toBe('rgb(252, 251, 249)');
});
