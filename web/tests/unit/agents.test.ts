import { expect, test } from 'vitest';
import { faceOf } from '../../src/features/agents/avatar/face';
import { changeBetween } from '../../src/features/agents/brief/files';
import { describeDelivery, readDelivery } from '../../src/features/agents/delivery';
import { AGENT_ID, idFor } from '../../src/features/agents/ids';
import { readAmount } from '../../src/features/agents/settings/amounts';

test.for([
  ['[message from agent ops · m-1-2]\nHello', 'From OPS', 'Hello'],
  ['[timer t-1-2 fired · m-1-2]\nLook\nagain', 'Timer', 'Look\nagain'],
  ['[scheduled task sch-1 · m-1-2]\n定时任务「Daily」：\nCheck', 'Scheduled task · Daily', 'Check'],
  ['[answer to your question q-1-2 · m-1-2]\nQ: Port?\nA: 8443', 'Answer to its question', '8443'],
  ['[message from hook:ci · m-1-2]\nRed', 'From hook:ci', 'Red'],
  ['[timer t-1-2 fired · m-1-2] is what it said', undefined, undefined],
  ['[a note · to self]\nHello', undefined, undefined],
])('a delivery line is read: %j', ([message, sender, text]) => {
  const delivery = readDelivery(message ?? '');
  const shown = delivery && describeDelivery(delivery, { nameOf: (id) => id.toUpperCase(), schedules: [] });
  expect([shown?.sender, shown?.text]).toEqual([sender, text]);
});

test('any name gives an id that is valid and free', () => {
  const names = ['Café Crème!', '夜间值守', 'Ops', 'Dispatch', `${'x'.repeat(33)} and more`];
  const ids = names.map((name) => idFor(name, ['ops', 'ops-2']));
  expect(ids).toEqual(['cafe-creme', 'agent', 'ops-3', 'dispatch-2', 'x'.repeat(33)]);
  for (const id of ids) expect(id).toMatch(AGENT_ID);
});

test('an amount is read as it was meant, or not at all', () => {
  expect(['500k', '1.1M', '$2.50', '1,000,000', '50万', '.5'].map(readAmount)).toEqual([
    5e5, 1.1e6, 2.5, 1e6, 5e5, 0.5,
  ]);
  expect(['', '2,50', '-1', 'k', '1e3', 'many'].map(readAmount).filter((amount) => amount !== undefined)).toEqual([]);
});

test('a change leaves out the lines around it', () => {
  expect(changeBetween('a\nb\nc\n', 'a\nB\nB\nc\n')).toBe('@@\n-b\n+B\n+B');
  expect(changeBetween('', 'a')).toBe('@@\n+a');
  expect(changeBetween('a\na', 'a')).toBe('@@\n-a');
});

test('seeds give many different faces', () => {
  const faces = Array.from({ length: 200 }, (_, seed) => JSON.stringify(faceOf(seed.toString(16).padStart(16, '0'))));
  expect(new Set(faces).size).toBeGreaterThan(100);
});
