import type { ApprovalRequest, Event } from '../../protocol';

type EventOf<T extends Event['type']> = Extract<Event, { type: T }>;

/** Everything about a session that is not its transcript. It does no I/O. */
export class Facts {
  running = $state(false);
  /** What the turn is held up by, when that is not plain to see. */
  phase = $state<'retrying' | 'compacting'>();
  approvals = $state.raw<ApprovalRequest[]>([]);
  /** Tools whose outcome nobody knows. They block the session. */
  uncertain = $state.raw<EventOf<'tool_uncertain'>[]>([]);
  #latest = $state.raw<{ [T in Event['type']]?: EventOf<T> }>({});

  /** With those of workflows. */
  readonly subagents = $derived.by(() => {
    const runs = this.latest('agent_runs');
    return [...(runs?.agents ?? []), ...(runs?.workflows.flatMap(({ agents }) => agents) ?? [])];
  });

  /** The last event of a type, for those that replace the one before. */
  latest<T extends Event['type']>(type: T): EventOf<T> | undefined {
    return this.#latest[type];
  }

  /** Drops what a snapshot states afresh. */
  reset(running: boolean) {
    Object.assign(this, { running, phase: undefined, approvals: [], uncertain: [] });
    this.#forget('pending_messages', 'background_tasks', 'approval_mode_pending', 'trust_prompt', 'surface');
  }

  apply(event: Event) {
    if (event.type === 'assistant_delta' || event.type === 'reasoning_delta' || event.type === 'plan_draft')
      return void (this.phase = undefined);
    if (!/^(tool_|cell_|transcript$)/.test(event.type)) {
      this.#latest = { ...this.#latest, [event.type]: event };
    }
    switch (event.type) {
      case 'turn_started':
        Object.assign(this, { running: true, uncertain: [] });
        return this.#forget('prompt_suggestion');
      case 'turn_ended':
        return void Object.assign(this, { running: false, phase: undefined });
      case 'trust_decided':
        return this.#forget('trust_prompt');
      case 'retrying':
        return void (this.phase = 'retrying');
      case 'compaction_start':
        return void (this.phase = 'compacting');
      case 'compaction_end':
      case 'compaction_failed':
      case 'tool_start':
        return void (this.phase = undefined);
      case 'approval_request':
      case 'approval_resolved':
        this.approvals = this.approvals.filter(({ call_id }) => call_id !== event.call_id);
        if (event.type === 'approval_request') this.approvals = [...this.approvals, event];
        return;
      case 'tool_uncertain':
        return void (this.uncertain = [...this.uncertain, event]);
    }
  }

  #forget(...types: Event['type'][]) {
    this.#latest = { ...this.#latest, ...Object.fromEntries(types.map((type) => [type, undefined])) };
  }
}
