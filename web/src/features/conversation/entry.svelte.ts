import { t } from '../../i18n/index.svelte';
import type { Item, PlanStatus, SubagentItem } from '../../protocol';

let lastKey = 0;

/** What an entry shows. */
export type Kind = 'user' | 'assistant' | 'reasoning' | 'tool' | 'plan' | 'branch' | 'info' | 'error';

/** What is known of a plan beside its text. */
export interface Plan {
  id: string;
  title: string;
  status: PlanStatus | 'draft';
}

/** A call of this tool shows as its plan, unless it fails. */
export const PROPOSE_PLAN = 'propose_plan';

/** One row of a conversation. */
export class Entry {
  readonly key = ++lastKey;
  readonly kind: Kind;
  text = $state('');
  /** A reply that is being written, or a tool that runs. */
  live = $state(false);
  /** A tool that failed, or a reply that was cut off. */
  failed = $state(false);
  /** The user's choice, which outlives the row's time on screen. */
  expanded = $state<boolean>();
  /** Set while `text` is only a part: where the whole is, and how much of `text` it replaces. */
  rest = $state.raw<{ outputId: string; replaces: number }>();
  plan = $state.raw<Plan>();
  images: string[] = [];
  tool = { callId: '', name: '', summary: '' };

  constructor(kind: Kind, text = '', outputId?: string | null) {
    this.kind = kind;
    this.setText(text, outputId);
  }

  setText(text: string, outputId?: string | null) {
    this.text = text;
    this.rest = outputId ? { outputId, replaces: text.length } : undefined;
  }
}

/** The entries for a transcript's items. Roles that this page does not know are left out. */
export function entriesOf(items: (Item | SubagentItem)[]): Entry[] {
  return items.flatMap((item) => entryOf(item) ?? []);
}

/** `fresh`, with the entries of `old` wherever they say the same. Their rows stay drawn, unfolded and in place. */
export function keepUnchanged(old: Entry[], fresh: Entry[]): Entry[] {
  let end = old.length;
  const kept = fresh.toReversed().map((entry) => {
    const index = old.findLastIndex((other, at) => at < end && saysTheSame(other, entry));
    const twin = old[index];
    if (!twin) return entry;
    end = index;
    return Object.assign(twin, { live: entry.live, failed: entry.failed, rest: entry.rest, plan: entry.plan });
  });
  return kept.reverse();
}

const saysTheSame = (a: Entry, b: Entry) =>
  a.kind === b.kind && a.tool.callId === b.tool.callId && a.text === b.text && `${a.images}` === `${b.images}`;

function entryOf(item: Item | SubagentItem): Entry | undefined {
  const outputId = 'output_id' in item ? item.output_id : undefined;
  switch (item.role) {
    case 'user':
      return Object.assign(new Entry('user', item.content, outputId), {
        images: ('images' in item && item.images) || [],
      });
    case 'assistant':
    case 'reasoning':
      return Object.assign(new Entry(item.role, item.content, outputId), {
        failed: Boolean('cut_off' in item && item.cut_off),
      });
    case 'tool':
      if (item.name === PROPOSE_PLAN && !item.is_error) return undefined;
      return Object.assign(new Entry('tool', item.output, outputId), {
        tool: { callId: item.call_id, name: item.name, summary: ('summary' in item && item.summary) || '' },
        failed: item.is_error,
        live: 'running' in item && item.running,
      });
    case 'plan':
      return Object.assign(new Entry('plan', item.content, outputId), {
        plan: { id: item.id, title: item.title, status: item.status },
      });
    case 'branch':
      return new Entry('branch', t.branchNamed(item.label));
    case 'compaction':
      return new Entry('branch', t.compacted);
    case 'notice':
      return new Entry('info', item.content);
  }
}
