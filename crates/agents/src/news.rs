//! Follows what agents' sessions do.

use jucode_engine::{AgentRef, Chain, Origin};
use jucode_protocol::{Outcome, SessionId, SessionState, Spending};
use jucode_sessions::{Happening, News};
use jucode_store::timed_id;

use crate::{
    brakes,
    desk::Desk,
    errand::Errand,
    message::{Sender, is_unasked},
    reports::Notice,
};

/// Agents' sessions that stay open with nothing to do, for a quick follow-up. The oldest beyond these are closed.
const OPEN_SESSIONS: usize = 32;

/// A session that is at work.
pub(crate) struct Run {
    pub(crate) agent: AgentRef,
    pub(crate) chain: Chain,
    /// A brake has interrupted it.
    stopped: bool,
}

impl Desk {
    pub(crate) fn hear(&mut self, News { session, agent, origin, what, .. }: News) {
        let Some(agent) = agent else { return };
        let (from, chain) = match origin {
            Some(Origin::Message { from, chain }) => (Some(from), chain),
            _ => (None, Chain { root: timed_id("c"), hops: 0 }),
        };
        match what {
            Happening::Works => {
                self.router.retry_now(|held| held.session.as_ref() == Some(&session));
                self.runs.insert(session, Run { agent, chain, stopped: false });
                self.changed.agents = true;
            }
            Happening::Rests => {
                self.runs.remove(&session);
                self.changed.agents = true;
                self.close_oldest_sessions();
            }
            Happening::Spent(by_turn) => match from {
                Some(from) if is_unasked(&from, &chain) => self.stop_if_runaway(&agent, session, by_turn),
                // A person's message that is steered into a turn makes it theirs.
                _ => drop(self.runs.entry(session).and_modify(|run| run.chain.hops = 0)),
            },
            Happening::TurnEnded { outcome, summary, .. } => {
                self.router.forget_bill(&agent);
                if let Some(Sender::Schedule(id)) =
                    from.as_deref().map(Sender::of).filter(|_| outcome != Outcome::Interrupted)
                {
                    let failure = Notice {
                        agent: agent.id.clone(),
                        session: Some(session),
                        title: String::new(),
                        body: summary,
                        about: None,
                    };
                    self.count_run(&agent.id, id, (outcome == Outcome::Failed).then_some(failure));
                }
            }
            Happening::Blocked { summary } => self.report_blocked(agent.id, session, &summary),
            Happening::Waits { .. } => {}
        }
    }

    /// The chain that a session's next message or timer belongs to.
    pub(crate) fn chain_of(&self, session: &SessionId) -> Chain {
        self.runs.get(session).map_or_else(|| Chain { root: session.to_string(), hops: 0 }, |run| run.chain.clone())
    }

    /// A run that has begun may finish past the budget, but not spend a whole day's by itself and go on.
    fn stop_if_runaway(&mut self, key: &AgentRef, session: SessionId, by_turn: Spending) {
        let Some(run) = self.runs.get_mut(&session).filter(|run| !run.stopped) else { return };
        let Some(profile) = self.roster.register.lock().profile(key) else { return };
        if let Some(brake) = brakes::over_budget(&profile.agent, by_turn) {
            run.stopped = true;
            self.errands.push(Errand::Interrupt(session.clone()));
            self.tell_of_brake(&profile, brake, Some(session));
        }
    }

    fn close_oldest_sessions(&mut self) {
        let mut open = self.sessions.agent_rows(|_, open| open);
        open.retain(|row| {
            row.watchers == 0 && !self.runs.contains_key(&row.session) && row.state != SessionState::Blocked
        });
        open.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
        self.errands.extend(open.into_iter().skip(OPEN_SESSIONS).map(|row| Errand::CloseIfUnused(row.session)));
    }

    /// The session has drawn the user's attention by itself.
    fn report_blocked(&mut self, agent: String, session: SessionId, call: &str) {
        let call = jucode_protocol::text::head(call, 400);
        let body = format!(
            "The daemon stopped during a tool call ({call}), so its outcome is unknown. Check what it did, then \
             send /ack in the session. Until then the session's messages wait."
        );
        let (title, about) = ("A session is blocked after a crash".to_owned(), Some(format!("blocked:{session}")));
        self.post_quietly(Notice { agent, session: Some(session), title, body, about })
            .map_or_else(|error| self.trouble(&error), drop);
    }

    /// For those whose report a second crash has cost.
    pub(crate) fn report_blocked_sessions(&mut self) {
        for row in self.sessions.agent_rows(|_, _| true).into_iter().filter(|row| row.state == SessionState::Blocked) {
            if !self.reports.has_told_of(&format!("blocked:{}", row.session)) {
                self.report_blocked(row.agent.unwrap_or_default(), row.session, "the session shows which");
            }
        }
    }
}
