// Takes pictures of screens, at both sizes, into `screenshots/`. Some also go to `docs/images/`.

import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Daemon } from '../support/daemon';
import type { Tab } from '../support/tab';
import { SCREENSHOTS, type World } from '../support/world';

const FOR_THE_DOCS: Partial<Record<string, string>> = {
  'desk-changes-light': 'desk.png',
  'phone-approval-dark': 'phone.png',
  'desk-requirements-light': 'requirements.png',
  'desk-usage-light': 'usage.png',
  'desk-agent-light': 'agent.png',
  'desk-engine-plan-light': 'plan.png',
  'desk-notebook-light': 'notebook.png',
};

/** Takes a screen in both themes. */
export async function snap({ size }: World, { page }: Tab, name: string) {
  await page.mouse.move(0, 0);
  await expect.poll(() => page.getByRole('img', { name: /^(Loading|.*加载.*)$/ }).count()).toBe(0);
  for (const colorScheme of ['light', 'dark'] as const) {
    await page.emulateMedia({ colorScheme });
    const shot = `${size}-${name}-${colorScheme}`;
    const [path, inDocs] = [join(SCREENSHOTS, `${shot}.png`), FOR_THE_DOCS[shot]];
    await page.screenshot({ path });
    if (inDocs) copyFileSync(path, join(SCREENSHOTS, '../../docs/images', inDocs));
  }
}

/** A daemon and a tab, with the means to take a screen, or the sheet that some controls open. */
export async function studio(world: World, prepare: (daemon: Daemon) => void) {
  const { size } = world;
  const [daemon, tab] = await Promise.all([
    world.daemon(prepare),
    world.tab({ deviceScaleFactor: size === 'phone' ? 1.5 : 1 }),
  ]);
  const shoot = (name: string) => snap(world, tab, name);
  const sheet = async (name: string, ...controls: (string | RegExp)[]) => {
    await tab.press(...controls);
    await shoot(name);
    await tab.control('Close', tab.sheet).click();
  };
  return { daemon, tab, shoot, sheet };
}
