//! The usage of some sessions, turn by turn, with what the gateway has charged.

use std::{collections::HashMap, time::Duration};

use indexmap::{IndexMap, IndexSet};
use jucode_gateway::{Account, Charge};
use jucode_protocol::{Result, SessionId, SessionTotals, TurnTotals, UsageReport, UsageTotals};
use jucode_store::blocking;
use memchr::{memchr, memmem::Finder};

use super::{Ledger, Row, add_known};
use crate::SessionService;

/// How long a reply waits for the gateway, over all its calls.
const BILLING_PATIENCE: Duration = Duration::from_secs(5);

type Charges = HashMap<String, Charge>;

impl SessionService {
    /// What these sessions have used. `when_read` is called once only the gateway is left to wait for.
    pub async fn usage_of(&self, sessions: Vec<SessionId>, when_read: impl FnOnce()) -> Result<UsageReport> {
        let (shared, wanted) = (self.0.clone(), sessions.clone());
        let turns = blocking(move || {
            if let Err(error) = shared.ledger.catch_up_with(&shared.home, &wanted) {
                tracing::warn!("turns that ran without the daemon may be missing: {error}");
            }
            shared.ledger.turns_of(&wanted)
        });
        let turns = turns.await?;
        when_read();
        Ok(match self.charges(&turns).await {
            Ok(charges) => report(sessions, turns, &charges),
            Err(why) => UsageReport { billing_error: Some(why), ..report(sessions, turns, &Charges::new()) },
        })
    }

    async fn charges(&self, turns: &[Row]) -> Result<Charges, String> {
        let billed = turns.iter().filter(|turn| turn.ran_through_gateway());
        let ids: Vec<_> = billed.map(|turn| turn.turn_id.clone()).collect();
        if ids.is_empty() {
            return Ok(Charges::new());
        }
        let lookup = self.0.ledger.lookups.try_acquire();
        let _lookup = lookup.map_err(|_| "Too many lookups are waiting for the JuCode gateway.")?;
        let answer = tokio::time::timeout(BILLING_PATIENCE, Account::of(&self.0.home).charges(&ids)).await;
        answer.map_err(|_| "The JuCode gateway did not answer in time.")?.map_err(|error| error.to_string())
    }
}

impl Ledger {
    /// Oldest first. It blocks.
    fn turns_of(&self, sessions: &[SessionId]) -> jucode_store::Result<Vec<Row>> {
        let ids: IndexSet<_> = sessions.iter().map(|id| id.as_str().as_bytes()).collect();
        // Most lines are other sessions', and are passed over unparsed. Inside a JSON text, a quote would be escaped.
        let key = Finder::new(br#""session":""#);
        let may_be_wanted = |line: &[u8]| {
            let rest = key.find(line).map(|at| &line[at + key.needle().len()..]);
            rest.and_then(|rest| Some(ids.contains(&rest[..memchr(b'"', rest)?]))).unwrap_or(true)
        };
        let mut turns = Vec::new();
        self.read(may_be_wanted, |row| ids.contains(row.session.as_str().as_bytes()), |row| turns.extend(row))?;
        turns.sort_by_key(|turn| turn.started_at);
        Ok(turns)
    }
}

fn report(sessions: Vec<SessionId>, turns: Vec<Row>, charges: &Charges) -> UsageReport {
    let unused = |session: SessionId| SessionTotals { session, started_at: None, totals: UsageTotals::default() };
    let mut sessions: IndexMap<_, _> = sessions.into_iter().map(|id| (id.clone(), unused(id))).collect();
    let mut report = UsageReport::default();
    for turn in turns {
        let totals = totals(&turn, charges);
        add(&mut report.totals, &totals);
        if let Some(session) = sessions.get_mut(&turn.session) {
            session.started_at.get_or_insert(turn.started_at);
            add(&mut session.totals, &totals);
        }
        report.turns.push(TurnTotals { turn_id: turn.turn_id, session: turn.session, totals });
    }
    UsageReport { sessions: sessions.into_values().collect(), ..report }
}

fn totals(turn: &Row, charges: &Charges) -> UsageTotals {
    let gateway_requests = if turn.ran_through_gateway() { turn.requests } else { 0 };
    // A charge of nothing for no request says only that none is settled.
    let charge = charges.get(&turn.turn_id).filter(|it| turn.ran_through_gateway() && **it != Charge::default());
    UsageTotals {
        tokens: turn.tokens,
        turns: 1,
        gateway_cost: charge.map(|charge| charge.cost),
        estimated_cost_usd: turn.estimated_cost_usd,
        pending_requests: gateway_requests.saturating_sub(charge.map_or(0, |charge| charge.requests)),
        unpriced_requests: turn.unpriced(),
        gateway_requests,
        running: turn.running,
    }
}

fn add(sum: &mut UsageTotals, more: &UsageTotals) {
    sum.tokens += more.tokens;
    sum.turns += more.turns;
    add_known(&mut sum.gateway_cost, more.gateway_cost);
    add_known(&mut sum.estimated_cost_usd, more.estimated_cost_usd);
    sum.pending_requests = sum.pending_requests.saturating_add(more.pending_requests);
    sum.unpriced_requests = sum.unpriced_requests.saturating_add(more.unpriced_requests);
    sum.gateway_requests = sum.gateway_requests.saturating_add(more.gateway_requests);
    sum.running |= more.running;
}
