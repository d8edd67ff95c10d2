// Writing: drafts, the queue, commands and files.

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { call, gate } from '../support/model';
import { atDesk, everywhere, onPhone } from '../support/world';

const PHOTO = { name: 'photo.png', mimeType: 'image/png', buffer: readFileSync('public/icon-192.png') };

everywhere('queued messages are edited, removed and steered', async (world) => {
  const { tab, page, model } = await world.inSession();
  const queued = (text: string) => page.getByRole('listitem').filter({ hasText: text });
  const [held, long] = [gate(), `Long ${'word '.repeat(4000)}end`];
  model.script(['Looking', held, call('ls', {})]);
  await tab.send('Start');
  await tab.sees('Looking');
  for (const text of [long, 'Unwanted', 'Urgent']) await tab.send(text);
  await queued('Urgent').waitFor();
  await tab.expectAccessible();

  await tab.control('Edit', queued('Long')).click();
  await expect.poll(() => tab.box.inputValue()).toBe(long);
  await tab.send('Short');
  await tab.control('Remove', queued('Unwanted')).click();
  await tab.sees('Removed from the queue');
  await tab.control('Send now', queued('Urgent')).click();
  await queued('Urgent').waitFor({ state: 'detached' });
  held.open();
  await expect.poll(() => tab.rows('user')).toEqual(['Start', 'Urgent', 'Short']);
  await expect.poll(() => model.requests.length).toBe(3);
  expect(model.heardTexts).toEqual(['Start', 'Urgent', 'Short']);
});

everywhere('Stop ends the turn, and the reply is marked as cut off', async (world) => {
  const { tab, page, model } = await world.inSession();
  model.script(['Half a', gate()]);
  await tab.send('Start');
  await tab.sees('Half a');
  await tab.press('Stop');
  await tab.sees('Cut off before its end');
  await page.reload();
  await tab.sees('Cut off before its end');
  expect(await tab.control('Stop').count()).toBe(0);
});

atDesk('commands complete, and the pickers change the model and the mode', async (world) => {
  const models = [{ name: 'scripted' }, { name: 'larger', reasoning_efforts: ['low', 'high'] }];
  const { daemon, tab, page, model } = await world.atHome((daemon) => daemon.configure({ models }));
  await tab.open(await daemon.session());
  await tab.box.fill('/mod');
  await page.getByRole('group', { name: 'Commands' }).waitFor();
  await tab.expectAccessible();
  await tab.box.press('Tab');
  expect(await tab.box.inputValue()).toBe('/model ');
  await tab.box.press('Enter');
  await tab.control('larger', tab.sheet).click();
  await tab.press('Model: larger', 'High');
  await tab.sheet.getByRole('button', { name: 'High', pressed: true }).waitFor();
  await tab.press('Close', /^Approval mode/, /^Auto-edit/);
  await page.reload();
  await tab.control('Approval mode: Auto-edit').waitFor();

  await tab.send('/nonsense now');
  await tab.sees('/nonsense', page.getByRole('status').or(tab.conversation));
  await tab.send('/usr/bin is odd');
  await tab.sees('Done.');
  expect([model.requests[0]?.model, model.heardTexts]).toEqual(['larger', ['/usr/bin is odd']]);
});

atDesk('Enter in an input method does not send', async (world) => {
  const { tab, model } = await world.inSession();
  await tab.box.fill('你好');
  await tab.box.dispatchEvent('compositionend', { data: '你好' });
  await tab.box.dispatchEvent('keydown', { key: 'Enter', isComposing: false, keyCode: 229 });
  await tab.box.dispatchEvent('keydown', { key: 'Enter', isComposing: true });
  expect(await tab.box.inputValue()).toBe('你好');
  await tab.box.press('Enter');
  await tab.sees('Done.');
  expect(tab.sent.filter(({ op }) => op === 'user_message')).toHaveLength(1);
  expect(model.heardTexts).toEqual(['你好']);
});

everywhere('a photo and a file upload across a lost connection, and the draft survives a reload', async (world) => {
  const { tab, page, model, proxy } = await world.inSession();
  const file = { name: '数据 1.bin', mimeType: 'application/octet-stream', buffer: randomBytes(700_000) };
  const picker = page.locator('input[type=file]');
  await tab.box.fill('Look at these');
  await picker.setInputFiles(PHOTO);
  await page.locator('.composer img').waitFor();
  proxy.bytesUntilMute = 400_000;
  await picker.setInputFiles(file);
  await expect
    .poll(() => page.getByRole('progressbar').evaluate((bar: HTMLProgressElement) => bar.value))
    .toBeGreaterThan(0.3);
  expect(await tab.control('Send').isDisabled()).toBe(true);
  await tab.expectAccessible();
  proxy.cut();
  await page.getByRole('progressbar').waitFor({ state: 'detached' });

  await page.reload();
  await tab.sees(file.name);
  await tab.press('Send');
  await tab.sees('Done.');
  await tab.conversation.locator('img').waitFor();
  const [text, path = ''] = model.heardTexts.join().split('\n\n');
  expect([text, readFileSync(path).equals(file.buffer)]).toEqual(['Look at these', true]);
  expect(model.heard).toContainEqual(expect.objectContaining({ type: 'image' }));
  await page.reload();
  await tab.conversation.locator('img').waitFor();
  expect(await tab.box.inputValue()).toBe('');
});

onPhone('a message that is too long or is refused stays, with the reason', async (world) => {
  const { daemon, tab, page, proxy, session } = await world.inSession();
  const long = `${'长'.repeat(20)}\n`.repeat(18_000);
  await tab.box.evaluate((box: HTMLTextAreaElement, text) => {
    box.value = text;
    box.dispatchEvent(new Event('input', { bubbles: true }));
  }, long);
  await tab.press('Send');
  await tab.sees('A message can hold 1 MiB');
  expect(await tab.box.inputValue()).toHaveLength(long.length);

  proxy.down();
  await tab.send('Words that took an hour');
  await daemon.call('session_delete', { session });
  proxy.up();
  await tab.sees('This session no longer exists');
  await tab.sees('Not sent');
  await page.reload();
  await tab.press('Edit');
  await tab.sees('New session', page.getByRole('heading'));
  expect(await tab.box.inputValue()).toBe('Words that took an hour');
});
