// Reading a conversation.

import { expect } from 'vitest';
import { bash, call, gate, think } from '../support/model';
import { REPLY, seedTurns } from '../support/seed';
import type { Tab } from '../support/tab';
import { atDesk, everywhere, onPhone } from '../support/world';

async function expectAtEnd({ conversation }: Tab) {
  const left = () => conversation.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  await expect.poll(left).toBeLessThan(2);
}

everywhere('a reply streams as Markdown, with folded reasoning and coloured code', async (world) => {
  const { tab, page, model } = await world.inSession();
  const held = gate();
  const rest = 'ld**.\n\n```rust\nfn main() {}\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n- [x] one\n- two';
  model.script([think('Let me see.'), '# Title\n\nSome **bo', held, rest]);
  await tab.send('Explain');
  await tab.sees(/^bo$/, page.locator('strong'));
  held.open();
  await tab.sees('fn', page.locator('.hljs-keyword'));
  await page.getByRole('cell', { name: '2' }).waitFor();
  await tab.seesNo('Let me see.');
  await tab.press('Reasoning');
  await tab.sees('Let me see.');
  await tab.expectAccessible();

  const streamed = await tab.rows('assistant');
  await tab.press(world.size === 'desk' ? '19% of the context used' : 'Session options');
  await tab.sees('24K in');
  await page.reload();
  await expect.poll(() => tab.rows('assistant')).toEqual(streamed);
});

everywhere('tool cards show live output, exit codes and diffs', async (world) => {
  const { daemon, tab, page, model } = await world.inSession('full-access');
  daemon.write('a.txt', 'one\ntwo\n');
  model.script(
    [bash('printf "\\033[32mbe%s\\033[0m\\n" gun; until [ -e go ]; do sleep 0.05; done; exit 3')],
    [call('str_replace', { path: 'a.txt', edits: [{ oldText: 'two', newText: 'deux' }] })],
  );
  await tab.send('Work');
  await tab.sees(/^begun$/);
  daemon.write('go', '');
  await tab.sees('Done.');
  for (const reloaded of [false, true]) {
    if (reloaded) await page.reload();
    await tab.sees(/^exit 3$/);
    await tab.sees('two', page.locator('.removed'));
    await tab.sees('deux', page.locator('.added'));
  }
  await tab.press(/^Run/);
  await tab.sees(/^begun$/);
  await tab.expectAccessible();
});

onPhone('long texts are cut at first and fetched whole', async (world) => {
  const { daemon, tab, model } = await world.atHome();
  const session = await daemon.session('full-access');
  model.script([bash('seq 100000 103000')], [`${'A long paragraph. '.repeat(100)}\n\n`.repeat(20), 'The very end.']);
  await daemon.turn(session, 'Say much');
  await tab.open(session);
  await tab.sees('The very end.');
  await tab.press(/^Run/, 'Show the whole output', /more lines$/, /more lines$/);
  await tab.sees(/101500[^]*103000/, tab.sheet);
});

onPhone('a failed turn says why, also after a reload', async (world) => {
  const { tab, page, model } = await world.inSession();
  model.script({ refusal: 'Your credit balance is too low' });
  await tab.send('Hello');
  await tab.sees('Your credit balance is too low', page.getByRole('alert'));
  await page.reload();
  await tab.sees('Your credit balance is too low', page.getByRole('alert'));
});

atDesk('a long session opens at its end and scrolls back to its start, a part at a time', async (world) => {
  const { daemon, tab, page } = await world.atHome();
  await tab.open(await seedTurns(daemon, 60));
  await tab.sees('Question 60');
  const atStart = async () => {
    await tab.conversation.evaluate((box) => (box.scrollTop = 0));
    return (await tab.rows('user'))[0];
  };
  await expect.poll(atStart, { timeout: 60_000 }).toBe('Question 1');
  const shown = await tab.rows('user');
  expect(shown).toEqual(shown.map((_, index) => `Question ${index + 1}`));
  expect(await page.locator('[data-row]').count()).toBeLessThanOrEqual(120);
  await tab.press('Go to the latest');
  await tab.sees('Question 60');
});

everywhere('the view stays still while the reader is scrolled up, and follows again after a send', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  await tab.open(await seedTurns(daemon, 20));
  const [held, lines] = [gate(), Array.from({ length: 60 }, (_, index) => `Line ${index}\n\n`)];
  model.script(['Begun\n\n', held, ...lines, call('ls', {})]);
  await tab.send('Go on');
  await tab.sees('Begun');
  await tab.conversation.evaluate((box) => (box.scrollTop -= 400));
  await tab.control('Go to the latest').waitFor();
  const mark = page.getByText('Question 20');
  const before = await mark.boundingBox();
  held.open();
  await tab.box.pressSequentially('Thanks');
  await tab.sees('Done.', page.getByRole('status'));
  expect((await mark.boundingBox())?.y).toBeCloseTo(before?.y ?? NaN, 0);

  await tab.press('Send');
  await expect.poll(() => model.heardTexts.at(-1)).toBe('Thanks');
  await expectAtEnd(tab);
});

onPhone('Markdown that is nested too deep to draw is shown as text', async (world) => {
  const { tab, model } = await world.inSession();
  model.script([`${'>'.repeat(900)} bottom`], [`${'>'.repeat(9000)} abyss`]);
  for (const word of ['bottom', 'abyss']) {
    await tab.send('Dig');
    await expect.poll(async () => (await tab.rows('assistant')).at(-1)).toContain(word);
  }
  await tab.send('Still there?');
  await tab.sees('Done.');
});

onPhone('replacing what was typed does not stop the view from following', async (world) => {
  const { daemon, tab, model } = await world.atHome();
  const session = await seedTurns(daemon, 3);
  await tab.open(session);
  for (const text of ['One\ntwo', 'Three\nfour', 'Five\nsix']) await tab.box.fill(text);
  model.script([REPLY]);
  await daemon.turn(session, 'Go on');
  await tab.sees('Go on');
  await tab.sees('rounded twice', tab.page.getByRole('status'));
  await expectAtEnd(tab);
});

onPhone('a long reply that is drawn bit by bit above the reader does not move the view', async (world) => {
  const { daemon, tab, page, model } = await world.atHome();
  const session = await daemon.session();
  const paragraphs = (name: string, count: number) =>
    Array.from({ length: count }, (_, index) => `${name} ${index} ${'word '.repeat(40)}\n\n`);
  model.script(paragraphs('Early', 120), paragraphs('Late', 9));
  await daemon.turn(session, 'First');
  await daemon.turn(session, 'Second');
  const rest = gate();
  // The snapshot has only the start of the first reply, and the rest is held back.
  await page.routeWebSocket(/token/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage(
      (frame) => void Promise.resolve(`${frame}`.includes('output_read') && rest.wait).then(() => server.send(frame)),
    );
  });
  await page.reload();
  await tab.open(session);
  await tab.sees('Late 0 ');
  await tab.conversation.evaluate((box) => (box.scrollTop -= 300));
  await tab.control('Go to the latest').waitFor();
  const top = async () => (await page.getByText('Late 6 ').boundingBox())?.y;
  const before = await top();
  rest.open();
  await tab.sees('Early 119 ');
  await tab.sees('Early 0 ');
  await expect.poll(top).toBeCloseTo(before ?? NaN, -0.5);
});
