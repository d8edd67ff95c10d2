// The questions and reports that agents leave.

import { expect } from 'vitest';
import { act, withAgent } from '../support/agents';
import { call } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

const PORT = {
  title: 'Which port?',
  body: 'The **old** one is taken.',
  assumption: 'Nobody uses 8080',
  default: 'Use 8080',
  due_in_seconds: 7200,
};

everywhere('a question is answered on Home, put aside and reopened', async (world) => {
  const { daemon, tab, page, model } = await withAgent(world);
  await act(daemon, [call('question', PORT), call('question', { title: 'Drop the table?', importance: 'high' })]);
  const cards = page.getByRole('article', { name: 'Night watch asks' });
  const port = cards.filter({ hasText: 'Which port?' });
  await tab.sees(/Nobody uses 8080.*Use 8080.*in 2 hours/s, port);
  await tab.sees('Important', cards.first());
  expect([await cards.first().getByRole('heading').last().textContent(), await page.title()]).toEqual([
    'Drop the table?',
    '(2) JuCode',
  ]);
  await tab.expectAccessible();

  await tab.control('Put aside', cards.first()).click();
  await tab.seesNo('Drop the table?');
  await tab.field('Your answer').fill('8443');
  await page.reload();
  await tab.press('Answer');
  await expect.poll(() => model.heardTexts.at(-1)).toContain('Q: Which port?\nA: 8443');
  await expect.poll(() => page.title()).toBe('JuCode');

  await tab.go('agents');
  await tab.press('Inbox');
  await tab.sees('By you');
  await tab.expectAccessible();
  await tab.press('Reopen');
  await tab.sees('Drop the table?', cards);
});

onPhone('the default is one tap, and words outlast a question that is settled elsewhere', async (world) => {
  const { daemon, tab, model } = await withAgent(world);
  await act(daemon, [call('question', PORT)]);
  await tab.press('Use the default');
  await expect.poll(() => model.requests).toHaveLength(3);
  expect(model.heardTexts.at(-1)).toContain('A: Use 8080');

  await act(daemon, [call('question', { title: 'Which region?' })]);
  await tab.sees('Which region?');
  await tab.field('Your answer').fill('Frankfurt, because');
  const [question] = (await daemon.call('question_list', {})).questions;
  await daemon.call('question_answer', { question: question?.id ?? '', answer: 'Any' });
  await tab.sees('Your words are kept');
  await tab.go('agent', { id: 'ops' });
  expect(await tab.box.inputValue()).toBe('Which region?\nFrankfurt, because');
});

everywhere('a report is unread until it is opened, in any window', async (world) => {
  const { daemon, tab, page } = await withAgent(world);
  const other = await world.tab({ locale: 'zh-CN' });
  await other.pair(daemon);
  const body = '## Fixed\n\n<img src=x onerror=alert(1)>';
  await act(
    daemon,
    ['Monday', 'Tuesday', 'Wednesday'].map((title) => call('report', { title, body })),
  );
  await Promise.all([tab.sees('3 new reports'), other.sees('3 份新报告')]);
  await tab.press(/^Wednesday/);
  await page.getByRole('heading', { name: 'Fixed' }).waitFor();
  await tab.sees('<img src=x');
  await tab.expectAccessible();
  await other.sees('2 份新报告');
  await tab.press('Next unread');
  await other.sees('1 份新报告');
  await tab.go('inbox');
  await tab.press('Mark all as read');
  await other.seesNo('新报告');
  expect((await daemon.call('report_list', {})).reports.map(({ read }) => read)).toEqual([true, true, true]);
});

atDesk('unread reports are counted beyond the first page', async (world) => {
  const { daemon, tab, page, model } = await withAgent(world);
  model.script(Array.from({ length: 23 }, (_, index) => call('report', { title: `Night ${index}`, body: 'Quiet.' })));
  await daemon.call('message_send', { agent: 'ops', body: 'Catch up' });
  await tab.sees('23 new reports');
  await page.reload();
  await tab.sees('23 new reports');
  await tab.control('Inbox 23').waitFor();
});
