//! The context policy: what a model is shown of a conversation that outgrows its window. No model writes a summary.
//!
//! A [`Context`] is a fold over records, and only ever grows at its end, which keeps the provider's cache hitting. When
//! it passes its [`Budget`], `compact` shortens it. All of that is pure; only `memory`, `checkpoint` and `commands`
//! touch the session.

mod archive;
mod budget;
mod checkpoint;
pub(crate) mod commands;
mod compact;
mod excerpt;
mod gauges;
mod memory;
mod project;
mod rows;
mod snapshots;
#[cfg(test)]
mod tests;

use jucode_engine::{Input, Record, ToolResult};
use jucode_models::Block;
use serde::{Deserialize, Serialize};

use self::archive::Archive;
pub(crate) use self::budget::{BYTES_PER_TOKEN, Budget, tool_bytes};
pub(crate) use self::compact::{Cause, Overflow};
pub(crate) use self::excerpt::excerpt;
pub(crate) use self::gauges::Gauges;
pub(crate) use self::memory::{Inbox, Memory};
pub(crate) use self::project::Shown;
pub(crate) use self::rows::{Rows, row, target_of};
use crate::history::{self, Entry, Exchange, Observation, Received, Seq, Standing};

/// All that a model is shown of a conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Context {
    pub(crate) archive: Archive,
    /// What is still in the form of a dialogue, oldest first.
    pub(crate) live: Vec<Entry>,
}

impl Context {
    /// Takes in the next record of the journal.
    pub(crate) fn apply(&mut self, seq: Seq, record: Record) {
        match record {
            Record::User(input) => self.receive(seq, input),
            Record::Reply(reply) => {
                let cut_off = reply.cut_off;
                self.reply(seq, history::blocks_of(reply), cut_off);
            }
            Record::ToolStarted(call) => {
                self.result_of(&call.call_id).into_iter().for_each(|it| it.start(call.side_effects))
            }
            Record::ToolUncertain(call) => {
                self.result_of(&call.call_id).into_iter().for_each(|result| result.start(true));
                self.drop_snapshots(|_| true);
            }
            Record::ToolFinished(result) => self.observe(seq, result),
            Record::Unpinned { before } => self.unpin(before),
            _ => {}
        }
    }

    pub(crate) fn receive(&mut self, seq: Seq, input: Input) {
        self.drop_snapshots(|_| true);
        self.live.push(Entry::Input(Received::new(seq, input)));
    }

    pub(crate) fn reply(&mut self, seq: Seq, blocks: Vec<Block>, cut_off: bool) {
        // An attempt that this one replaces.
        self.live.pop_if(|last| matches!(last, Entry::Exchange(last) if last.cut_off));
        self.live.extend(Exchange::new(seq, blocks, cut_off).map(Entry::Exchange));
    }

    /// A deferred action's result answers no call: its outcome comes as a message.
    pub(crate) fn observe(&mut self, seq: Seq, result: ToolResult) {
        self.outdate_snapshots(&result);
        if let Some(observation) = self.result_of(&result.call_id) {
            observation.finish(seq, result);
        }
    }

    fn unpin(&mut self, before: u64) {
        self.archive.release(before);
        for entry in &mut self.live {
            if let Entry::Input(input) = entry
                && input.standing == Standing::Pinned
                && input.seq.is_some_and(|seq| seq < before)
            {
                input.standing = Standing::Released;
            }
        }
    }

    /// The requests that must stay word for word, oldest first.
    pub(crate) fn pinned(&self) -> impl DoubleEndedIterator<Item = (Seq, &str)> {
        let live = self.inputs().filter(|(_, input)| input.standing == Standing::Pinned);
        let archived = self.archive.requests.iter().map(|(seq, text)| (*seq, text.as_str()));
        archived.chain(live.map(|(_, input)| (input.seq, input.text.as_str())))
    }

    /// The message that is being worked on, and its place in `live`.
    pub(crate) fn current(&self) -> Option<(usize, &Received)> {
        self.inputs().next_back()
    }

    /// Where the work on the current message begins.
    pub(crate) fn current_start(&self) -> usize {
        self.current().map_or(0, |(at, _)| at)
    }

    /// The last words before the current message, to which a "go ahead" refers, unless they are in the archive.
    pub(crate) fn previous_reply(&self) -> Option<(usize, &Exchange)> {
        let current = self.current_start();
        self.exchanges().rfind(|(at, exchange)| *at < current && exchange.has_words())
    }

    fn inputs(&self) -> impl DoubleEndedIterator<Item = (usize, &Received)> {
        let entries = self.live.iter().enumerate();
        entries.filter_map(|(at, entry)| if let Entry::Input(input) = entry { Some((at, input)) } else { None })
    }

    pub(crate) fn exchanges(&self) -> impl DoubleEndedIterator<Item = (usize, &Exchange)> {
        let entries = self.live.iter().enumerate();
        entries.filter_map(|(at, entry)| if let Entry::Exchange(it) = entry { Some((at, it)) } else { None })
    }

    fn exchanges_mut(&mut self) -> impl DoubleEndedIterator<Item = (usize, &mut Exchange)> {
        let entries = self.live.iter_mut().enumerate();
        entries.filter_map(|(at, entry)| if let Entry::Exchange(it) = entry { Some((at, it)) } else { None })
    }

    fn result_of(&mut self, call_id: &str) -> Option<&mut Observation> {
        self.exchanges_mut().flat_map(|(_, exchange)| &mut exchange.results).rfind(|result| result.call_id == call_id)
    }
}
