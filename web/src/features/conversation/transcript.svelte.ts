import { t } from '../../i18n/index.svelte';
import type { Event, Item, Outcome } from '../../protocol';
import { entriesOf, Entry, keepUnchanged, PROPOSE_PLAN, type Plan } from './entry.svelte';

/** The newest part of a conversation, built from events. It does no I/O. */
export class Transcript {
  entries = $state.raw<Entry[]>([]);
  /** The cursor of the items before these. */
  before = $state<string | null>(null);
  /** The reply or reasoning that deltas go on from. */
  #open?: Entry;
  #runningTools = new Map<string, Entry>();

  /** The plan that waits for an answer. */
  readonly proposal = $derived(this.entries.findLast(({ plan }) => plan?.status === 'pending')?.plan);

  /** Starts over. In mid-turn the last item may be the reply so far. */
  reset(items: Item[], before: string | null, midTurn: boolean) {
    this.entries = keepUnchanged(this.entries, entriesOf(items));
    this.before = before;
    this.#runningTools.clear();
    const last = this.entries.at(-1);
    const goesOn = midTurn && (last?.kind === 'assistant' || last?.kind === 'reasoning') && !last.failed;
    this.#open = goesOn ? Object.assign(last, { live: true }) : undefined;
  }

  prepend(items: Item[], before: string | null) {
    // A snapshot shows the plan that waits, however far back it is.
    const earlier = entriesOf(items).filter(({ plan }) => !plan || !this.#planEntry(plan.id));
    this.entries = [...earlier, ...this.entries];
    this.before = before;
  }

  /** Adds a line that is no part of the saved conversation. */
  note(kind: 'info' | 'error' | 'branch', text: string) {
    this.#push(new Entry(kind, text));
  }

  /** Says that a turn was stopped, unless its cut-off reply does. */
  noteStop() {
    const last = this.entries.at(-1);
    if (last?.kind !== 'assistant' || !last.failed) this.note('branch', t.state.interrupted);
  }

  apply(event: Event) {
    switch (event.type) {
      case 'user_message':
        this.#closeReply();
        return this.#push(Object.assign(new Entry('user', event.content), { images: event.images ?? [] }));
      case 'assistant_delta':
        return this.#extend('assistant', event.delta);
      case 'reasoning_delta':
        return this.#extend('reasoning', event.delta);
      case 'assistant_start':
      case 'thinking_start':
        return this.#closeReply();
      case 'retrying':
        return this.#closeReply(true);
      case 'tool_start':
      case 'tool_update':
      case 'tool_output':
        return this.#applyToTool(event);
      case 'plan_draft':
        return this.#draftPlan({ id: event.id, title: event.title, status: 'draft' }, event.append);
      case 'proposed_plan':
        return this.#showPlan({ id: event.id, title: event.title, status: event.status }, event.markdown);
      case 'turn_ended':
        return this.#endTurn(event.outcome);
      case 'info':
      case 'error':
        return this.note(event.type, event.message);
      case 'model_fallback':
        return this.note('info', t.modelFallback(event.from, event.to, event.reason));
      case 'compaction_end':
        return this.note('branch', t.compacted);
      case 'compaction_failed':
        return this.note('error', t.compactionFailed(event.error));
      case 'task_done':
        return this.note('info', event.summary || event.status);
      case 'side_answer':
        return this.note('info', `${event.question}\n${event.answer ?? event.error}`);
    }
  }

  #push(entry: Entry) {
    this.entries = [...this.entries, entry];
  }

  #extend(kind: 'assistant' | 'reasoning', delta: string) {
    if (this.#open?.kind === kind) {
      this.#open.text += delta;
    } else if (delta) {
      this.#closeReply();
      this.#open = Object.assign(new Entry(kind, delta), { live: true });
      this.#push(this.#open);
    }
  }

  #planEntry(id: string) {
    return this.entries.findLast(({ plan }) => plan?.id === id);
  }

  #draftPlan(plan: Plan, more: string) {
    const entry = this.#planEntry(plan.id);
    if (entry) return void Object.assign(entry, { plan, text: entry.text + more });
    this.#closeReply();
    this.#stopDrafting();
    this.#push(Object.assign(new Entry('plan', more), { plan, live: true }));
  }

  #showPlan(plan: Plan, markdown: string) {
    const entry = this.#planEntry(plan.id);
    if (entry) Object.assign(entry, { plan, live: false }).setText(markdown);
    else if (plan.status === 'pending') this.#push(Object.assign(new Entry('plan', markdown), { plan }));
  }

  #stopDrafting() {
    for (const entry of this.entries) if (entry.plan) entry.live = false;
  }

  #closeReply(cutOff = false) {
    if (this.#open) Object.assign(this.#open, { live: false, failed: cutOff && this.#open.kind === 'assistant' });
    this.#open = undefined;
  }

  #applyToTool(event: Extract<Event, { type: 'tool_start' | 'tool_update' | 'tool_output' }>) {
    let entry = this.#runningTools.get(event.call_id);
    if (!entry) {
      const summary = event.type === 'tool_start' ? event.summary : '';
      entry = Object.assign(new Entry('tool'), {
        live: true,
        tool: { callId: event.call_id, name: event.name, summary },
      });
      this.#runningTools.set(event.call_id, entry);
      // A subagent's calls belong to its own conversation.
      if (event.type === 'tool_start' && event.subagent) return;
      this.#closeReply();
      if (event.name !== PROPOSE_PLAN) this.#push(entry);
    }
    if (event.type === 'tool_update') entry.text = event.output;
    if (event.type !== 'tool_output') return;
    if (event.name === PROPOSE_PLAN && event.is_error) this.#push(entry);
    entry.setText(event.output, event.output_id);
    Object.assign(entry, { live: false, failed: event.is_error });
    this.#runningTools.delete(event.call_id);
  }

  #endTurn(outcome: Outcome) {
    this.#closeReply(outcome === 'interrupted' || outcome === 'failed');
    this.#stopDrafting();
    if (outcome === 'interrupted') this.noteStop();
    for (const entry of this.#runningTools.values()) entry.live = false;
  }
}
