// A batch of work, from its request to its summary.

import { expect } from 'vitest';
import { bash, gate } from '../support/model';
import { addProjects, scriptDispatch } from '../support/planning';
import { everywhere, onPhone } from '../support/world';

everywhere('three tasks over two projects, one waiting for an approval, end in a summary', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  await addProjects(daemon);
  scriptDispatch(
    daemon,
    [
      ['shop', 'Fix the login test', ['It passes now.']],
      ['blog', 'Update the README', ['It is up to date.']],
      ['blog', 'Build the feed', [bash('touch feed.xml')], ['It waits for you.'], ['The feed is built.']],
    ],
    'All **three** are done.',
  );
  await tab.press('Dispatch');
  await tab.sees('Hand over a batch');
  await tab.press('Approval mode: Auto', /^Ask first/);
  await tab.expectAccessible();
  await tab.send('Fix the login test, update the README and build the feed');
  await tab.sees('Start these 3 tasks?');
  await tab.field('A note for the dispatcher').fill('Leave the images alone');
  await tab.expectAccessible();
  await page.reload();
  await tab.press('Approve');

  const task = (title: string) => page.getByRole('listitem').filter({ hasText: title });
  await tab.sees('2 of 3 done');
  await tab.sees(/shop · JuCode · Done\s*It passes now/, task('Fix the login test'));
  await tab.sees('blog · JuCode · Needs approval', task('Build the feed'));
  await tab.sees('touch feed.xml');
  expect(JSON.stringify(model.requests)).toContain('Leave the images alone');
  expect(daemon.has('../blog/feed.xml')).toBe(false);
  await tab.expectAccessible();
  await tab.press('Allow');
  await tab.sees('All three are done.');
  await tab.sees('3 of 3 done');
  expect(daemon.has('../blog/feed.xml')).toBe(true);
  await tab.expectAccessible();
  await tab.control(/^Build the feed/, task('The feed is built.')).click();
  await tab.sees('The feed is built.', tab.conversation);
});

onPhone('a plan is refused on Home, and its request comes back to edit', async (world) => {
  const { daemon, tab } = await world.atHome();
  await addProjects(daemon);
  scriptDispatch(daemon, [['shop', 'Drop the tables']], '');
  await daemon.call('dispatch_send', { text: 'Tidy up', plan: true });
  await tab.sees('Start this task?');
  await tab.press('Refuse');
  await tab.seesNo('Start this task?');
  await tab.press('Dispatch', /^Tidy up.*Cancelled/, 'Edit and send again');
  expect(await tab.box.inputValue()).toBe('Tidy up');
});

onPhone('a dispatch is stopped with its running task', async (world) => {
  const { daemon, tab, page } = await world.atHome();
  await addProjects(daemon);
  scriptDispatch(daemon, [['shop', 'Rewrite it all', ['Starting', gate()]]], 'Under way.');
  await daemon.call('dispatch_send', { text: 'Tidy up', plan: true });
  await tab.press('Approve');
  await tab.press('Dispatch', /^Tidy up/);
  await tab.sees('shop · JuCode · Running');
  await tab.press('Stop this dispatch');
  await tab.expectAccessible();
  await tab.control('Stop', tab.sheet).click();
  await tab.sees(/Failed\s*It was interrupted/, page.getByRole('listitem'));
  await tab.sees('Cancelled');
  await tab.control('Stop this dispatch').waitFor({ state: 'detached' });
});
