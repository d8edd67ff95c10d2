// The page as a person uses it: by roles, names and what can be seen.

import axe from 'axe-core';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import type { Screens } from '../../src/app/router.svelte';
import type { Daemon } from './daemon';

type Name = string | RegExp;

export class Tab {
  readonly page: Page;
  /** Uncaught errors and refusals by the content security policy. Any of them fails the test. */
  readonly faults: string[] = [];
  /** The ops that the page has sent, oldest first. */
  readonly sent: { op: string; [field: string]: unknown }[] = [];
  /** The types of the frames that it has received. */
  readonly heard: string[] = [];

  constructor(page: Page) {
    this.page = page;
    page.on('pageerror', (error) => this.faults.push(error.stack ?? error.message));
    page.on('console', (line) => /Content Security Policy/.test(line.text()) && this.faults.push(line.text()));
  }

  /** Fills `sent` and `heard` from the next socket on. */
  recordOps() {
    this.page.on('websocket', (socket) => {
      socket.on('framesent', ({ payload }) => this.sent.push(JSON.parse(`${payload}`)));
      socket.on('framereceived', ({ payload }) => this.heard.push(/"type":"(\w+)"/.exec(`${payload}`)?.[1] ?? ''));
    });
  }

  /** Follows a login link, and so becomes a local client. */
  async signIn(daemon: Daemon, address = daemon.proxy.address()) {
    await this.page.goto(`${address}remote#login=${(await daemon.call('login_start', {})).code}`);
    await this.page.waitForURL(/\/home$/);
  }

  /** Follows a pairing link, and so becomes a device. */
  async pair(daemon: Daemon, address = daemon.proxy.address()) {
    await this.page.goto(`${address}remote?pair=${(await daemon.call('pair_start', {})).code}`);
    await this.page.waitForURL(/\/home$/);
  }

  /** Follows a link to a screen of the computer that is shown. */
  async go<S extends keyof Screens>(screen: S, params?: Screens[S]) {
    const rest = `${screen}?${new URLSearchParams(params as Record<string, string>)}`;
    await this.page.evaluate((rest) => (location.hash = `${location.hash.split('/', 2).join('/')}/${rest}`), rest);
  }

  /** Shows a session, and waits until it is watched. */
  async open(id: string) {
    await this.go('session', { id });
    await this.conversation.waitFor();
  }

  get conversation() {
    return this.page.getByRole('region', { name: 'Conversation' });
  }

  get box() {
    return this.field('Message');
  }

  get sheet() {
    return this.page.getByRole('dialog');
  }

  field(name: string) {
    return this.page.getByRole('textbox', { name, exact: true });
  }

  /** A button or a link: in the open sheet if there is one, else on the screen, else in the sidebar. */
  control(name: Name, within: Page | Locator = this.page) {
    const named = (role: 'button' | 'link') => within.getByRole(role, { name, exact: true });
    return named('button').or(named('link')).last();
  }

  async press(...names: Name[]) {
    for (const name of names) await this.control(name).click();
  }

  async send(text: string) {
    await this.box.fill(text);
    await this.press('Send');
  }

  /** Waits until a text is on screen. */
  async sees(text: Name, within: Page | Locator = this.page) {
    await within.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until it is not. */
  async seesNo(text: Name, within: Page | Locator = this.page) {
    await within.getByText(text).filter({ visible: true }).first().waitFor({ state: 'detached' });
  }

  /** The texts of the conversation's rows of one kind. */
  async rows(kind: 'user' | 'assistant') {
    const texts = await this.page.locator(`[data-row=${kind}] :is(.markdown, .message > p)`).allTextContents();
    return texts.map((text) => text.trim());
  }

  /** As when the user switches to another app, and back. A headless browser never hides a page by itself. */
  async setHidden(hidden: boolean) {
    await this.page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, hidden);
  }

  /** From the next load on, the camera shows this PNG. */
  async film(picture: Buffer) {
    const show = (src: string) => {
      navigator.mediaDevices.getUserMedia = async () => {
        const image = Object.assign(new Image(), { src });
        await image.decode();
        const canvas = Object.assign(document.createElement('canvas'), { width: 640, height: 640 });
        setInterval(() => canvas.getContext('2d')?.drawImage(image, 0, 0, 640, 640), 50);
        return canvas.captureStream();
      };
    };
    await this.page.addInitScript(show, `data:image/png;base64,${picture.toString('base64')}`);
  }

  /** Fails on a serious or critical finding of axe, and if anything makes the page scroll sideways. */
  async expectAccessible() {
    await this.page.evaluate(`window.axe || void function () { ${axe.source} }()`);
    const { violations } = await this.page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
    const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
    expect(serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`))).toEqual([]);
    const tooWide = (boxes: Element[]) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).length;
    expect(await this.page.locator('.app, .scroll').evaluateAll(tooWide), 'boxes that overflow').toBe(0);
  }
}
