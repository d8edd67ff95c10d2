// The real `jucode relay`, and a real NATS server to join several.

import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import type { Daemon } from './daemon';
import { Wiretap } from './wiretap';
import type { World } from './world';

/** A program with an emptied environment that has said where it listens. It ends with the test. */
async function serve(program: string, flags: string[], listening: RegExp) {
  const home = mkdtempSync(join(tmpdir(), 'jucode-relay-'));
  // Debian puts nats-server where only root's PATH leads.
  const child = spawn(program, flags, { env: { HOME: home, PATH: `${process.env.PATH}:/usr/sbin` }, cwd: home });
  onTestFinished(() => kill(child).then(() => rmSync(home, { recursive: true })));
  let log = '';
  const port = await new Promise<number>((resolve, reject) => {
    const read = (bytes: Buffer) => {
      const port = listening.exec((log += bytes))?.[1];
      if (port) resolve(Number(port));
    };
    for (const output of [child.stdout, child.stderr]) output.on('data', read);
    child.on('error', reject).on('close', () => reject(new Error(`${program} did not start:\n${log}`)));
  });
  return { port, kill: () => kill(child) };
}

async function kill(child: ChildProcess) {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

export function startRelay(...flags: string[]) {
  const words = ['relay', '--listen', '127.0.0.1:0', '--web', inject('page'), ...flags];
  return serve(inject('binary'), words, /Listening on ws:\/\/[\d.]+:(\d+)\D/);
}

/** Gives what a relay's `--nats` takes. */
export async function startNats() {
  const { port } = await serve('nats-server', ['--addr', '127.0.0.1', '--port', '-1'], /connections on \S+:(\d+)\n/);
  return `nats://127.0.0.1:${port}`;
}

/** A relay behind a tap. */
export const tappedRelay = async (...flags: string[]) => Wiretap.before((await startRelay(...flags)).port);

/** A daemon whose link to the relay is up. */
export async function linkedDaemon(world: World, tap: Wiretap) {
  const daemon = await world.daemon((daemon) => (daemon.relay = tap.url));
  await daemon.call('relay_set', { enabled: true });
  await expect.poll(async () => (await daemon.call('relay_status', {})).connected).toBe(true);
  return daemon;
}

export const pairingLink = async (daemon: Daemon) => (await daemon.call('pair_link', {})).link;

/** A daemon, and a tab on its home screen that came in through the relay. */
export async function pairedThrough(world: World, tap: Wiretap, options?: Parameters<World['tab']>[0]) {
  const [daemon, tab] = await Promise.all([linkedDaemon(world, tap), world.tab(options)]);
  await tab.page.goto(await pairingLink(daemon));
  await tab.sees('Ready when you are');
  return { daemon, tab, page: tab.page, model: daemon.model };
}
