import type { Connection } from '../../link/connection.svelte';
import type { AgentQuestion, AgentReport, ClosedQuestion, ServerFrame } from '../../protocol';

const FIRST_REPORTS = 20;
/** The daemon lists no more than this. */
const MOST_REPORTS = 1000;
const URGENCY = { high: 0, normal: 1, low: 2 };

/** What agents have left for the user: questions and reports. */
export class Inbox {
  /** The open ones: the important first, and then the oldest. */
  questions = $state.raw<AgentQuestion[]>([]);
  closed = $state.raw<ClosedQuestion[]>([]);
  /** Newest first. */
  reports = $state.raw<AgentReport[]>([]);
  /** Whether there may be older reports. It is undefined until the first list has come. */
  hasMore = $state<boolean>();
  #limit = FIRST_REPORTS;
  #connection: Connection;

  readonly unread = $derived(this.reports.filter(({ read }) => !read));

  constructor(connection: Connection) {
    this.#connection = connection;
    connection.listen((frame) => this.#hear(frame));
  }

  questionsIn(session: string) {
    return this.questions.filter((question) => question.session === session);
  }

  loadOlder() {
    this.#limit = Math.min(this.#limit * 4, MOST_REPORTS);
    this.#connection.tell('report_list', { limit: this.#limit });
  }

  answer(question: string, answer: string) {
    return this.#connection.call('question_answer', { question, answer });
  }

  /** Puts a question aside without waking its agent. */
  close(question: string) {
    return this.#connection.call('item_close', { kind: 'question', item: question });
  }

  reopen(question: string) {
    return this.#connection.call('item_reopen', { kind: 'question', item: question });
  }

  markRead(report: string) {
    return this.#connection.call('report_read', { report });
  }

  /** A list can be older than a broadcast that came before it. Reports are only ever added, and only become read. */
  #merge(fresh: AgentReport[]) {
    const byId = new Map(fresh.map((report) => [report.id, report]));
    for (const known of this.reports) if (known.read || !byId.has(known.id)) byId.set(known.id, known);
    this.reports = [...byId.values()].sort((a, b) => b.at - a.at);
  }

  #hear(frame: ServerFrame) {
    switch (frame.type) {
      case 'hello':
        return this.#connection.tell('report_list', { limit: this.#limit });
      case 'questions':
        this.questions = frame.questions.toSorted((a, b) => URGENCY[a.importance] - URGENCY[b.importance]);
        this.closed = frame.closed;
        return;
      case 'reports':
        this.#merge(frame.reports);
        this.hasMore = frame.reports.length >= this.#limit && this.#limit < MOST_REPORTS;
        // So that the count of unread ones does not stop at the end of a page.
        if (this.hasMore && !frame.reports.at(-1)?.read) this.loadOlder();
        return;
      case 'report_posted':
        return this.#merge([frame.report]);
      case 'report_read':
        this.reports = this.reports.map((report) => (report.id === frame.report ? { ...report, read: true } : report));
    }
  }
}
