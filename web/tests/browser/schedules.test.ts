// What wakes an agent, and how that shows in its conversation.

import { expect } from 'vitest';
import { act, hire, withAgent } from '../support/agents';
import { call } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

everywhere('a task is set in the computer’s time, edited, run and deleted', async (world) => {
  const { daemon, tab, page } = await withAgent(world, ({ env }) => (env.TZ = 'Asia/Tokyo'), {
    timezoneId: 'America/New_York',
  });
  const saved = async () => (await daemon.call('schedule_list', {})).schedules;
  await tab.go('agent', { id: 'ops', tab: 'schedules' });
  await tab.press('New task', 'Once');
  await tab.field('Name').fill('Morning check');
  await tab.field('Prompt').fill('Look at the night’s builds');
  await tab.field('Date').fill('2099-01-01');
  await tab.field('Time').fill('07:30');
  await page.reload();
  await tab.press('New task');
  await tab.sees(/Asia\/Tokyo.*There it is now/s);
  await tab.press('Save');
  await tab.sees('Next: Thu, Jan 1, 07:30');
  expect(await saved()).toMatchObject([
    { prompt: 'Look at the night’s builds', next_run_at: Date.UTC(2098, 11, 31, 22, 30) / 1000 },
  ]);
  await tab.expectAccessible();

  // It is off from here on, so that no hour of the real clock runs it.
  await page.getByRole('switch', { name: 'Morning check' }).click();
  await tab.press(/^Morning check.* Off$/, 'Weekly', 'Save');
  await tab.sees('Choose at least one day');
  await tab.press('Sun', 'Mon');
  await tab.expectAccessible();
  await tab.press('Save', /^Morning check Mon, Sun at 07:30/, 'Hourly');
  await page.getByRole('spinbutton').fill('5');
  await page.getByRole('switch', { name: 'A new session each run' }).click();
  await tab.press('Save');
  await tab.sees('Hourly at :05');
  expect(await saved()).toMatchObject([{ enabled: false, repeat: 'hourly', new_session: false }]);

  await tab.press('Run Morning check now');
  await expect.poll(async () => (await saved())[0]?.last_session).toBeTruthy();
  await tab.press(/^Morning check/, /^Last run/);
  await tab.sees(/^Look at the night’s builds$/, page.getByRole('article', { name: 'Scheduled task · Morning check' }));
  expect(await tab.rows('user')).toEqual([]);
  await page.getByRole('heading', { name: 'Morning check', exact: true }).waitFor();
  await page.goBack();
  await tab.press(/^Morning check/, 'Delete', 'Delete');
  await tab.sees('A task sends it the same prompt');
  expect(await saved()).toEqual([]);
});

onPhone('a timer is listed when it is set, and can be cancelled', async (world) => {
  const { daemon, tab } = await withAgent(world);
  await tab.go('agent', { id: 'ops', tab: 'schedules' });
  await tab.sees('The reminders that it sets');
  await act(daemon, [call('timer', { action: 'set', in_seconds: 3 * 3600, body: 'Check the deploy' })]);
  await tab.control(/^Check the deploy .*in 3 hours/).waitFor();
  await tab.press('Cancel Check the deploy');
  await tab.expectAccessible();
  await tab.press('Cancel the timer');
  await tab.sees('The reminders that it sets');
  expect((await daemon.call('timer_list', {})).timers).toEqual([]);
});

atDesk('an agent’s tools have cards, and what they deliver is not shown as the user’s words', async (world) => {
  const { daemon, tab, page } = await withAgent(world);
  await hire(daemon, { agent: 'scribe', name: 'Scribe' });
  const session = await act(daemon, [
    call('brief', { action: 'write', file: 'state.md', content: 'Started' }),
    call('question', { title: 'Which port?' }),
    call('report', { title: 'All green', body: 'Nothing broke.' }),
    call('timer', { action: 'set', in_seconds: 1, body: 'Look again' }),
  ]);
  await tab.open(session);
  await tab.sees('Look again', page.getByRole('article', { name: 'Timer' }));
  await tab.field('Your answer').fill('8443');
  await tab.press('Answer');
  await tab.sees(/Which port\?\s*8443/, page.getByRole('article', { name: 'Answer to its question' }));
  expect(await tab.rows('user')).toEqual(['Do your rounds']);
  await tab.press('Write down state.md', 'Question Which port?', 'Set a timer Look again', 'Report All green');
  await tab.expectAccessible();
  await tab.press('Read the report');
  await tab.sees('Nothing broke.');

  await expect.poll(() => daemon.model.requests).toHaveLength(7);
  await tab.open(await act(daemon, [call('message_agent', { agent: 'scribe', body: 'Write it down' })]));
  await tab.control('Message to Scribe Write it down', tab.conversation).waitFor();
  await tab.go('agent', { id: 'scribe' });
  await tab.press(/^Write it down From Night watch.*Delivered/, 'Open the session');
  await tab.sees('Write it down', page.getByRole('article', { name: 'From Night watch' }));
});
