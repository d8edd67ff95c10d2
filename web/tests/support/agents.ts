// Long-lived agents, set up behind the page's back.

import { expect } from 'vitest';
import type { AgentCreate } from '../../src/protocol';
import type { Daemon } from './daemon';
import type { Part } from './model';
import type { World } from './world';

/** Makes `ops`, which is called Night watch, unless the settings say otherwise. */
export async function hire(daemon: Daemon, settings: Partial<AgentCreate> = {}) {
  const defaults = { agent: 'ops', name: 'Night watch', role: 'Keep the tests green.', cwd: daemon.project };
  await daemon.call('agent_create', { ...defaults, ...settings });
}

/** Has an agent make these calls in a new session, waits until its turn is over, and gives the session. */
export async function act(daemon: Daemon, calls: Part[], agent = 'ops', body = 'Do your rounds') {
  daemon.model.script(...calls.map((call) => [call]), ['Done.']);
  const { message } = await daemon.call('message_send', { agent, body, new_session: true });
  const receiver = async () =>
    (await daemon.call('message_list', {})).messages.find(({ id }) => id === message)?.session;
  await expect.poll(receiver).toBeTruthy();
  const session = (await receiver()) as string;
  await expect
    .poll(async () => (await daemon.call('admission_get', { session, dedupe_key: message })).state)
    .not.toMatch(/queued|running/);
  return session;
}

export const settingsOf = async (daemon: Daemon, agent = 'ops') => (await daemon.call('agent_get', { agent })).agent;

/** A file in the folder of `ops`, as `Daemon.read` and `write` take it. */
export const agentFile = (file: string) => `../../.jucode/agents/ops/${file}`;

/** A tab on its home screen, and a daemon that has `ops`. */
export async function withAgent(world: World, ...setting: Parameters<World['atHome']>) {
  const home = await world.atHome(...setting);
  await hire(home.daemon);
  return home;
}
