// What the page costs: bytes before the first screen, opening a long session, and a fast stream on a slow phone.
// BENCH_SECONDS sets the length of the stream. Give JUCODE a release build: a debug one is slow to read a journal.

import { setPriority } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import type { CDPSession, ElementHandle, Page, Response } from 'playwright-core';
import { expect } from 'vitest';
import type { Daemon } from './support/daemon';
import { call, think, type Part } from './support/model';
import { linkedDaemon, pairingLink, tappedRelay } from './support/relay';
import { ITEMS_A_TURN, REPLY, seedTurns } from './support/seed';
import type { Tab } from './support/tab';
import { onPhone } from './support/world';

const TURNS = 10_000 / ITEMS_A_TURN;
const SLOWDOWN = 4;
const DELTAS_A_SECOND = 200;
const SECONDS = Number(process.env.BENCH_SECONDS ?? 120);
const SAMPLES = 6;
const DRAFT = 'Please keep the amounts in cents.';

const report = (what: string, figure: unknown) => process.stdout.write(`${what.padEnd(52)} ${figure}\n`);

onPhone('the first screen', async (world) => {
  const daemon = await linkedDaemon(world, await tappedRelay());
  for (const way of ['directly', 'through a relay']) {
    for (const locale of ['en-US', 'zh-CN']) {
      const tab = await world.tab({ locale });
      const enter = async () => (way === 'directly' ? tab.pair(daemon) : tab.page.goto(await pairingLink(daemon)));
      // Home is whole once it names the model.
      await weigh(`Home, ${way}, ${locale}`, tab, 'scripted', enter);
    }
  }
});

onPhone('a link into a conversation', async (world) => {
  const { daemon, page, session } = await world.inSession();
  await daemon.turn(session, 'Hello');
  const storageState = await page.context().storageState();
  for (const locale of ['en-US', 'zh-CN']) {
    // Paired, with nothing in its cache.
    const tab = await world.tab({ locale, storageState });
    await weigh(`a linked conversation, ${locale}`, tab, 'Done.', () => tab.page.goto(page.url()));
  }
});

