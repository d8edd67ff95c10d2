// Making an agent, talking to it, and its settings, brief and picture.

import { expect } from 'vitest';
import { act, agentFile, hire, settingsOf, withAgent } from '../support/agents';
import { bash, call, gate } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

everywhere('an agent is made, messaged, seen at work and deleted', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  await daemon.call('project_add', { path: daemon.project });
  await tab.press('Agents', 'New agent');
  await tab.field('Name').fill('Night watch');
  await tab.field('Role').fill('Keep the tests green.');
  await page.reload();
  expect(await tab.field('Id').inputValue()).toBe('night-watch');
  await tab.field('Id').fill('Not this');
  await tab.press('Create the agent');
  await tab.sees('An id has 1 to 40');
  await tab.expectAccessible();
  await tab.field('Id').fill('ops');
  await tab.press('Create the agent');
  await tab.sees('Nothing has happened yet');
  expect(await settingsOf(daemon)).toMatchObject({
    name: 'Night watch',
    cwd: daemon.project,
    project: expect.any(String),
  });

  const working = gate();
  model.script(['On it.', working]);
  await tab.send('Check the build');
  await tab.sees('On it.', tab.conversation);
  expect(await tab.rows('user')).toEqual(['Check the build']);
  expect(JSON.stringify(model.requests)).toContain('Keep the tests green.');
  await tab.go('home');
  await page
    .getByRole('main')
    .getByRole('link', { name: /^Night watch.*Working/ })
    .waitFor();
  await tab.sees('Night watch', page.getByRole('main').getByRole('link', { name: /^Check the build/ }));
  await tab.expectAccessible();

  await tab.go('agent', { id: 'ops', tab: 'settings' });
  await tab.press('Delete this agent', 'Delete');
  await tab.sees('is at work', page.getByRole('status'));
  working.open();
  await page.getByRole('img', { name: 'Working' }).waitFor({ state: 'detached' });
  await tab.press('Activity', /^Check the build From you.*Delivered/);
  await tab.expectAccessible();
  await tab.press('Open the session', 'Open Night watch');
  await tab.go('agent', { id: 'ops', tab: 'settings' });
  await tab.press('Delete this agent', 'Delete');
  await tab.sees('Work that goes on without you');
  expect(daemon.has(agentFile(''))).toBe(false);
});

onPhone('a message outlasts a lost network and a refusal, and runs once', async (world) => {
  const { daemon, tab, page, model, proxy } = await withAgent(world);
  const first = await act(daemon, []);
  await tab.go('agent', { id: 'ops' });
  await tab.press('Send to: Latest session', /^New session/);
  proxy.down();
  await tab.sees('Offline');
  await tab.send('Sweep up');
  await tab.sees('Sends when you’re back online');
  await daemon.call('agent_update', { agent: 'ops', enabled: false });
  proxy.up();
  await page.reload();
  await tab.sees(/Not sent: .*disabled/);
  await tab.expectAccessible();
  await tab.press('Turn on');
  await tab.seesNo('It is off');
  await tab.press('Retry');
  await tab.control(/^Sweep up From you.*Delivered/).waitFor();
  await expect.poll(() => model.heardTexts).toEqual([expect.stringContaining('Sweep up')]);
  const { messages } = await daemon.call('message_list', {});
  expect(messages.map(({ body, session }) => [body, session === first])).toEqual([
    ['Sweep up', false],
    ['Do your rounds', true],
  ]);
});

