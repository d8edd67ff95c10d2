//! What a requirement waits for. It only takes and returns values.

use jucode_protocol::{
    ProposalKind, Requirement, RequirementState, RequirementStatus, SessionId, SessionState, WorkState,
};
use jucode_sessions::Glance;

pub(super) fn work_state(glance: &Glance) -> WorkState {
    match glance.state {
        _ if glance.undecided => WorkState::Waiting,
        SessionState::Waiting => WorkState::Waiting,
        SessionState::Running => WorkState::Running,
        SessionState::Failed | SessionState::Blocked => WorkState::Failed,
        SessionState::Idle | SessionState::Interrupted => WorkState::Idle,
    }
}

pub(super) fn of(it: &Requirement, state_of: impl Fn(&SessionId) -> WorkState) -> RequirementStatus {
    let closing = it.proposal.as_ref().is_some_and(|proposal| proposal.kind == ProposalKind::Close);
    let any = |state| it.sessions.iter().any(|session| state_of(session) == state);
    let is_answered = it.gate.as_ref().is_some_and(|gate| gate.answered && state_of(&gate.session) == WorkState::Idle);
    match it.state {
        RequirementState::Done => RequirementStatus::Done,
        RequirementState::Parked => RequirementStatus::Parked,
        RequirementState::Proposed => RequirementStatus::Proposed,
        _ if closing => RequirementStatus::Proposal,
        RequirementState::Idea => RequirementStatus::Idea,
        RequirementState::Open => match it.sessions.last().map(&state_of) {
            None => RequirementStatus::Open,
            _ if any(WorkState::Waiting) => RequirementStatus::Approval,
            _ if is_answered => RequirementStatus::Confirm,
            Some(WorkState::Failed) => RequirementStatus::Failed,
            _ if any(WorkState::Running) => RequirementStatus::Running,
            _ => RequirementStatus::Review,
        },
    }
}

#[cfg(test)]
mod tests {
    use RequirementStatus::{Approval, Confirm, Failed, Review, Running};
    use jucode_protocol::{Gate, RequirementSource, WorkMode};

    use super::*;
    use crate::requirements::{book::Book, gate};

    /// Of a requirement with two sessions, the first perhaps behind a gate.
    fn status(first: WorkState, latest: WorkState, answered: Option<bool>) -> RequirementStatus {
        let mut it = Book::default().add("words".into(), RequirementSource::Desktop, 0).clone();
        (it.state, it.sessions) = (RequirementState::Open, ["a", "b"].map(|id| id.parse().unwrap()).into());
        it.gate =
            answered.map(|answered| Gate { answered, ..gate::begin(it.sessions[0].clone(), false, WorkMode::Auto) });
        of(&it, |session| if session.as_str() == "a" { first } else { latest })
    }

    #[test]
    fn what_needs_the_user_most_comes_first() {
        assert_eq!(status(WorkState::Idle, WorkState::Waiting, Some(true)), Approval);
        assert_eq!(status(WorkState::Idle, WorkState::Failed, Some(true)), Confirm);
        assert_eq!(status(WorkState::Running, WorkState::Failed, Some(true)), Failed);
        assert_eq!(status(WorkState::Running, WorkState::Idle, Some(true)), Running);
        assert_eq!(status(WorkState::Idle, WorkState::Idle, Some(false)), Review);
        assert_eq!(status(WorkState::Failed, WorkState::Idle, None), Review);
    }
}
