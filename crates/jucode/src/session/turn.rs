//! Picks one message's turn out of all that happens in its session.

use jucode_protocol::{AdmissionState, Entry, Event, Item, limits::ITEM_BYTES, text};

/// A message that was admitted, and how far it has come.
pub(super) struct Turn {
    execution_id: String,
    content: String,
    has_started: bool,
    /// The texts in the session's queue.
    queue: Vec<String>,
}

impl Turn {
    pub(super) fn new(execution_id: String, content: String) -> Self {
        Self { execution_id, content, has_started: false, queue: Vec::new() }
    }

    pub(super) fn execution_id(&self) -> &str {
        &self.execution_id
    }

    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    /// Its place in the queue, counted from the end, which stays true while those ahead of it start.
    pub(super) fn place(&self) -> Option<i64> {
        // The queue shows only the start of a long text.
        let shown = text::head(&self.content, ITEM_BYTES);
        let behind = self.queue.iter().rev().position(|queued| queued == shown)?;
        i64::try_from(behind).ok().filter(|_| !self.has_started).map(|behind| -1 - behind)
    }

    pub(super) fn observe(&mut self, event: &Event) {
        match event {
            // A message that was steered into another's turn only has the second of these.
            Event::TurnStarted { execution_id } | Event::UserMessage { execution_id, .. } => {
                self.has_started |= *execution_id == self.execution_id;
            }
            Event::PendingMessages { messages } => self.queue.clone_from(messages),
            _ => {}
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
            let is_own = |item: &Item| matches!(&item.entry, Entry::User { content, .. } if *content == self.content);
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
            Some(content) => Entry::User { content: content.into(), images: Vec::new() },
            None => Entry::Assistant { content: word.into(), cut_off: false },
        };
        words.split_whitespace().map(|word| Item { entry: entry(word), output_id: None }).collect()
    }

    #[test]
    fn only_the_turns_own_items_are_its_share() {
        let missed = items("a >mine b c >next d");
        let share = |running, state| Turn::new("e1".into(), "mine".into()).share(&missed, running, state);
        assert_eq!(share(Some("e2"), AdmissionState::Completed), items("b c"));
        assert_eq!(share(Some("e1"), AdmissionState::Running), items("b c >next d"));
        assert_eq!(share(Some("e0"), AdmissionState::Queued), []);
    }

    #[test]
    fn a_place_counts_from_the_end_of_the_queue() {
        let mut turn = Turn::new("e1".into(), "mine".into());
        turn.observe(&Event::PendingMessages { messages: ["ahead", "mine", "behind"].map(String::from).into() });
        assert_eq!(turn.place(), Some(-2));
        turn.observe(&Event::TurnStarted { execution_id: "e1".into() });
        assert_eq!(turn.place(), None);
    }
}
