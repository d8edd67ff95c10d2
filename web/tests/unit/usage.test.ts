import { expect, test } from 'vitest';
import { roundUp, spansOf, sumsBy } from '../../src/features/usage/series';
import type { DayUsage } from '../../src/protocol';

const used = (day: string, estimated_cost_usd: number | null = null) =>
  ({ day, turns: 1, estimated_cost_usd }) as DayUsage;

test('days fall into their bars, and a day without usage has none', () => {
  const days = [used('2026-02-21'), used('2026-02-24'), used('2026-03-02')];
  const drawn = (width: number) =>
    spansOf(days, 10, width, new Date(2026, 2, 2, 23, 59)).map(
      ({ from, sum }) => `${from.getDate()}:${sum?.turns ?? ''}`,
    );
  expect(drawn(1).join(' ')).toBe('21:1 22: 23: 24:1 25: 26: 27: 28: 1: 2:1');
  expect(drawn(7)).toEqual(['21:1', '24:2']);
});

test('a sum of unknown costs stays unknown', () => {
  const sums = sumsBy([used('a'), used('a'), used('b'), used('b', 2), used('b')], ({ day }) => day);
  expect(sums.map(([, sum]) => sum.estimated_cost_usd)).toEqual([null, 2]);
});

test('an axis ends on a round number', () => {
  expect([1, 7, 10, 24_300, 0.9].map(roundUp)).toEqual([1, 8, 10, 30_000, 1]);
});
