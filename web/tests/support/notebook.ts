// A session's notebook, with the real kernels.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import type { Language } from '../../src/protocol';
import type { Daemon } from './daemon';
import { call } from './model';
import type { Tab } from './tab';

/** A kernel that starts, and then builds its font cache, takes this long on a busy machine. */
const KERNEL_PATIENCE_MS = 90_000;

/** The one for which `scripts/test` installs the packages. */
export const PYTHON = existsSync('/etc/debian_version') ? '/usr/bin/python3' : 'python3';

export const SALES = 'month,north,south\nJan,120,80\nFeb,135,95\nMar,160,90\nApr,155,130\nMay,190,150\nJun,230,165\n';

export const python = (code: string) => call('python', { code });

export class NotebookTab {
  readonly tab: Tab;
  readonly session: string;

  private constructor(tab: Tab, session: string) {
    this.tab = tab;
    this.session = session;
  }

  static async open(tab: Tab, session: string) {
    const notebook = new NotebookTab(tab, session);
    tab.page.setDefaultTimeout(KERNEL_PATIENCE_MS);
    await notebook.show();
    return notebook;
  }

  async show() {
    await this.tab.go('session', { id: this.session, panel: 'notebook' });
    await this.box.waitFor();
  }

  get panel() {
    return this.tab.page.getByRole('region', { name: 'Notebook' });
  }

  get box() {
    return this.tab.field('Code');
  }

  get cells() {
    return this.panel.getByRole('article');
  }

  /** Sends a cell, and gives it as soon as it shows. */
  async start(code: string) {
    const count = await this.cells.count();
    await this.box.fill(code);
    await this.tab.press('Run');
    await this.cells.nth(count).waitFor();
    return this.cells.nth(count);
  }

  /** The same, once it is over. */
  async run(code: string) {
    const cell = await this.start(code);
    await this.tab.control('Run again', cell).waitFor();
    return cell;
  }

  /** Presses a control, and gives the file that the browser saves. */
  async download(control: string) {
    const [file] = await Promise.all([this.tab.page.waitForEvent('download'), this.tab.press(control)]);
    return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
  }

  /** The exported cells, once nbformat has found the file valid. */
  async export(): Promise<{ source: string | string[]; outputs: { data?: object }[] }[]> {
    const { name, bytes } = await this.download('Export as .ipynb');
    expect(name).toMatch(/\.ipynb$/);
    const validate = 'import json, nbformat, sys; nbformat.validate(json.load(sys.stdin))';
    execFileSync(PYTHON, ['-W', 'error::UserWarning', '-c', validate], { input: bytes });
    return JSON.parse(`${bytes}`).cells;
  }
}

/** Runs a cell as another client does, and waits until it is over. */
export async function runElsewhere(daemon: Daemon, session: string, code: string, language: Language = 'python') {
  const { cell } = await daemon.call('cell_run', { session, language, code });
  const status = async () =>
    (await daemon.call('notebook_get', { session })).cells.find((it) => it.cell === cell)?.status;
  await expect.poll(status, { timeout: KERNEL_PATIENCE_MS }).toMatch(/ok|error/);
}

/** Waits until the browser has drawn a picture that is not blank. */
export async function expectDrawn(picture: Locator) {
  const colours = await picture.evaluate(async (image: HTMLImageElement) => {
    await image.decode();
    const canvas = new OffscreenCanvas(64, 64).getContext('2d');
    canvas?.drawImage(image, 0, 0, 64, 64);
    return new Set(new Uint32Array(canvas?.getImageData(0, 0, 64, 64).data.buffer ?? new ArrayBuffer())).size;
  });
  expect(colours).toBeGreaterThan(1);
}
