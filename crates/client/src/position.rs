//! How much of a conversation a follower has passed on, in terms that hold across a restart of the daemon.

use jucode_protocol::{Entry, Event, Item};

/// A count of the messages seen, and of what has followed the last of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Position {
    messages: usize,
    reply_bytes: usize,
    reasoning_bytes: usize,
    tools: usize,
}

/// The part of a conversation that lies past a position.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Missed {
    pub(crate) items: Vec<Item>,
    /// The first item is the rest of one that was seen in part.
    pub(crate) continues: bool,
}

impl Position {
    /// The end of a whole conversation.
    pub(crate) fn after(items: &[Item]) -> Self {
        let mut position = Self::default();
        for item in items {
            match &item.entry {
                Entry::User { .. } => position.pass_message(),
                Entry::Assistant { content, .. } => position.reply_bytes += content.len(),
                Entry::Reasoning { content } => position.reasoning_bytes += content.len(),
                Entry::Tool { .. } => position.tools += 1,
                Entry::Branch { .. } | Entry::Compaction { .. } | Entry::Notice { .. } | Entry::Plan { .. } => {}
            }
        }
        position
    }

    /// Just before the message that will follow these items, which are only a conversation's end.
    pub(crate) fn before_next_message(items: &[Item]) -> Self {
        let messages = Self::after(items).messages;
        Self { messages, reply_bytes: usize::MAX, reasoning_bytes: usize::MAX, tools: usize::MAX }
    }

    /// Counts the messages among items that lie before all those seen.
    pub(crate) fn prepend(&mut self, earlier: &[Item]) {
        self.messages += Self::after(earlier).messages;
    }

    pub(crate) fn advance(&mut self, event: &Event) {
        match event {
            Event::UserMessage { .. } => self.pass_message(),
            Event::AssistantDelta { delta } => self.reply_bytes = self.reply_bytes.saturating_add(delta.len()),
            Event::ReasoningDelta { delta } => self.reasoning_bytes = self.reasoning_bytes.saturating_add(delta.len()),
            Event::ToolOutput { .. } => self.tools = self.tools.saturating_add(1),
            _ => {}
        }
    }

    /// What a whole conversation holds past this position. After a crash it can end short of it.
    pub(crate) fn missed(mut self, items: Vec<Item>) -> Missed {
        let mut missed = Missed::default();
        for mut item in items {
            let is_message = matches!(item.entry, Entry::User { .. });
            if self.messages > 0 {
                self.messages -= usize::from(is_message);
                continue;
            }
            let is_new = match &mut item.entry {
                Entry::User { .. } => {
                    self = Self::default();
                    true
                }
                Entry::Assistant { content, .. } => drop_seen(content, &mut self.reply_bytes, &mut missed.continues),
                Entry::Reasoning { content } => drop_seen(content, &mut self.reasoning_bytes, &mut missed.continues),
                Entry::Tool { .. } => self.tools.checked_sub(1).inspect(|left| self.tools = *left).is_none(),
                Entry::Branch { .. } | Entry::Compaction { .. } | Entry::Notice { .. } | Entry::Plan { .. } => {
                    !missed.items.is_empty()
                }
            };
            if is_new {
                missed.items.push(item);
            }
        }
        missed
    }

    fn pass_message(&mut self) {
        *self = Self { messages: self.messages + 1, ..Self::default() };
    }
}

/// Takes up to `seen` bytes off the start of a text, and tells whether any of it is left.
fn drop_seen(text: &mut String, seen: &mut usize, continues: &mut bool) -> bool {
    let known = text.len().min(*seen);
    *seen -= known;
    text.drain(..text.ceil_char_boundary(known));
    *continues |= known > 0 && !text.is_empty();
    !text.is_empty()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn item(entry: Entry) -> Item {
        Item { entry, output_id: None }
    }

    fn message(content: &str) -> Item {
        item(Entry::User { content: content.into(), images: Vec::new(), execution_id: String::new() })
    }

    fn reply(content: &str) -> Item {
        item(Entry::Assistant { content: content.into(), cut_off: false, uuid: None })
    }

    /// The events that make these items, with text a character at a time.
    fn events(items: &[Item]) -> Vec<Event> {
        let of = |item: &Item| match item.entry.clone() {
            Entry::User { content, images, .. } => {
                vec![Event::UserMessage { content, images, execution_id: String::new(), dedupe_key: None }]
            }
            Entry::Assistant { content, .. } => {
                content.chars().map(|c| Event::AssistantDelta { delta: c.into() }).collect()
            }
            Entry::Reasoning { content } => {
                content.chars().map(|c| Event::ReasoningDelta { delta: c.into() }).collect()
            }
            Entry::Tool { call_id, name, output, is_error, .. } => {
                vec![Event::ToolOutput { call_id, name, output, is_error, output_id: None }]
            }
            Entry::Branch { .. } | Entry::Compaction { .. } | Entry::Notice { .. } | Entry::Plan { .. } => Vec::new(),
        };
        items.iter().flat_map(of).collect()
    }

    fn any_item() -> impl Strategy<Value = Item> {
        (0..4, "[a项]{1,3}").prop_map(|(kind, text)| match kind {
            0 => message(&text),
            1 => reply(&text),
            2 => item(Entry::Reasoning { content: text }),
            _ => item(Entry::Tool {
                call_id: text,
                name: "ls".into(),
                summary: String::new(),
                output: String::new(),
                is_error: false,
            }),
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_was_missed_completes_what_was_seen(items in prop::collection::vec(any_item(), 0..12)) {
            let all = events(&items);
            let mut position = Position::default();
            for (seen, event) in all.iter().enumerate() {
                prop_assert_eq!(&events(&position.missed(items.clone()).items)[..], &all[seen..]);
                position.advance(event);
            }
            prop_assert_eq!(position, Position::after(&items));
        }
    }

    #[test]
    fn text_that_a_crash_lost_is_not_taken_from_the_next_turn() {
        let position = Position::after(&[message("one"), reply("streamed further")]);
        let missed = position.missed(vec![message("one"), reply("streamed"), message("two"), reply("whole")]);
        assert_eq!(missed, Missed { items: vec![message("two"), reply("whole")], continues: false });
    }

    #[test]
    fn a_follower_without_history_misses_only_later_messages() {
        let mut position = Position::before_next_message(&[reply("b")]);
        position.prepend(&[message("same")]);
        let missed = position.missed(vec![message("same"), reply("b"), message("same"), reply("c")]);
        assert_eq!(missed.items, [message("same"), reply("c")]);
    }
}
