//! What is under way for a requirement. It is written down, so that the next daemon takes it up.

use jucode_protocol::{RequirementState, SessionId, SessionState};
use jucode_sessions::SessionService;
use serde::{Deserialize, Serialize};

use super::{Awaits, book::Entry, desk::Desk, scribe::Job};

const CUT_OFF: &str = "JuCode stopped while it worked. Reply to have it go on.";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Owed {
    /// The title model has not answered for its words yet.
    title: bool,
    /// The sessions whose turn runs, or is not in the record of progress yet.
    turns: Vec<SessionId>,
}

impl Owed {
    pub(super) fn is_nothing(&self) -> bool {
        *self == Self::default()
    }
}

impl Desk {
    /// Asks again what the last daemon had asked, and tells the user of work that its end cut off.
    pub(super) fn take_up_owed(&mut self, sessions: &SessionService, is_told: &[SessionId]) {
        for Entry { it, owed, .. } in &self.book.requirements {
            if owed.title {
                self.jobs.want_title(it);
            }
            for session in &owed.turns {
                self.jobs.want(Job::Progress { requirement: it.id.clone(), session: session.clone() });
                let is_cut_off = sessions.glance(session).is_some_and(|it| it.state == SessionState::Interrupted);
                if is_cut_off && it.state == RequirementState::Open && !is_told.contains(session) {
                    self.alert(Awaits::Resumption, it, session.clone(), CUT_OFF.to_owned());
                }
            }
        }
    }

    pub(super) fn note_owed(&mut self, sessions: &SessionService) {
        let owed_for = |Entry { it, owed, .. }: &Entry| {
            let is_unrecorded = |session: &&SessionId| match sessions.glance(session).map(|it| it.state) {
                Some(SessionState::Running | SessionState::Waiting) => true,
                _ => self.jobs.has(&Job::Progress { requirement: it.id.clone(), session: (*session).clone() }),
            };
            let now = Owed {
                title: self.jobs.has(&Job::Title { requirement: it.id.clone() }),
                turns: it.sessions.iter().filter(is_unrecorded).cloned().collect(),
            };
            (now != *owed).then(|| (it.id.clone(), now))
        };
        let changed: Vec<_> = self.book.requirements.iter().filter_map(owed_for).collect();
        if !changed.is_empty() {
            self.change_quietly(|book| {
                changed.into_iter().try_for_each(|(id, owed)| book.get_mut(&id).map(|entry| entry.owed = owed))
            });
        }
    }
}