/** Sums the files that the page asks for before it shows a text. */
async function weigh(screen: string, tab: Tab, text: string, enter: () => Promise<unknown>) {
  const responses = new Map<string, Response>();
  tab.page.on('response', (response) => responses.set(response.url().replace(/#.*/, ''), response));
  await tab.page.addInitScript(noteFirstScreen, text);
  await enter();
  await tab.sees(text);
  const files = (await tab.page.evaluate(askedBeforeFirstScreen)).filter((url) => !url.includes('/api/'));
  await expect.poll(() => files.filter((url) => !responses.has(url))).toEqual([]);
  const sizes = await Promise.all(
    files.map(async (url) => gzipSync(await (responses.get(url) as Response).body()).length),
  );
  const kilobytes = sizes.reduce((sum, size) => sum + size, 0) / 1000;
  report(`gzipped before ${screen}`, `${kilobytes.toFixed(1)} kB in ${files.length} files`);
  expect.soft(kilobytes).toBeLessThanOrEqual(120);
}

/** Runs in the page. */
function noteFirstScreen(text: string) {
  const note = () => document.body?.textContent.includes(text) && performance.mark('first screen');
  new MutationObserver(note).observe(document, { childList: true, subtree: true, characterData: true });
}

function askedBeforeFirstScreen() {
  const shown = performance.getEntriesByName('first screen')[0]?.startTime ?? Infinity;
  const asked = [...performance.getEntriesByType('navigation'), ...performance.getEntriesByType('resource')];
  return asked.filter(({ startTime }) => startTime < shown).map(({ name }) => name.replace(/#.*/, ''));
}

onPhone('a session of 10,000 items', async (world) => {
  // A phone shares its processor with neither the model nor the daemon, which inherits this.
  setPriority(10);
  const roomy = { models: [{ name: 'scripted', context_window: 100_000_000 }] };
  const { daemon, tab, page } = await world.atHome((daemon) => daemon.configure(roomy), { reducedMotion: null });
  const session = await seedTurns(daemon, TURNS);
  const began = performance.now();
  await daemon.call('watch', { session, tail: 30 });
  report('the daemon alone reads it, when closed, in', `${Math.round(performance.now() - began)} ms`);
  const devtools = await page.context().newCDPSession(page);
  for (const [state, rate] of [
    ['closed', 1],
    ['closed', SLOWDOWN],
    ['open', SLOWDOWN],
  ] as const) {
    if (state === 'open') await daemon.call('session_open', { session });
    await devtools.send('Emulation.setCPUThrottlingRate', { rate });
    const times = [await timeOpening(tab), await timeOpening(tab), await timeOpening(tab)];
    report(`shown when ${state}, CPU slowed ${rate}×`, `${times.map(Math.round).join(', ')} ms`);
    expect.soft(Math.max(...times)).toBeLessThanOrEqual(500);
  }
  await measureStream(daemon, tab, devtools);
});

/** In a fresh page: from the tap on the session's row until the frame after its last reply is in the document. */
async function timeOpening(tab: Tab) {
  await tab.go('home');
  await tab.page.reload();
  return tab.control(/^Question 1/).evaluate(async (link: HTMLElement, last) => {
    const began = performance.now();
    link.click();
    while (!document.querySelector('.rows')?.textContent.includes(last)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - began;
  }, `Question ${TURNS}`);
}

/** Has the model reason, answer in Markdown and call a tool, over and over, five characters a delta. */
function streamForever(daemon: Daemon) {
  const pieces = (text: string) => text.match(/[^]{1,5}/g) ?? [];
  const round = [...pieces('Where is the total worked out?').map(think), ...pieces(`${REPLY}\n\n`.repeat(2))];
  async function* reply(): AsyncIterable<Part> {
    daemon.model.script(reply());
    const began = performance.now();
    for (const [index, part] of Array<Part[]>(20).fill(round).flat().entries()) {
      // A little faster, to make up for the pauses between requests.
      const early = began + (index * 1000) / (DELTAS_A_SECOND * 1.1) - performance.now();
      if (early > 0) await sleep(early);
      yield part;
    }
    yield call('ls', {});
  }
  daemon.model.script(reply());
}

/** Starts to note long tasks, and the times from a key to its paint. */
function observe(tab: Tab) {
  return tab.page.evaluateHandle(() => {
    const seen = { longtask: [0], event: [0] };
    for (const type of ['longtask', 'event'] as const) {
      const note = (entry: PerformanceEntry) =>
        /^(self|unknown|keydown)$/.test(entry.name) && seen[type].push(entry.duration);
      new PerformanceObserver((list) => list.getEntries().forEach(note)).observe({
        type,
        ...{ durationThreshold: 16 },
      });
    }
    return seen;
  });
}

/** Scrolls up and types, and gives the pixels by which the view moved meanwhile. */
async function readAndType(page: Page, conversation: ElementHandle<Element>) {
  // No locator is used: its search of the document would count as a task of the page.
  await conversation.evaluate(async (element) => {
    element.scrollTop -= 600;
    while (!document.querySelector('.latest')) await new Promise(requestAnimationFrame);
  });
  const row = await page.evaluateHandle(() => document.elementFromPoint(195, 300) as Element);
  const top = () => row.evaluate((element) => element.getBoundingClientRect().top);
  const before = await top();
  await page.keyboard.type(DRAFT, { delay: 120 });
  const moved = Math.abs((await top()) - before);
  await row.dispose();
  await page.evaluate(() => document.querySelector<HTMLElement>('.latest button')?.click());
  return moved;
}

async function measureStream(daemon: Daemon, tab: Tab, devtools: CDPSession) {
  const deltas = () => tab.heard.filter((type) => type.endsWith('_delta')).length;
  streamForever(daemon);
  await tab.send('Go on');
  await tab.box.focus();
  const conversation = (await tab.conversation.elementHandle()) as ElementHandle<Element>;
  await expect.poll(deltas, { timeout: 120_000 }).toBeGreaterThan(0);

  const [seen, began, before] = [await observe(tab), performance.now(), deltas()];
  const [heaps, nodes]: [number[], number[]] = [[], []];
  let moved = NaN;
  for (let sample = 1; sample <= SAMPLES; sample++) {
    if (sample === SAMPLES / 2) moved = await readAndType(tab.page, conversation);
    await sleep(began + (sample * SECONDS * 1000) / SAMPLES - performance.now());
    await devtools.send('HeapProfiler.collectGarbage');
    heaps.push((await devtools.send('Runtime.getHeapUsage')).usedSize / 1e6);
    nodes.push((await devtools.send('Memory.getDOMCounters')).nodes);
  }
  const rate = ((deltas() - before) * 1000) / (performance.now() - began);
  const { longtask, event } = await seen.jsonValue();
  expect(await tab.box.inputValue()).toBe(DRAFT);

  report(`delta frames a second, for ${SECONDS} s, CPU slowed ${SLOWDOWN}×`, Math.round(rate));
  report(
    'tasks over 50 ms',
    longtask.length > 1 ? `${longtask.length - 1}, the longest ${Math.max(...longtask)} ms` : 'none',
  );
  report('longest time from a key to its paint', `${Math.max(...event)} ms`);
  report('the view moved, while scrolled up, by', `${moved} px`);
  report('heap', `${heaps.map((size) => size.toFixed(1)).join(', ')} MB`);
  report('DOM nodes', nodes.join(', '));
  const growth = (sizes: number[]) => Math.max(...sizes.slice(SAMPLES / 2)) / Math.max(...sizes.slice(0, SAMPLES / 2));
  expect.soft(rate).toBeGreaterThanOrEqual(DELTAS_A_SECOND);
  expect.soft(Math.max(...longtask)).toBeLessThanOrEqual(100);
  expect.soft(moved).toBeLessThan(1);
  expect.soft(Math.max(growth(heaps), growth(nodes))).toBeLessThan(1.25);
}
