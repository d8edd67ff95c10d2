//! Which session a message goes to, and whether it may go now.

use jucode_protocol::{SessionId, limits::QUEUED_MESSAGES};

use crate::message::{Message, Sender};

/// Runs of all agents together. A message that would start one more waits.
pub(crate) const RUNS_AT_ONCE: usize = 4;

/// The sessions that a message could go to, besides the one that it names.
#[derive(Debug, Default)]
pub(crate) struct Candidates {
    /// Chosen for it earlier, perhaps before a crash.
    pub(crate) routed: Option<SessionId>,
    /// Where its scheduled task goes on.
    pub(crate) continued: Option<SessionId>,
    /// Where the message that it replies to was received, and written.
    pub(crate) thread: Vec<SessionId>,
}

/// `None` is a new session. One that is gone, or no longer the agent's, is passed over.
pub(crate) fn destination(
    message: &Message,
    Candidates { routed, continued, thread }: Candidates,
    is_agents: impl Fn(&SessionId) -> bool,
    most_recent: impl FnOnce() -> Option<SessionId>,
) -> Option<SessionId> {
    let goes_on = message.sender() == Sender::User && !message.new_session;
    let mut in_order = routed.into_iter().chain(message.session.clone()).chain(continued).chain(thread);
    in_order.find(is_agents).or_else(|| goes_on.then(most_recent).flatten())
}

/// How many queued messages keep this one out of a session. Runs of a task don't pile up, and the user always has room.
pub(crate) fn queue_limit(message: &Message) -> usize {
    match message.sender() {
        _ if message.is_wanted_by_person() => QUEUED_MESSAGES,
        Sender::Schedule(_) => 1,
        _ => QUEUED_MESSAGES / 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn goes_to(message: &Message, routed: Option<&str>, thread: &[&str]) -> Option<String> {
        let candidates = Candidates {
            routed: routed.map(|id| id.parse().unwrap()),
            continued: None,
            thread: thread.iter().map(|id| id.parse().unwrap()).collect(),
        };
        let found = destination(message, candidates, |id| id.as_str() != "foreign", || "recent".parse().ok());
        found.map(|id| id.to_string())
    }

    #[test]
    fn the_rules_apply_in_order() {
        let user = Message { from: "user".into(), ..Message::default() };
        let named = Message { session: "named".parse().ok(), ..user.clone() };
        let agent = Message { from: "agent:a".into(), ..Message::default() };
        assert_eq!(goes_to(&named, Some("routed"), &["thread"]).as_deref(), Some("routed"));
        assert_eq!(goes_to(&named, Some("foreign"), &["thread"]).as_deref(), Some("named"));
        assert_eq!(goes_to(&user, None, &["foreign", "thread"]).as_deref(), Some("thread"));
        assert_eq!(goes_to(&user, None, &["foreign"]).as_deref(), Some("recent"));
        assert_eq!(goes_to(&Message { new_session: true, ..user }, None, &[]), None);
        assert_eq!(goes_to(&agent, None, &["foreign"]), None);
    }
}