everywhere('every setting is saved, and a bad one says why not', async (world) => {
  const { daemon, tab, page } = await withAgent(world);
  daemon.write('../docs/index.md', '');
  await daemon.call('project_add', { path: `${daemon.home}/code/docs` });
  await tab.go('agent', { id: 'ops', tab: 'settings' });
  const enter = async (row: RegExp, label: string, text: string) => {
    await tab.press(row);
    await tab.field(label).fill(text);
    await tab.press('Save');
  };
  await enter(/^Name/, 'Name', 'Owl');
  await tab.press(
    /^Project/,
    /^docs ~/,
    /^Approval mode/,
    /^Ask first/,
    /^Sandbox/,
    /^Read only/,
    /^Model/,
    'scripted',
  );
  await page.getByRole('switch', { name: 'Network' }).click();

  await tab.field('Add a folder’s path').fill('code/shop');
  await tab.press('Add');
  await tab.sees('is not an absolute path');
  await tab.field('Add a folder’s path').fill('~/code/shop/');
  await tab.press('Add');
  await page.getByRole('combobox', { name: '~/code/shop' }).selectOption('Read and write');
  await tab.press('Remove git add');
  await tab.sees('Removed git add');
  await tab.field('Add a command').fill('npm publish');
  await page.getByRole('combobox', { name: 'Command rules' }).selectOption('Forbid');
  await tab.expectAccessible();
  await tab.press('Add');

  await enter(/^Cost a day/, 'Limit', '2,50');
  await tab.sees('Enter a number');
  await tab.expectAccessible();
  await tab.field('Limit').fill('2.50');
  await tab.press('Save');
  await enter(/^Tokens a day/, 'Limit', '500k');
  await enter(/^Wake-ups/, 'Limit', '6');
  await enter(/^Messages between/, 'Limit', '3');
  await page.getByRole('switch', { name: 'Enabled' }).click();
  await tab.sees('It is off');
  expect(await settingsOf(daemon)).toMatchObject({
    name: 'Owl',
    enabled: false,
    cwd: `${daemon.home}/code/docs`,
    model: 'scripted',
    approval_mode: 'manual',
    sandbox: 'read-only',
    network: false,
    directories: [{ path: daemon.project, mode: 'rw' }],
    command_rules: [{ prefix: 'git commit' }, { prefix: 'git push' }, { prefix: 'npm publish', action: 'forbid' }],
    daily_cost_budget_usd: 2.5,
    daily_token_budget: 500_000,
    max_wakeups_per_hour: 6,
    max_hops: 3,
  });
  await enter(/^Tokens a day/, 'Limit', '');
  await expect.poll(async () => (await settingsOf(daemon)).daily_token_budget).toBeNull();
});

atDesk('an agent moves to Claude Code, whose calls of its tools get the same cards', async (world) => {
  const { daemon, tab } = await world.atHome((daemon) => daemon.findClaudeCode());
  await hire(daemon, { model: 'scripted', sandbox: 'full-access', approval_mode: 'full-access', command_rules: [] });
  await tab.go('agent', { id: 'ops', tab: 'settings' });
  await tab.press(/^Engine/, 'Claude Code');
  await tab.sees('shop · Claude Code');
  expect(await settingsOf(daemon)).toMatchObject({ engine: 'claude', model: null });
  await tab.open(await act(daemon, [call('mcp__jucode__report', { title: 'All green', body: 'Nothing broke.' })]));
  await tab.control('Report All green', tab.conversation).waitFor();
});

onPhone('the list says which agent is held and which is broken, and why', async (world) => {
  const { daemon, tab, page } = await withAgent(world);
  await hire(daemon, { agent: 'thrifty', name: 'Thrifty', daily_token_budget: 1 });
  await act(daemon, [], 'thrifty');
  await act(daemon, [call('message_agent', { agent: 'thrifty', body: 'One more job' })]);
  const settings = daemon.read(agentFile('agent.json'));
  daemon.write(agentFile('agent.json'), '{ "name": ');
  await tab.press('Agents');
  await tab.control(/agent\.json.* Broken$/).waitFor();
  await tab.expectAccessible();
  await tab.press(/^Thrifty .*budget.* Held$/);
  await tab.sees('A brake holds it');
  await tab.control(/^One more job From .* Waiting$/).waitFor();
  await tab.press('Settings');
  await tab.control(/^Tokens a day [1-9][\d.K]* used today/).waitFor();
  await tab.expectAccessible();

  await tab.go('agent', { id: 'ops' });
  await tab.sees('agent.json', page.getByRole('alert'));
  daemon.write(agentFile('agent.json'), settings);
  await tab.setHidden(true);
  await tab.setHidden(false);
  await tab.seesNo('It is off until');
});

