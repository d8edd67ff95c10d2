//! Tells the policy what the session has done.

use jucode_protocol::ApprovalRequest;

use super::Actor;
use crate::{Happening, News};

impl Actor {
    pub(super) fn tell(&self, what: Happening) {
        let catalog = self.shared.listing.catalog();
        let agent = catalog.hosted.get(&self.id).and_then(|hosted| hosted.agent.clone());
        let title = catalog.meta(&self.id).title();
        drop(catalog);
        self.shared.policy.hear(News {
            session: self.id.clone(),
            agent,
            title,
            watched: !self.watchers.is_empty(),
            what,
        });
    }

    pub(super) fn tell_of_card(&self, card: &ApprovalRequest) {
        let question = card.questions.first().map(|asked| asked.question.clone());
        self.tell(Happening::Waits { summary: question.unwrap_or_else(|| format!("{}: {}", card.name, card.summary)) });
    }

    /// For the turn whose end was just recorded.
    pub(super) fn tell_of_end(&self) {
        let state = &self.recorder.state;
        let Some(outcome) = state.last_outcome else { return };
        let summary = state.last_error.clone().unwrap_or_else(|| state.excerpts.latest_reply.clone());
        let undecided = !self.shared.actions.open_of(&self.id).is_empty();
        self.tell(Happening::TurnEnded { outcome, summary, more: state.has_work(), undecided });
    }
}
