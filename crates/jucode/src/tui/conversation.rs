//! The blocks that scroll. Each is laid out once, and again only when it or the look changes.

use jucode_protocol::Item;
use ratatui_core::style::Style;

use super::{
    blocks::{Block, Look, Plan, Tool},
    markdown::Open,
    wrap::Row,
};
use crate::display::card::Extent;

pub(super) struct Conversation {
    laid: Vec<Laid>,
    look: Look,
    /// The row at the top of the view, unless the view follows the end.
    top: Option<usize>,
    /// How many rows the view had when it was last drawn.
    height: usize,
    /// The cursor of the items before the first block.
    older: Option<String>,
    /// The last block is a reply or reasoning that the next delta continues.
    is_streaming: bool,
}

struct Laid {
    block: Block,
    rows: Vec<Row>,
    open: Open,
    is_stale: bool,
}

impl From<Block> for Laid {
    fn from(block: Block) -> Self {
        Self { block, rows: Vec::new(), open: Open::default(), is_stale: true }
    }
}

impl Conversation {
    pub(super) fn new() -> Self {
        let look = Look { columns: 80, extent: Extent::Brief };
        Self { laid: Vec::new(), look, top: None, height: 0, older: None, is_streaming: false }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.laid.is_empty()
    }

    /// Shows a transcript in place of what was there. Open cards stay below it, and so do the notices of the start.
    pub(super) fn replace(&mut self, items: Vec<Item>, older: Option<String>) {
        let mut news = std::mem::take(&mut self.laid);
        if !news.iter().all(|laid| matches!(laid.block, Block::Notice(..))) {
            news.retain(|laid| matches!(laid.block, Block::Proposal { .. }));
        }
        self.laid = items.into_iter().flat_map(Block::of).map(Laid::from).chain(news).collect();
        // In mid-turn it ends with the reply so far.
        (self.top, self.older, self.is_streaming) = (None, older, true);
    }

    /// Puts a page before the first block, and keeps the view where it is.
    pub(super) fn prepend(&mut self, items: Vec<Item>, older: Option<String>) {
        let before = self.lay_out();
        self.laid.splice(..0, items.into_iter().flat_map(Block::of).map(Laid::from));
        let added = self.lay_out() - before;
        (self.top, self.older) = (self.top.map(|top| top + added), older);
    }

    pub(super) fn push(&mut self, block: Block) {
        self.is_streaming = false;
        self.laid.push(block.into());
    }

    pub(super) fn notice(&mut self, style: Style, text: &str) {
        self.push(Block::Notice(style, text.to_owned()));
    }

    /// The next delta begins a block.
    pub(super) fn end_stream(&mut self) {
        self.is_streaming = false;
    }

    /// Adds to the reply or the reasoning that is being streamed, or begins it.
    pub(super) fn stream(&mut self, delta: Block) {
        match (self.laid.last_mut().filter(|_| self.is_streaming), delta) {
            (Some(Laid { block: Block::Reply(text), is_stale, .. }), Block::Reply(more))
            | (Some(Laid { block: Block::Reasoning(text), is_stale, .. }), Block::Reasoning(more)) => {
                text.push_str(&more);
                *is_stale = true;
            }
            (_, block) => self.push(block),
        }
        self.is_streaming = true;
    }

    /// The running call with this id, to be changed.
    pub(super) fn running_tool(&mut self, call_id: &str) -> Option<&mut Tool> {
        self.laid.iter_mut().rev().find_map(|laid| match &mut laid.block {
            Block::Tool(tool) if tool.call_id == call_id && tool.is_error.is_none() => {
                laid.is_stale = true;
                Some(tool)
            }
            _ => None,
        })
    }

