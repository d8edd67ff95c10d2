// The files that cells write: versions, previews, comments and deliveries.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { gate } from '../support/model';
import { expectDrawn, NotebookTab, python, SALES } from '../support/notebook';
import { atDesk, everywhere, onPhone } from '../support/world';

const write = (path: string, text: string) => `_ = open('${path}', 'w').write(${JSON.stringify(text)})`;
const timesIn = (texts: string[], words: string) => texts.join('\n').split(words).length - 1;

everywhere('each version of a file can be read and saved', async (world) => {
  const { tab, page, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  await notebook.run(write('sales.csv', SALES));
  await notebook.run(write('sales.csv', `${SALES}"July, so far",1,2\n`));
  await tab.press('Artifacts 1');
  await tab.sees('2 versions');
  await tab.expectAccessible();
  await tab.press(/^sales\.csv/);
  await page.getByRole('cell', { name: 'July, so far' }).waitFor();
  await tab.expectAccessible();

  await page.getByRole('combobox', { name: 'Version' }).selectOption({ label: 'v1' });
  await tab.sees(`SHA-256 ${createHash('sha256').update(SALES).digest('hex').slice(0, 8)}`);
  await page.getByRole('cell', { name: 'Jun' }).waitFor();
  await tab.seesNo('July, so far', notebook.panel);
  expect(await notebook.download('Download sales.csv')).toEqual({ name: 'sales.csv', bytes: Buffer.from(SALES) });
});

onPhone('pinned comments go with exactly one turn, though the reply is lost', async (world) => {
  const { daemon, tab, page, proxy, model, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  daemon.write('icon.png', readFileSync('public/icon-192.png'));
  await notebook.run(`import shutil; shutil.copy('icon.png', 'chart.png'); ${write('sales.csv', SALES)}`);
  const pin = async (text: string) => {
    await tab.field('Comment').fill(text);
    await tab.press('Pin');
    await tab.control(`Remove the comment “${text}”`).waitFor();
  };
  await tab.press('chart.png v1');
  await expectDrawn(page.getByAltText('chart.png'));
  await tab.control(/^Point at a place/).press('ArrowRight');
  await pin('Label this corner');
  await tab.sees('52% across, 50% down · Goes with your next message');
  await tab.expectAccessible();
  await tab.press('All artifacts', /^sales\.csv/);
  await page.getByRole('cell', { name: 'Mar' }).click();
  await pin('March looks low');
  await tab.sees('Line 4 · Goes with');
  await pin('Never mind');

  await tab.press('Back', 'Remove the comment “Never mind”');
  await tab.seesNo('Never mind');
  await tab.expectAccessible();
  proxy.loseReplies();
  await tab.press('Send');
  await expect.poll(() => model.requests).toHaveLength(1);
  proxy.cut();
  await tab.seesNo('Sending…');
  await tab.sees('March looks low', tab.conversation);
  await tab.send('And then?');
  await expect.poll(() => tab.rows('assistant')).toEqual(['Done.', 'Done.']);
  expect(model.requests).toHaveLength(2);
  const said = ['Label this corner', 'March looks low', 'Never mind'].map((words) => timesIn(model.heardTexts, words));
  expect(said).toEqual([1, 1, 0]);
  const [first, again] = tab.sent.filter(({ op, comments }) => op === 'user_message' && comments);
  expect(again).toMatchObject({ dedupe_key: first?.dedupe_key, comments: first?.comments });
});

atDesk('a comment comes back when its message leaves the queue', async (world) => {
  const { tab, page, model, session } = await world.inSession();
  const notebook = await NotebookTab.open(tab, session);
  await notebook.run(write('notes.txt', 'One\nTwo\n'));
  const busy = gate();
  model.script([busy]);
  await tab.send('Take your time');
  await tab.press('notes.txt v1');
  await tab.field('Comment').fill('Add a third');
  await page.keyboard.press('Enter');
  await page.getByRole('list', { name: 'Comments that go with this message' }).waitFor();
  await tab.send('See my note');
  await tab.sees('With a message that waits');
  await tab.press('Edit');
  await tab.sees('Goes with your next message');
  expect(await tab.box.inputValue()).toBe('See my note');
  await tab.press('Send');
  busy.open();
  await tab.sees(/^Sent$/);
  await expect.poll(() => timesIn(model.heardTexts, 'Add a third')).toBe(1);
});

onPhone('a delivery keeps the version that was handed over', async (world) => {
  const { daemon, tab, page, model, session } = await world.inSession('full-access');
  const notebook = await NotebookTab.open(tab, session);
  model.script([python(`${write('report.md', '# Findings\n')}\nhost.submit_output('Here is the report.')`)]);
  await tab.open(session);
  await tab.send('Write it up');
  const delivery = tab.conversation.getByRole('group', { name: 'Delivered' });
  await tab.sees('report.md', delivery);
  await tab.expectAccessible();

  await notebook.show();
  await notebook.run(write('report.md', '# Scribbles\n'));
  await tab.open(session);
  await page.reload();
  expect(`${(await notebook.download('Download report.md')).bytes}`).toBe('# Findings\n');
  await tab.control(/^report\.md/, delivery).click();
  await page.getByRole('heading', { name: 'Findings' }).waitFor();
  expect(daemon.read('report.md')).toBe('# Scribbles\n');
});
