import type { SessionUsage, TurnTotals, UsageTotals } from '../../protocol';

export type UsageReport = Omit<SessionUsage, 'session'>;

/** A report whose charges could not be read gets those that an earlier one had for the same turns. */
export function keepingCharges(report: UsageReport, earlier?: UsageReport): UsageReport {
  if (!report.billing_error || !earlier) return report;
  const known = new Map(earlier.turns.map((turn) => [turn.turn_id, turn]));

  function charged<T extends UsageTotals>(totals: T, turns: TurnTotals[]): T {
    const sum = { ...totals };
    for (const { turn_id } of turns) {
      const turn = known.get(turn_id);
      if (!turn || turn.gateway_cost === null) continue;
      sum.gateway_cost = (sum.gateway_cost ?? 0) + turn.gateway_cost;
      sum.pending_requests -= turn.gateway_requests - turn.pending_requests;
    }
    return sum;
  }

  const turnsOf = (session: string) => report.turns.filter((turn) => turn.session === session);
  return {
    ...report,
    totals: charged(report.totals, report.turns),
    sessions: report.sessions.map((row) => charged(row, turnsOf(row.session))),
    turns: report.turns.map((turn) => charged(turn, [turn])),
  };
}
