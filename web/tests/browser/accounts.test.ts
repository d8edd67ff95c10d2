// Usage, the gateway and the skills' catalog.

import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { hire } from '../support/agents';
import { ACCESS_TOKEN, CHARGES, Gateway, MARKETPLACE } from '../support/gateway';
import { seedLedger } from '../support/planning';
import { atDesk, onPhone } from '../support/world';

onPhone('usage is charted by day, project and model, and an unknown cost is not zero', async (world) => {
  const { daemon, tab, page } = await world.atHome((daemon) =>
    seedLedger(daemon, [
      [3, { model: 'priced', estimated_cost_usd: 1.25 }],
      [40, { model: 'priced', estimated_cost_usd: 2, cwd: `${daemon.home}/code/blog` }],
    ]),
  );
  await hire(daemon);
  const task = {
    agent: 'ops',
    name: 'Nightly',
    prompt: 'Check',
    repeat: 'daily',
    time: '03:00',
    enabled: false,
  } as const;
  const { schedule } = await daemon.call('schedule_save', { schedule: task });
  await tab.press('Usage');
  await tab.control('Cost $1.25').waitFor();
  await daemon.call('schedule_run', { schedule: schedule.id });
  await tab.control('Tokens 34.3K').waitFor();
  await tab.expectAccessible();

  const rows = (name: string) => page.getByRole('list', { name }).getByRole('listitem').allTextContents();
  const words = async (name: string) => (await rows(name)).map((row) => row.replace(/\s+/g, ''));
  await tab.press('Cost ≥ $1.25');
  expect(await words('By model')).toEqual(['priced$1.25', 'scriptedUnknown']);
  const chart = page.getByRole('slider', { name: 'By day' });
  await chart.press('Home');
  expect(await chart.getAttribute('aria-valuetext')).toMatch(/Nothing used$/);
  await tab.press('90 days');
  await expect.poll(() => words('By project')).toEqual(['blog$2.00', 'shop≥$1.25']);

  await tab.go('agent', { id: 'ops', tab: 'schedules' });
  await tab.press(/^Nightly/);
  await tab.sees(/24\.3K.*Estimated cost.*Unknown/s, page.getByRole('group', { name: 'Usage' }));
  await tab.go('skills');
  await tab.sees('Skills are installed at the computer');
});

atDesk('Claude Code runs through the gateway, is charged in points, and moves back', async (world) => {
  const gateway = await Gateway.start();
  const { daemon, tab, page, model } = await world.atHome((daemon) => {
    daemon.findClaudeCode();
    gateway.signIn(daemon);
  });
  const toggle = page.getByRole('switch', { name: 'JuCode gateway' });
  await tab.go('new', { cwd: daemon.project });
  await tab.press(/^Engine/, 'Claude Code');
  await toggle.click();
  await tab.press(/^Model/, 'Sonnet 5.5');
  await tab.send('Hello');
  await tab.sees('Done.', tab.conversation);
  await tab.control('Stop').waitFor({ state: 'detached' });
  expect([gateway.billed[0]?.authorization, model.requests[0]?.model]).toEqual([
    `Bearer ${ACCESS_TOKEN}`,
    'claude-sonnet-5-5',
  ]);

  await tab.press('Session options');
  await tab.sees('charges could not be read');
  await tab.sees(/Charged by the gateway.*Unknown/s);
  await tab.press('Close');
  gateway.answers[CHARGES] = ({ turn_ids = [] }) => ({
    items: turn_ids.map((turn_id) => ({ turn_id, cost: '12.5', requests: 1 })),
  });
  await tab.press('Session options');
  await tab.sees('12.5 points');
  await tab.expectAccessible();

  await tab.press(/^Billing group/, /^Standard/);
  await tab.control(/^Billing group.*Standard/).waitFor();

  gateway.answers[CHARGES] = () => undefined;
  const [row] = (await daemon.call('session_list', {})).sessions;
  await daemon.call('user_message', { session: row?.session ?? '', content: 'Again' });
  await tab.press(/^By turn/);
  await tab.sees('charges could not be read');
  await tab.sees(/Charged by the gateway.*12\.5 points.*Turn 2.*Unknown.*Turn 1.*12\.5 points/s);
  await expect.poll(() => gateway.billed.at(-1)?.['x-jucode-group']).toBe('g1');
  await toggle.click();
  await tab.sees('Claude Code’s own login');
  await tab.go('settings');
  await tab.sees(/Signed in.*Sonnet 5\.5.*Standard.*1\.5/s);
});

atDesk('a skill is installed once the marketplace answers, and removed', async (world) => {
  const gateway = await Gateway.start();
  const { daemon, tab, page } = await world.atHome((daemon) => gateway.serve(daemon));
  await tab.press('Skills');
  await tab.press(/^pdf.*Restricted/i);
  expect(await tab.control('Install').isDisabled()).toBe(true);
  await tab.press('Close');
  await tab.expectAccessible();

  const skill = { id: 'changelog', name: 'Changelog', description: 'Writes release notes', content: '# Release notes' };
  gateway.answers[MARKETPLACE] = () => ({ skills: [skill], default_skill_ids: [] });
  await tab.press('Retry');
  await page.getByRole('searchbox').fill('release notes');
  await tab.press(/^Changelog/);
  await tab.expectAccessible();
  await tab.press('Install');
  await tab.control(/^Changelog.*Installed/).waitFor();
  expect(daemon.read('../../.jucode/skills/changelog/SKILL.md')).toContain('# Release notes');
  await tab.press('Claude Code');
  await tab.sees('~/.claude/skills');
  await tab.control('Changelog Writes release notes').waitFor();

  await tab.press('JuCode', /^Changelog.*Installed/, 'Remove');
  await tab.sees('Remove Changelog?');
  await tab.press('Remove');
  await tab.seesNo('Remove Changelog?');
  await tab.control('Changelog Writes release notes').waitFor();
  expect(readdirSync(`${daemon.home}/.jucode/skills`)).toEqual([]);
});
