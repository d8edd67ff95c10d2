// Amounts for people. What is unknown is never written as zero, and points are never written as dollars.

import { t } from '../../i18n/index.svelte';
import { tu } from '../../i18n/usage';
import { compact } from '../../lib/format';
import type { UsageSum } from '../../protocol';

/** What a chart measures. */
export type Measure = 'tokens' | 'dollars' | 'turns';

const CENT = 0.01;

/** A sum's size, or null if it is unknown. */
export function sizeOf(sum: UsageSum, measure: Measure): number | null {
  if (measure === 'dollars') return sum.estimated_cost_usd;
  return measure === 'turns' ? sum.turns : sum.input_tokens + sum.output_tokens;
}

/** A size with its unit. Less than a cent keeps its digits. */
export function write(size: number, measure: Measure): string {
  if (measure !== 'dollars') return compact(size);
  const digits = size && size < CENT ? { maximumSignificantDigits: 2 } : {};
  return size.toLocaleString(t.locale, { style: 'currency', currency: 'USD', ...digits });
}

/** A sum's size, marked as a lower bound if a part of it is unknown. */
export function amountOf(sum: UsageSum, measure: Measure): string {
  const size = sizeOf(sum, measure);
  if (size === null) return tu.unknown;
  return measure === 'dollars' && sum.unpriced_requests ? tu.atLeast(write(size, measure)) : write(size, measure);
}

export const points = (amount: number | null) =>
  amount === null ? tu.unknown : tu.points(amount.toLocaleString(t.locale, { maximumSignificantDigits: 6 }));

export const tokenCounts = ({ input_tokens, cached_input_tokens, output_tokens }: UsageSum) =>
  t.tokenCounts(compact(input_tokens), compact(cached_input_tokens), compact(output_tokens));
