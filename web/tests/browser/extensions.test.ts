// MCP, skills, the web and the context of the built-in engine.

import { createServer } from 'node:http';
import { expect, onTestFinished } from 'vitest';
import { pinned } from '../support/daemon';
import { listen, shut } from '../support/loopback';
import { call } from '../support/model';
import { atDesk, onPhone } from '../support/world';

atDesk('an MCP server is added, mended, used, turned off and removed; a device only looks', async (world) => {
  const { daemon, tab, page, model, session } = await world.inSession('full-access');
  const server = page.getByRole('region', { name: 'demo' });
  await expect.poll(() => tab.heard).toContain('engines');
  await tab.send('/mcp');
  await tab.press('Add a server');
  await tab.field('Name').fill('demo');
  await tab.field('Command').fill(`sh -c 'echo "no $WHAT" >&2`);
  await tab.press('Save');
  await tab.sees('a quote that is not closed');
  await tab.expectAccessible();
  await tab.field('Command').fill(`sh -c 'echo "no $WHAT" >&2; exit 3'`);
  await tab.field('Environment').fill('WHAT=luck');
  await tab.press('Save');
  await tab.sees('no luck', server);

  await tab.press('Edit demo');
  await tab.field('Command').fill(`"${process.execPath}" "${pinned('mcp-server-everything')}" stdio`);
  await tab.press('Save');
  await server.getByText(/^\d+ tools$/).click();
  await tab.sees(/^echo$/, server);
  await tab.expectAccessible();
  await tab.control('Close', tab.sheet).click();
  model.script([call('mcp__demo__echo', { message: 'hello' })]);
  await tab.send('Echo');
  await tab.sees('Done.');
  await tab.press(/^demo · echo message: hello/);
  await tab.sees('Echo: hello');

  const device = await world.tab();
  device.recordOps();
  await device.pair(daemon);
  await device.open(session);
  await device.press('Session options', 'MCP servers', 'Reconnect');
  await expect.poll(() => device.sent.map(({ op }) => op)).toContain('mcp_reconnect');
  expect(await device.page.getByRole('switch').or(device.control('Add a server')).count()).toBe(0);
  await tab.press('Session options', 'MCP servers');
  await page.getByRole('switch', { name: 'Use demo' }).click();
  await device.sees('Off · stdio');
  await tab.press('Remove demo', 'Remove');
  await device.sees('No MCP servers', device.sheet);
  expect(daemon.read('../../.jucode/config.json')).not.toContain('demo');
});

onPhone('a project’s skill waits for trust; skills, pages and recall have their cards', async (world) => {
  const site = createServer((_, response) => response.end('<html><title>Tax rates</title><p>19 percent</p></html>'));
  const url = `http://127.0.0.1:${await listen(site)}/`;
  onTestFinished(() => shut(site));
  const path = '.jucode/skills/notes/SKILL.md';
  const { daemon, tab, page, model } = await world.atHome((it) =>
    it.write(path, '---\ndescription: Writes release notes\n---\nGroup the commits.'),
  );
  await tab.open(await daemon.session('full-access'));
  await tab.sees('Trust this project?');
  await tab.expectAccessible();
  await tab.press('Trust');
  await tab.seesNo('Trust this project?');
  await tab.send('/skills');
  await tab.press('/notes Writes release notes');
  model.script([call('read', { path })], [call('web_fetch', { url })], [call('recall', { query: 'percent' })]);
  await tab.send(`${await tab.box.inputValue()}for 2.0`);
  await tab.sees('Done.');
  expect(await tab.rows('user')).toEqual(['/notes for 2.0']);
  expect(await tab.conversation.getByRole('button', { name: 'Skill notes' }).count()).toBe(2);
  await tab.press(/^Web http/, 'Recall percent');
  expect(await tab.control('Tax rates').getAttribute('href')).toBe(url);
  await tab.sees('19 percent', page.locator('[data-row=tool]').last());
  await tab.expectAccessible();
});

onPhone('a full context pauses until older requests are released; commands answer with cards', async (world) => {
  const small = { models: [{ name: 'scripted', context_window: 24_000 }] };
  const { daemon, tab, page } = await world.atHome((it) => it.configure(small));
  const session = await daemon.session();
  await tab.open(session);
  for (const word of ['aaa ', 'bbb ', 'ccc ']) await daemon.turn(session, word.repeat(6000));
  await tab.sees('could not be shortened');
  await page.reload();
  await tab.sees('Your requests fill the context');
  await tab.expectAccessible();
  await tab.press('Release older ones');
  await tab.sees('The context now holds');
  await tab.sees('Context shortened');
  await tab.press('Send');
  await tab.sees('Done.', page.locator('[data-row]').last());

  const card = (name: string) => page.getByRole('region', { name, exact: true }).last();
  await tab.send('/context');
  await tab.sees('Pinned requests (2)', card('Context'));
  await tab.send('/usage');
  await tab.sees(/^\d+,000 \(0 cached\)$/, card('Usage'));
  await tab.send('/sandbox');
  await tab.press('Read only');
  await card('Sandbox').getByRole('button', { name: 'Read only', pressed: true }).waitFor();
  await tab.send('/help');
  await tab.control('/model [name [effort]] List the models, or use another').waitFor();
  await tab.expectAccessible();
});
