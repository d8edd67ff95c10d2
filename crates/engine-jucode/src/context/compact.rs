//! Shortens a context: what matters least goes first, and a pinned request never.

use std::ops::Range;

use jucode_models::Block;

use super::archive::{self, REQUEST_FRAME_BYTES};
use super::budget::LEAST_BYTES;
use super::excerpt::{cut, cut_arguments};
use super::project::NO_IMAGE;
use super::snapshots::Place;
use super::{Budget, Context, Rows};
use crate::history::{Entry, Exchange, Form, Standing};

/// So many of the latest results keep their text for as long as anything else can go.
const RECENT_RESULTS: usize = 4;
/// They hold no older turn than this in the dialogue.
const RECENT_TURNS: usize = 8;
const MAX_ROWS_BYTES: usize = 16 << 10;
/// The least room for work beside what can't go, without which every step would compact.
const WORKING_BYTES: usize = 8 << 10;
/// A recent result is not cut below this while the context fits.
const ROOMY_BYTES: usize = 2 << 10;
const TIGHT_BYTES: usize = 256;

/// Why a context is compacted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// It has passed its budget's trigger, or holds too many turns.
    Pressure,
    /// A person wants it as short as it can be without harm.
    Asked,
    /// The provider says that it is too long, whatever the budget says.
    Refused,
}

/// The pinned requests leave no room.
#[derive(Debug, PartialEq)]
pub(crate) struct Overflow {
    pub(crate) pinned: usize,
    pub(crate) room: usize,
}

impl Overflow {
    pub(crate) fn message(&self) -> String {
        format!(
            "Paused: your requests are kept word for word, and their {} bytes no longer fit in the {} that the context \
             has for them. Nothing was cut. Send /unpin to release the older ones (the agent can still recall them), \
             or choose a model with a larger window; then tell it to go on.",
            self.pinned, self.room
        )
    }
}

impl Context {
    pub(crate) fn is_under_pressure(&self, budget: Budget) -> bool {
        self.is_too_large(budget) || self.overdue(budget) > 0
    }

    pub(super) fn is_too_large(&self, budget: Budget) -> bool {
        let size = self.size();
        size > budget.trigger && size > self.threshold(budget)
    }

    /// Makes it fit the budget, with room to grow. After an error it is of no use.
    pub(crate) fn compact(&mut self, budget: Budget, cause: Cause) -> Result<(), Overflow> {
        self.exchanges_mut().for_each(|(_, exchange)| exchange.note_targets());
        self.archive.related.clear();
        let budget = if cause == Cause::Refused { self.halved(budget) } else { budget };
        let is_pressed = cause != Cause::Pressure || self.is_too_large(budget);
        let target = if is_pressed { self.target(budget) } else { budget.limit };
        let goal = if cause == Cause::Asked { 0 } else { target };
        let rows_bytes = (budget.trigger / 8).clamp(2 * TIGHT_BYTES, MAX_ROWS_BYTES);

        self.archive_turns(self.overdue(budget), rows_bytes);
        self.thin_results(goal, &self.snapshots());
        self.archive_turns(self.turns_to_reach(goal, self.recent_start(cause), rows_bytes), rows_bytes);
        self.archive_steps(target.max(self.size_without_old_steps() + target / 4), RECENT_RESULTS, rows_bytes);
        self.cut_down(target, ROOMY_BYTES, false);
        self.archive_turns(self.turns_to_reach(target, self.current_start(), rows_bytes), rows_bytes);
        self.squeeze(budget.limit);
        match self.size() <= budget.limit {
            true => Ok(()),
            false => Err(Overflow { pinned: self.pinned_size(), room: budget.longest_message() }),
        }
    }

    /// Gives up what the other steps spare.
    fn squeeze(&mut self, limit: usize) {
        let steps: [&dyn Fn(&mut Self); 7] = [
            &|context| context.cut_down(limit, ROOMY_BYTES, true),
            &|context| context.thin_results(limit, &[]),
            &|context| {
                context.archive.rows.trim(0);
                context.archive_steps(limit, 1, 2 * TIGHT_BYTES);
            },
            &|context| context.cut_down(limit, TIGHT_BYTES, true),
            &|context| context.drop_images(),
            &|context| context.archive_steps(limit, 0, 2 * TIGHT_BYTES),
            &|context| context.archive.last_command = None,
        ];
        for step in steps {
            if self.size() > limit {
                step(self);
            }
        }
    }

    pub(super) fn pinned_size(&self) -> usize {
        self.pinned().map(|(_, text)| text.len() + REQUEST_FRAME_BYTES).sum()
    }

