// What a browser test gets: a daemon and Chromium, both cleared away afterwards.

import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { chromium, type Browser, type BrowserContextOptions } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Daemon } from './daemon';
import { Tab } from './tab';

const PATIENCE_MS = 20_000;
const SIZES = {
  phone: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
  desk: { viewport: { width: 1440, height: 900 } },
};

/** The folder for screenshots, which git ignores. */
export const SCREENSHOTS = resolve(import.meta.dirname, '../../screenshots');

type Size = keyof typeof SIZES;

let browser: Browser;

beforeAll(async () => {
  const program = process.env.CHROMIUM ?? 'chromium';
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const executablePath = folders.map((folder) => resolve(folder, program)).find(existsSync);
  if (!executablePath) throw new Error(`${program} is not on the PATH: install it, or set CHROMIUM`);
  const onlyLoopback = '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
  browser = await chromium.launch({ executablePath, args: ['--no-proxy-server', '--disable-quic', onlyLoopback] });
});

afterAll(() => browser.close());

export class World {
  readonly size: Size;
  readonly daemons: Daemon[] = [];
  readonly tabs: Tab[] = [];

  constructor(size: Size) {
    this.size = size;
  }

  /** A daemon that listens, after `prepare` has had its say. */
  async daemon(prepare?: (daemon: Daemon) => void) {
    const daemon = await Daemon.create();
    this.daemons.push(daemon);
    prepare?.(daemon);
    await daemon.start();
    return daemon;
  }

  /** A tab in a browser profile of its own. The service worker is off unless it is asked for. */
  async tab(options: BrowserContextOptions = {}) {
    const defaults = { locale: 'en-US', reducedMotion: 'reduce', serviceWorkers: 'block' } as const;
    const context = await browser.newContext({ ...SIZES[this.size], ...defaults, ...options });
    context.setDefaultTimeout(PATIENCE_MS);
    const tab = new Tab(await context.newPage());
    this.tabs.push(tab);
    return tab;
  }

  /** A daemon, and a tab on its home screen: a paired device on a phone, a local client at a desk. */
  async atHome(prepare?: (daemon: Daemon) => void, options?: BrowserContextOptions) {
    const [daemon, tab] = await Promise.all([this.daemon(prepare), this.tab(options)]);
    tab.recordOps();
    await (this.size === 'phone' ? tab.pair(daemon) : tab.signIn(daemon));
    return { daemon, tab, model: daemon.model, proxy: daemon.proxy, page: tab.page };
  }

  /** The same, in a new session. */
  async inSession(...settings: Parameters<Daemon['session']>) {
    const home = await this.atHome();
    const session = await home.daemon.session(...settings);
    await home.tab.open(session);
    return { ...home, session };
  }
}

function at(...sizes: Size[]) {
  return (name: string, body: (world: World) => Promise<void>) =>
    test.for(sizes)(`${name} (%s)`, async (size) => {
      const world = new World(size);
      try {
        await body(world);
        expect(world.tabs.flatMap(({ faults }) => faults)).toEqual([]);
      } catch (error) {
        await keepEvidence(world, `${name} ${size}`.replace(/\W+/g, '-'));
        throw error;
      } finally {
        await Promise.all(world.tabs.map(({ page }) => page.context().close()));
        await Promise.all(world.daemons.map((daemon) => daemon.dispose()));
      }
    });
}

async function keepEvidence({ tabs, daemons }: World, name: string) {
  const shots = tabs.map(({ page }, index) =>
    page.screenshot({ path: join(SCREENSHOTS, `failed/${name}-${index}.png`) }),
  );
  await Promise.allSettled(shots);
  console.error([...tabs.flatMap(({ faults }) => faults), ...daemons.map(({ log }) => log)].join('\n'));
}

/** Each declares a test, at one screen size or at both. */
export const onPhone = at('phone');
export const atDesk = at('desk');
export const everywhere = at('phone', 'desk');