    /// The plan with this id, to be changed. A new one takes the place of any that was being written.
    pub(super) fn change_plan(&mut self, id: &str, change: impl FnOnce(&mut Plan)) {
        let is_wanted = |laid: &Laid| matches!(&laid.block, Block::Plan(plan) if plan.id == id);
        if !self.laid.iter().any(is_wanted) {
            self.drop_plan_draft();
            self.push(Block::Plan(Plan {
                id: id.to_owned(),
                title: String::new(),
                markdown: String::new(),
                status: None,
            }));
        }
        if let Some(Laid { block: Block::Plan(plan), is_stale, .. }) =
            self.laid.iter_mut().rfind(|laid| is_wanted(laid))
        {
            change(plan);
            *is_stale = true;
        }
    }

    pub(super) fn drop_plan_draft(&mut self) {
        self.laid.retain(|laid| !matches!(laid.block, Block::Plan(Plan { status: None, .. })));
    }

    pub(super) fn remove_proposal(&mut self, wanted: &str) {
        self.laid.retain(|laid| !matches!(&laid.block, Block::Proposal { id, .. } if id == wanted));
    }

    /// Shows whole outputs and reasoning, or folds them again.
    pub(super) fn toggle_extent(&mut self) {
        let extent = if self.look.extent == Extent::Brief { Extent::Whole } else { Extent::Brief };
        self.set_look(Look { extent, ..self.look });
    }

    pub(super) fn page_rows(&self) -> isize {
        self.height.saturating_sub(2).max(1).cast_signed()
    }

    /// Moves the view down by so many rows. Near the start it returns the cursor of the page to read, once.
    pub(super) fn scroll(&mut self, rows: isize) -> Option<String> {
        let last_top = self.lay_out().saturating_sub(self.height);
        let top = self.top.unwrap_or(last_top).saturating_add_signed(rows);
        self.top = (top < last_top).then_some(top);
        self.older.take_if(|_| rows < 0 && top < self.height)
    }

    pub(super) fn follow(&mut self) {
        self.top = None;
    }

    /// The rows in view, and how many lie below them.
    pub(super) fn view(&mut self, columns: usize, height: usize) -> (Vec<Row>, usize) {
        self.set_look(Look { columns, ..self.look });
        self.height = height;
        let last_top = self.lay_out().saturating_sub(height);
        self.top = self.top.filter(|top| *top < last_top);
        let top = self.top.unwrap_or(last_top);
        let gap = [Row::default()];
        let rows = (0..self.laid.len()).flat_map(|at| gap[..self.gap_before(at)].iter().chain(&self.laid[at].rows));
        (rows.skip(top).take(height).cloned().collect(), last_top - top)
    }

    fn set_look(&mut self, look: Look) {
        if look == self.look {
            return;
        }
        let before = self.top.map(|top| (top, self.lay_out()));
        self.look = look;
        self.laid.iter_mut().for_each(|laid| (laid.open, laid.is_stale) = (Open::default(), true));
        self.top = before.map(|(top, rows)| top * self.lay_out() / rows.max(1));
    }

    /// Brings the rows up to date, and counts them.
    fn lay_out(&mut self) -> usize {
        for laid in self.laid.iter_mut().filter(|laid| laid.is_stale) {
            (laid.open, laid.is_stale) = (laid.block.render(self.look, &mut laid.rows, laid.open), false);
        }
        (0..self.laid.len()).map(|at| self.gap_before(at) + self.laid[at].rows.len()).sum()
    }

    fn gap_before(&self, at: usize) -> usize {
        usize::from(at > 0 && !self.laid[at].block.joins(&self.laid[at - 1].block))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reply_looks_the_same_however_it_arrives() {
        let reply = "Intro\n\n1. a\n\n2. b\n\n```\nx\n\ny\n```\n\n|a|b|\n|-|-|\n|1|2|\n\n    code\n\nTitle\n===\nend";
        let (mut whole, mut streamed) = (Conversation::new(), Conversation::new());
        whole.stream(Block::Reply(reply.to_owned()));
        for letter in reply.chars() {
            streamed.stream(Block::Reply(letter.to_string()));
            streamed.view(40, 50);
        }
        assert_eq!(streamed.view(40, 50), whole.view(40, 50));
    }
}
