import { tn } from '../../i18n/notebook';
import type { Anchor } from '../../protocol';

/** The place that a comment is about, in words. */
export function describePlace(anchor?: Anchor | null): string {
  if (anchor?.kind === 'point') return tn.atPoint(Math.round(anchor.x * 100), Math.round(anchor.y * 100));
  return anchor ? tn.atLine(anchor.line) : '';
}
