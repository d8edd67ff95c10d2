// The daemon's rows, made into what a chart draws.

import type { DayUsage, UsageSum } from '../../protocol';

/** One bar: a day, or several. It has no sum if nothing was used. */
export interface Span {
  from: Date;
  to: Date;
  sum?: UsageSum;
}

const COUNTERS = [
  'input_tokens',
  'cached_input_tokens',
  'output_tokens',
  'turns',
  'unpriced_requests',
] as const satisfies (keyof UsageSum)[];

/** Adds up what the page shows. The cost stays unknown only if both are. */
function add(a: UsageSum | undefined, b: UsageSum): UsageSum {
  if (!a) return b;
  const sum = { ...a };
  for (const counter of COUNTERS) sum[counter] += b[counter];
  if (b.estimated_cost_usd !== null) sum.estimated_cost_usd = (a.estimated_cost_usd ?? 0) + b.estimated_cost_usd;
  return sum;
}

/** The `count` days that end today, `width` to a bar, oldest first. The oldest bar may have fewer. */
export function spansOf(days: DayUsage[], count: number, width: number, today: Date): Span[] {
  const dateOf = (back: number) => new Date(today.getFullYear(), today.getMonth(), today.getDate() - back);
  const spans = Array.from({ length: Math.ceil(count / width) }, (_, index): Span => {
    return { from: dateOf(Math.min((index + 1) * width, count) - 1), to: dateOf(index * width) };
  });
  for (const row of days) {
    const date = new Date(`${row.day}T00:00`);
    const span = spans.find(({ from }) => from <= date);
    if (span) span.sum = add(span.sum, row);
  }
  return spans.reverse();
}

/** One sum for each name. */
export function sumsBy<T extends UsageSum>(rows: T[], nameOf: (row: T) => string): [string, UsageSum][] {
  const sums = new Map<string, UsageSum>();
  for (const row of rows) sums.set(nameOf(row), add(sums.get(nameOf(row)), row));
  return [...sums];
}

/** The least round number that is no less than `size`, and whose half is round too. */
export function roundUp(size: number): number {
  const power = 10 ** Math.floor(Math.log10(size));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * power >= size) ?? 10) * power;
}
