// Finding what was said, here or in another program.

import { expect } from 'vitest';
import { seedOldConversation, seedTurns } from '../support/seed';
import { everywhere, onPhone } from '../support/world';

everywhere('a search marks its words, and a hit opens far back in its conversation', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  await seedTurns(daemon, 80);
  model.script([`${'Filler.\n\n'.repeat(60)}🦀 先迁移数据库 <b>now</b>`]);
  await daemon.turn(await daemon.session(), 'What first?');
  const marked = () => page.evaluate(() => [...(CSS.highlights.get('found') ?? [])].map(String));
  const markIsInView = () => {
    const [range] = CSS.highlights.get('found') ?? [];
    const [box, view] = [range as Range, document.querySelector('.timeline')].map((it) => it?.getBoundingClientRect());
    return Boolean(box && view && box.top >= view.top && box.bottom <= view.bottom);
  };

  await tab.press('Search');
  await page.getByRole('searchbox').fill('数据');
  await expect.poll(() => page.locator('mark').allTextContents()).toEqual(['数据']);
  await tab.expectAccessible();
  await tab.press(/<b>now<\/b>/);
  await expect.poll(marked).toEqual(['数据']);
  await page.waitForFunction(markIsInView);

  await page.goBack();
  expect(await page.getByRole('searchbox').inputValue()).toBe('数据');
  await page.getByRole('searchbox').fill('question 7');
  await tab.press(/You: Question 7$/);
  await tab.sees(/^Question 7$/, page.locator('[data-row][aria-current]'));
  await page.waitForFunction(markIsInView);
  await tab.press('Go to the latest');
  await tab.sees('Question 80');

  await tab.go('search', { q: 'nowhere' });
  await tab.sees('Nothing matches');
});

onPhone('a conversation of the original JuCode is in History, and goes on', async (world) => {
  const { daemon, tab, model } = await world.atHome((it) => seedOldConversation(it, 'old1', 'Fix the build', 'Fixed.'));
  await daemon.call('project_add', { path: daemon.project });
  await tab.press('History', 'Elsewhere');
  await tab.sees('Fix the build');
  await tab.expectAccessible();
  await tab.press(/^Fix the build/);
  await tab.sees('Fixed.');
  await tab.send('Thanks');
  await tab.sees('Done.');
  expect(model.heardTexts).toEqual(['Fix the build', 'Thanks']);
  await tab.go('history');
  await tab.press('Elsewhere');
  await tab.sees('Nothing saved elsewhere');
});