everywhere('an edit of the brief outlasts a reload, and overwrites nothing unseen', async (world) => {
  const { daemon, tab, page } = await withAgent(world);
  await tab.go('agent', { id: 'ops', tab: 'brief' });
  await tab.press(/^State/);
  await tab.field('State').fill('Mine');
  await page.reload();
  await tab.press(/^State.*Not saved/);
  expect(await tab.field('State').inputValue()).toBe('Mine');
  await act(daemon, [call('brief', { action: 'write', file: 'state.md', content: 'Halfway through' })]);
  await tab.press('Save');
  await tab.sees('Halfway through', tab.sheet.locator('.added'));
  await tab.expectAccessible();
  expect(daemon.read(agentFile('state.md'))).toContain('Halfway through');
  await tab.press('Discard mine');
  expect(await tab.field('State').inputValue()).toContain('Halfway through');
  await tab.press('Undo', 'Save mine over it');
  await tab.control('State Mine').waitFor();
  expect(daemon.read(agentFile('state.md'))).toBe('Mine');

  await tab.press('New note');
  await tab.field('Topic').fill('../role');
  await tab.press('Write');
  await tab.sees('A topic is');
  await tab.field('Topic').fill('flaky tests');
  await tab.press('Write');
  await tab.field('flaky-tests').fill('Retry the cart test.');
  await tab.press('Save');
  await tab.sheet.waitFor({ state: 'detached' });
  await tab.press('flaky-tests', 'Delete');
  await tab.sees('It keeps notes here');
  expect(daemon.has(agentFile('memory/flaky-tests.md'))).toBe(false);
  await tab.press('Undo');
  await tab.control('flaky-tests').waitFor();
  expect(daemon.read(agentFile('memory/flaky-tests.md'))).toBe('Retry the cart test.');
});

atDesk('an avatar is a face, an icon, an emoji or an SVG that does nothing', async (world) => {
  // The content security policy is only the second guard.
  const { daemon, tab, page, proxy } = await withAgent(world, undefined, { bypassCSP: true });
  const { avatar_seed } = await settingsOf(daemon);
  const choose = async (...controls: string[]) => {
    await tab.press('Avatar', ...controls);
    await tab.expectAccessible();
    await tab.press('Save');
    await tab.sheet.waitFor({ state: 'detached' });
    return settingsOf(daemon);
  };
  await tab.go('agent', { id: 'ops', tab: 'settings' });
  expect(await choose('Icon', 'rocket', 'Blue')).toMatchObject({
    icon: { kind: 'builtin', id: 'rocket' },
    color: '#4a76d0',
  });
  expect((await choose('Emoji', '🦉')).icon).toEqual({ kind: 'slug', value: '🦉' });
  await tab.sees('🦉');
  const plain = await choose('Face', 'Another face', 'Blue');
  expect([plain.icon, plain.color, plain.avatar_seed === avatar_seed]).toEqual([undefined, undefined, false]);

  const fetched: string[] = [];
  page.on('request', (request) => request.url().startsWith(`${proxy.address()}leak`) && fetched.push(request.url()));
  const leak = `${proxy.address()}leak`;
  await tab.press('Avatar', 'SVG');
  for (const [markup, fault] of [
    ['<p>Hello</p>', 'not an SVG'],
    [`<svg>${' '.repeat(8192)}</svg>`, '8,192 bytes'],
  ] as const) {
    await tab.field('SVG markup').fill(markup);
    await tab.sees(fault);
    expect(await tab.control('Save').isDisabled()).toBe(true);
  }
  await tab.field('SVG markup').fill(`<svg viewBox="0 0 8 8" onload="fetch('${leak}')"><script>fetch('${leak}')</script>
    <style>@import url(${leak});</style><image href="${leak}"/><circle cx="4" cy="4" r="3"/></svg>`);
  await tab.press('Save');
  const picture = page.locator('header img');
  await picture.evaluate((image: HTMLImageElement) => image.decode());
  const drawn = atob((await picture.getAttribute('src'))?.split(',')[1] ?? '');
  expect([drawn.includes('<circle'), /script|onload/.test(drawn), fetched]).toEqual([true, false, []]);
});

onPhone('an escalation’s card gives its reason and its agent', async (world) => {
  const { daemon, tab, page } = await world.atHome();
  await hire(daemon, { approval_mode: 'auto-edit' });
  const escalation = {
    command: 'touch ~/outside',
    escalate: true,
    justification: 'The cache lives in the home folder',
  };
  await act(daemon, [bash('touch inside'), call('bash', escalation)]);
  const card = page.getByRole('article', { name: 'Run this outside the sandbox?' });
  await tab.sees('Its reason: The cache lives in the home folder', card);
  await tab.sees('Night watch', card);
  await tab.expectAccessible();
  expect([daemon.has('inside'), daemon.has('../../outside')]).toEqual([true, false]);
  await tab.press('Allow');
  await expect.poll(() => daemon.has('../../outside')).toBe(true);
});
