//! The parts of a conversation, and how each looks.

use jucode_protocol::{Entry, Item, PlanStatus};
use ratatui_core::style::Style;

use super::{
    markdown::{self, Open},
    theme::{BOLD, CYAN, DIM, ITALIC, PLAIN, RED, YELLOW},
    wrap::{self, Row},
};
use crate::display::card::{self, Card, Extent};

/// The rows of reasoning that show while it is folded.
const REASONING_ROWS: usize = 3;
/// More than those rows can hold.
const REASONING_BYTES: usize = 4096;
const MARGIN: &str = "  ";
const BAR: &str = "  │ ";

pub(super) enum Block {
    Message {
        content: String,
        images: Vec<String>,
    },
    Reply(String),
    Reasoning(String),
    Tool(Tool),
    /// A call that is asked about, until it is answered.
    Proposal {
        id: String,
        card: Card,
    },
    Plan(Plan),
    Notice(Style, String),
}

pub(super) struct Tool {
    pub(super) call_id: String,
    pub(super) name: String,
    pub(super) summary: String,
    pub(super) output: String,
    /// `None` while it runs.
    pub(super) is_error: Option<bool>,
}

pub(super) struct Plan {
    pub(super) id: String,
    pub(super) title: String,
    pub(super) markdown: String,
    /// `None` while it is being written.
    pub(super) status: Option<PlanStatus>,
}

/// How the conversation is laid out.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Look {
    pub(super) columns: usize,
    pub(super) extent: Extent,
}

impl Block {
    /// The blocks of a transcript's item.
    pub(super) fn of(item: Item) -> Vec<Self> {
        let cut_off = matches!(item.entry, Entry::Assistant { cut_off: true, .. }).then_some("(cut off)");
        let is_text = !matches!(item.entry, Entry::Tool { .. } | Entry::Reasoning { .. });
        let shortened = (is_text && item.output_id.is_some()).then_some("(only its start is shown here)");
        let block = match item.entry {
            Entry::User { content, images, .. } => Self::Message { content, images },
            Entry::Assistant { content, .. } => Self::Reply(content.replace('\r', "")),
            Entry::Reasoning { content } => Self::Reasoning(content),
            Entry::Tool { call_id, name, summary, output, is_error } => {
                Self::Tool(Tool { call_id, name, summary, output, is_error: Some(is_error) })
            }
            Entry::Branch { label } => Self::Notice(DIM, format!("Branch: {label}")),
            Entry::Compaction { summary } => Self::Notice(DIM, summary),
            Entry::Plan { id, title, content, status } => {
                Self::Plan(Plan { id, title, markdown: content, status: Some(status) })
            }
            Entry::Notice { content } => Self::Notice(YELLOW, content),
        };
        let notes = shortened.into_iter().chain(cut_off).map(|note| Self::Notice(DIM, note.to_owned()));
        [block].into_iter().chain(notes).collect()
    }

    /// Whether it follows `earlier` with no empty row between them.
    pub(super) fn joins(&self, earlier: &Self) -> bool {
        matches!((earlier, self), (Self::Tool(_), Self::Tool(_)) | (Self::Notice(..), Self::Notice(..)))
    }

    /// Makes its rows from `open` on, and returns where they must be made from the next time.
    pub(super) fn render(&self, look: Look, rows: &mut Vec<Row>, open: Open) -> Open {
        let columns = look.columns;
        rows.truncate(open.row);
        match self {
            Self::Reply(text) => {
                let (more, next) = markdown::render(&text[open.byte..], columns, MARGIN);
                rows.extend(more);
                return Open { byte: open.byte + next.byte, row: open.row + next.row };
            }
            Self::Message { content, images } => {
                rows.extend(wrap::marked((CYAN, "› "), BOLD, content, columns));
                rows.extend(images.iter().map(|path| wrap::fitted(&[(DIM, "  image: "), (DIM, path)], columns)));
            }
            Self::Reasoning(text) => *rows = reasoning(text.trim(), look),
            Self::Tool(tool) => *rows = tool.rows(look),
            Self::Proposal { card, .. } => {
                *rows = card_rows(card, (YELLOW, "? "), Look { extent: Extent::Whole, ..look })
            }
            Self::Plan(plan) => *rows = plan.rows(columns),
            Self::Notice(style, text) => *rows = wrap::marked((PLAIN, MARGIN), *style, text.trim_end(), columns),
        }
        Open::default()
    }
}

impl Tool {
    fn rows(&self, look: Look) -> Vec<Row> {
        let Some(is_error) = self.is_error else {
            let mut rows = card_rows(&Card::started(&self.name, &self.summary), (DIM, "● "), look);
            let progress = Some(card::progress(&self.output)).filter(|line| !line.is_empty());
            rows.extend(progress.map(|line| wrap::fitted(&[(DIM, BAR), (DIM, &line)], look.columns)));
            return rows;
        };
        let card = Card::ended(&self.name, &self.output, is_error, look.extent);
        let summary = Some(self.summary.as_str()).filter(|summary| !summary.is_empty());
        card_rows(&card.titled(summary), (if is_error { RED } else { CYAN }, "● "), look)
    }
}

impl Plan {
    fn rows(&self, columns: usize) -> Vec<Row> {
        let status = match self.status {
            None => " (being written)",
            Some(PlanStatus::Pending) => "",
            Some(PlanStatus::Approved) => " (approved)",
            Some(PlanStatus::Revising) => " (sent back)",
        };
        let heading = [(BOLD, "Plan: "), (BOLD, self.title.as_str()), (DIM, status)];
        [wrap::wrap(&heading, columns, (CYAN, "◆ "), (PLAIN, MARGIN)), markdown::render(&self.markdown, columns, BAR).0]
            .concat()
    }
}

fn card_rows(card: &Card, mark: wrap::Piece, Look { columns, extent }: Look) -> Vec<Row> {
    let heading = [mark, (BOLD, card.name.as_str()), (PLAIN, " "), (PLAIN, card.summary.as_str())];
    let mut rows = match extent {
        Extent::Brief => vec![wrap::fitted(&heading, columns)],
        Extent::Whole => wrap::wrap(&heading[1..], columns, mark, (PLAIN, MARGIN)),
    };
    for (style, line) in &card.lines {
        let line = (Style::from(*style), line.as_str());
        if extent == Extent::Whole || line.0 == RED {
            rows.extend(wrap::wrap(&[line], columns, (DIM, BAR), (DIM, BAR)));
        } else {
            rows.push(wrap::fitted(&[(DIM, BAR), line], columns));
        }
    }
    rows
}

fn reasoning(text: &str, look: Look) -> Vec<Row> {
    let rows = |text| wrap::marked((PLAIN, MARGIN), DIM.patch(ITALIC), text, look.columns);
    if look.extent == Extent::Whole {
        return rows(text);
    }
    let mut rows = rows(&text[text.ceil_char_boundary(text.len().saturating_sub(REASONING_BYTES))..]);
    rows.split_off(rows.len().saturating_sub(REASONING_ROWS))
}
