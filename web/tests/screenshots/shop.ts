// The project that the pictures show, and the work that was done in it.

import { join } from 'node:path';
import { expect } from 'vitest';
import type { Daemon } from '../support/daemon';
import { bash, call, gate, think } from '../support/model';

export const CART = `import { taxFor } from './tax';

export function total(items: Item[], region: string) {
  const net = items.reduce((sum, item) => sum + item.price, 0);
  return round(net) + round(taxFor(net, region));
}
`;
export const FIX = {
  oldText: 'item.price, 0);\n  return round(net) + round(taxFor(net, region));',
  newText: 'item.cents, 0);\n  return Math.round(net + taxFor(net, region));',
};
const TEST = `import { expect, test } from 'vitest';
import { total } from './cart';

const pens = Array(3).fill({ name: 'Pen', cents: 299.5 });

test('rounds once, after the tax', () => {
  expect(total(pens, 'DE')).toBe(1069);
});

test('an empty cart costs nothing', () => {
  expect(total([], 'DE')).toBe(0);
});
`;
export const ANSWER = `The total was **rounded twice**, so some carts lost a cent.

- Amounts now stay in cents until they are shown.
- \`total()\` rounds once, after the tax.

\`\`\`ts
total(pens, 'DE'); // 1069, was 1068
\`\`\``;

export function furnish(daemon: Daemon) {
  daemon.commit({ 'src/cart.ts': CART, 'src/tax.ts': 'export {};\n', 'README.md': '# Shop\n', 'package.json': '{}\n' });
  daemon.write('../blog/index.md', '# Blog\n');
  daemon.configure({ model: 'claude-sonnet-5-5', models: [{ name: 'claude-sonnet-5-5' }, { name: 'claude-opus-5' }] });
}

/** Gives the home screen something of every kind, and returns the session that fixed the cart. */
export async function work(daemon: Daemon) {
  const [{ model }, blog] = [daemon, { cwd: join(daemon.project, '../blog') }];
  for (const path of [daemon.project, blog.cwd]) await daemon.call('project_add', { path });
  await daemon.turn(await daemon.session('manual', blog), 'Add an RSS feed');
  await daemon.turn(await daemon.session(), 'Explain the checkout flow');
  model.script([bash('npm install sharp')]);
  await daemon.turn(await daemon.session('manual', blog), 'Make the images smaller');
  model.script([gate()]);
  await daemon.call('user_message', { session: await daemon.session(), content: 'Move the tests to Vitest' });
  await expect.poll(() => model.requests).toHaveLength(5);

  const session = await daemon.session('auto-edit');
  model.script(
    [think('The total is probably rounded in two places.'), call('read', { path: 'src/cart.ts' })],
    [call('str_replace', { path: 'src/cart.ts', edits: [FIX] })],
    [ANSWER],
  );
  await daemon.turn(session, 'Some carts are off by a cent. Can you find out why?');
  await daemon.call('session_meta', { session, title: 'Carts are off by a cent' });
  await daemon.call('set_approval_mode', { session, mode: 'manual' });
  daemon.write('src/cart.test.ts', TEST);
  daemon.write('README.md', '# Shop\n\nAmounts are in cents until they are shown.\n');
  return session;
}
