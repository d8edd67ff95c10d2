//! Picks one message's turn out of all that happens in its session.

use jucode_protocol::{AdmissionState, Entry, Event, Item};

/// A message that was admitted, and how far it has come.
pub(super) struct Turn {
    execution_id: String,
    has_started: bool,
    is_queued: bool,
}

impl Turn {
    pub(super) fn new(execution_id: String) -> Self {
        Self { execution_id, has_started: false, is_queued: false }
    }

    pub(super) fn execution_id(&self) -> &str {
        &self.execution_id
    }

    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    pub(super) fn is_queued(&self) -> bool {
        self.is_queued && !self.has_started
    }

    pub(super) fn observe(&mut self, event: &Event) {
        if let Event::PendingMessages { execution_ids, .. } = event {
            self.is_queued = execution_ids.contains(&self.execution_id);
        }
        // A message that was steered into another's turn only has the second of these.
        if let Event::TurnStarted { execution_id } | Event::UserMessage { execution_id, .. } = event {
            self.has_started |= *execution_id == self.execution_id;
        }
    }

    /// Whether it is the turn that a snapshot shows as running, or was steered into that one.
    pub(super) fn is_running(&self, running: Option<&str>, state: AdmissionState) -> bool {
        running == Some(&self.execution_id) || self.has_started && state == AdmissionState::Running
    }

    /// The turn's share of the items that were missed, given the turn that ran at their end.
    pub(super) fn share<'a>(&mut self, missed: &'a [Item], running: Option<&str>, state: AdmissionState) -> &'a [Item] {
        let mut items = missed;
        if !self.has_started {
            let is_read =
                !matches!(state, AdmissionState::Queued | AdmissionState::Withdrawn | AdmissionState::Unknown);
            let is_own = |item: &Item| matches!(&item.entry, Entry::User { execution_id, .. } if *execution_id == self.execution_id);
            let Some(own) = missed.iter().rposition(is_own).filter(|_| is_read) else { return &[] };
            self.has_started = true;
            items = &missed[own + 1..];
        }
        if self.is_running(running, state) {
            return items;
        }
        items.split(|item| matches!(item.entry, Entry::User { .. })).next().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Items from words: a message if it starts with `>`, else a reply.
    fn items(words: &str) -> Vec<Item> {
        let entry = |word: &str| match word.strip_prefix('>') {
            Some(id) => Entry::User { content: "same".into(), images: Vec::new(), execution_id: id.into() },
            None => Entry::Assistant { content: word.into(), cut_off: false, uuid: None },
        };
        words.split_whitespace().map(|word| Item { entry: entry(word), output_id: None }).collect()
    }

    #[test]
    fn only_the_turns_own_items_are_its_share() {
        let missed = items("a >e1 b c >next d");
        let share = |running, state| Turn::new("e1".into()).share(&missed, running, state);
        assert_eq!(share(Some("e2"), AdmissionState::Completed), items("b c"));
        assert_eq!(share(Some("e1"), AdmissionState::Running), items("b c >next d"));
        assert_eq!(share(Some("e0"), AdmissionState::Queued), []);
    }
}
