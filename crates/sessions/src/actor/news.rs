//! Tells the policy what the session has done.

use jucode_protocol::{ApprovalRequest, Spending};

use super::Actor;
use crate::{Happening, News};

impl Actor {
    pub(super) fn tell(&self, what: Happening) {
        let title = self.shared.listing.catalog().meta(&self.id).title();
        self.shared.policy.hear(News {
            session: self.id.clone(),
            agent: self.place.agent.clone(),
            origin: self.recorder.state.origin.clone(),
            title,
            watched: !self.watchers.is_empty(),
            what,
        });
    }

    pub(super) fn tell_of_work(&mut self, works: bool) {
        self.told_of_work = works;
        self.tell(if works { Happening::Works } else { Happening::Rests });
    }

    pub(super) fn tell_of_spending(&self) {
        if let Some(spent) = self.recorder.state.turn.as_ref().map(|turn| &turn.spent) {
            let tokens = spent.tokens.input_tokens.saturating_add(spent.tokens.output_tokens);
            self.tell(Happening::Spent(Spending { tokens, cost_usd: spent.cost_usd.unwrap_or(0.0) }));
        }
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