    /// What a compaction leaves whole while it can.
    fn protected_size(&self) -> usize {
        let archived = self.archive.previous_reply.as_ref().map_or(0, |(_, reply)| reply.len());
        let reply = self.previous_reply().map_or(archived, |(_, reply)| reply.texts().map(str::len).sum());
        archive::FRAME_BYTES + self.pinned_size() + reply
    }

    pub(super) fn threshold(&self, budget: Budget) -> usize {
        let crowded = self.protected_size() + WORKING_BYTES.max(budget.trigger / 4);
        budget.trigger.max(crowded).min(budget.limit)
    }

    /// Half of the room goes at once, since each compaction costs the provider's cache.
    fn target(&self, budget: Budget) -> usize {
        let threshold = self.threshold(budget);
        self.protected_size().min(threshold).midpoint(threshold)
    }

    fn halved(&self, budget: Budget) -> Budget {
        let least = self.pinned_size() + LEAST_BYTES;
        let limit = least.midpoint(self.size().max(least)).min(budget.limit);
        Budget { trigger: limit, limit }
    }

    /// How many entries go whatever the room: the older half of too many turns, and requests that were unpinned.
    fn overdue(&self, budget: Budget) -> usize {
        let starts: Vec<_> = self.inputs().map(|(at, _)| at).collect();
        let most = budget.live_turns();
        let surplus = if starts.len() > most { starts.len() - most / 2 } else { 0 };
        let released = self.inputs().zip(1..).filter(|((_, input), _)| input.standing == Standing::Released).last();
        let turns = surplus.max(released.map_or(0, |(_, count)| count));
        if turns == 0 { 0 } else { starts.get(turns).or(starts.last()).copied().unwrap_or(0) }
    }

    /// The latest results, and all that the model has yet to see.
    fn recent(&self, count: usize) -> Vec<Place> {
        let unseen = self.unseen().filter(|_| count > 0);
        let newest_first =
            self.exchanges().rev().flat_map(|(at, it)| (0..it.results.len()).rev().map(move |i| (at, i)));
        newest_first
            .enumerate()
            .take_while(|(n, (at, _))| *n < count || Some(*at) == unseen)
            .map(|(_, it)| it)
            .collect()
    }

    /// The exchange that the next request continues.
    fn unseen(&self) -> Option<usize> {
        self.exchanges().next_back().map(|(at, _)| at).filter(|at| at + 1 == self.live.len())
    }

    /// Where the turns begin that stay in the dialogue while older ones can go.
    fn recent_start(&self, cause: Cause) -> usize {
        let starts: Vec<_> = self.inputs().rev().map(|(at, _)| at).take(RECENT_TURNS).collect();
        let oldest_result =
            self.recent(RECENT_RESULTS).into_iter().map(|(at, _)| at).filter(|at| Some(at) > starts.last());
        let previous = starts.get(1).copied().filter(|_| cause != Cause::Asked);
        let oldest = oldest_result.chain(previous).min().unwrap_or(self.live.len());
        starts.into_iter().find(|start| *start <= oldest).unwrap_or(0)
    }

    /// Turns old results into rows, oldest first, but for the `snapshots`.
    fn thin_results(&mut self, goal: usize, snapshots: &[Place]) {
        let (recent, current, mut size) = (self.recent(RECENT_RESULTS), self.current_start(), self.size());
        for (at, exchange) in self.exchanges_mut() {
            if size <= goal {
                break;
            }
            let before = exchange.size();
            for index in (0..exchange.results.len()).filter(|index| !recent.contains(&(at, *index))) {
                match snapshots.contains(&(at, index)) {
                    true => exchange.results[index].form = Form::Snapshot,
                    false => exchange.thin(index),
                }
            }
            // Providers want back only the reasoning of the current request.
            if at < current {
                exchange.blocks.retain(|block| matches!(block, Block::Text { .. } | Block::ToolCall { .. }));
            }
            size = size + exchange.size() - before;
        }
    }

    /// How many entries, in whole turns and before `end`, must be archived to come down to `goal`.
    fn turns_to_reach(&self, goal: usize, end: usize, rows_bytes: usize) -> usize {
        let mut size = self.size();
        if size <= goal {
            return 0;
        }
        size += (archive::FRAME_BYTES + rows_bytes).saturating_sub(self.archive.rows.size());
        for (at, entry) in self.live[..end].iter().enumerate() {
            match entry {
                Entry::Input(_) if size <= goal => return at,
                Entry::Input(input) if input.standing == Standing::Pinned => {}
                entry => size -= entry.size(),
            }
        }
        end
    }

    fn archive_turns(&mut self, count: usize, rows_bytes: usize) {
        match self.previous_reply() {
            Some((at, reply)) if at < count => self.archive.previous_reply = Some((reply.seq, reply.texts().collect())),
            Some(_) => self.archive.previous_reply = None,
            None => {}
        }
        let recent = self.recent(RECENT_RESULTS);
        for (at, mut entry) in self.live.drain(..count).enumerate() {
            if let Entry::Exchange(exchange) = &mut entry {
                thin_but(exchange, at, &recent);
            }
            self.archive.add(entry);
        }
        self.archive.rows.trim(rows_bytes);
    }

    /// Takes the first steps of the current request out of the dialogue, but for the latest `kept` results.
    fn archive_steps(&mut self, goal: usize, kept: usize, rows_bytes: usize) {
        let mut size = self.size();
        if size <= goal {
            return;
        }
        let (recent, steps) = (self.recent(kept), self.current_steps());
        let last = self.live.len().saturating_sub(1);
        let (mut rows, mut staying) = (Rows::default(), Vec::new());
        size += rows_bytes;
        for (at, mut entry) in steps.clone().zip(self.live.drain(steps)) {
            let is_recent = (at == last && kept > 0) || recent.iter().any(|(recent, _)| *recent == at);
            let stays = size <= goal || is_recent || holds_snapshot(&entry);
            match &mut entry {
                Entry::Exchange(_) if stays => {
                    staying.push(entry);
                    continue;
                }
                Entry::Exchange(exchange) => {
                    size -= exchange.size();
                    thin_but(exchange, at, &[]);
                }
                _ => size -= entry.size(),
            }
            self.archive.note_calls(&entry);
            rows.add(entry);
        }
        rows.trim(rows_bytes);
        self.live.extend((!rows.is_empty()).then_some(Entry::Steps(rows)).into_iter().chain(staying));
    }

    /// Steps that are already rows go only once they are many, since that frees little for large recent results.
    fn size_without_old_steps(&self) -> usize {
        let recent = self.recent(RECENT_RESULTS).last().map_or(self.live.len(), |(at, _)| *at);
        let old = self.current_steps().take_while(|at| *at < recent).map(|at| &self.live[at]);
        self.size() - old.filter(|entry| !holds_snapshot(entry)).map(Entry::size).sum::<usize>()
    }

    fn current_steps(&self) -> Range<usize> {
        self.current().map_or(0, |(at, _)| at + 1)..self.live.len()
    }

    /// Cuts the longest texts until the context is down to `goal` or none is longer than `floor`.
    ///
    /// Only `everything` takes in the previous reply, and what the model has yet to see.
    fn cut_down(&mut self, goal: usize, floor: usize, everything: bool) {
        let spared = [self.unseen(), self.previous_reply().map(|(at, _)| at), self.live.len().checked_sub(1)];
        let mut bytes = self.size();
        while self.size() > goal && bytes > floor {
            bytes = (bytes - bytes / 4).max(floor);
            for (at, entry) in self.live.iter_mut().enumerate() {
                match entry {
                    _ if !everything && spared.contains(&Some(at)) => {}
                    Entry::Input(input) if input.standing != Standing::Pinned => cut(&mut input.text, bytes, input.seq),
                    Entry::Exchange(exchange) => cut_exchange(exchange, bytes),
                    _ => {}
                }
            }
            if let Some((seq, reply)) = self.archive.previous_reply.as_mut().filter(|_| everything) {
                cut(reply, bytes, *seq);
            }
        }
    }

    fn drop_images(&mut self) {
        for entry in &mut self.live {
            match entry {
                Entry::Input(input) => input.lost_images |= !std::mem::take(&mut input.images).is_empty(),
                Entry::Exchange(exchange) => {
                    for result in exchange.results.iter_mut().filter(|result| !result.images.is_empty()) {
                        result.images.clear();
                        result.text.push_str(NO_IMAGE);
                    }
                }
                Entry::Steps(_) => {}
            }
        }
    }
}

fn holds_snapshot(entry: &Entry) -> bool {
    matches!(entry, Entry::Exchange(it) if it.results.iter().any(|result| result.form == Form::Snapshot))
}

fn thin_but(exchange: &mut Exchange, at: usize, recent: &[Place]) {
    (0..exchange.results.len()).filter(|index| !recent.contains(&(at, *index))).for_each(|index| exchange.thin(index));
}

fn cut_exchange(exchange: &mut Exchange, bytes: usize) {
    exchange.results.iter_mut().for_each(|result| cut(&mut result.text, bytes, result.seq));
    // Signed reasoning can be left out, but not changed.
    exchange.blocks.retain(|block| !matches!(block, Block::Reasoning { text, .. } if text.len() > bytes));
    for block in &mut exchange.blocks {
        match block {
            Block::Text { text, .. } => cut(text, bytes, exchange.seq),
            Block::ToolCall { arguments, .. } => cut_arguments(arguments, bytes, exchange.seq),
            Block::Reasoning { .. } | Block::RedactedReasoning { .. } => {}
        }
    }
}
