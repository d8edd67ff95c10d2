//! A list of choices: a question that the session puts, or a view that a command opened.

use jucode_protocol::{Approve, Request};

use super::{
    theme::{BOLD, CYAN, DIM, PLAIN},
    wrap::{self, Row},
};

/// How many choices show at a time.
const SHOWN_CHOICES: usize = 8;
const WIDEST_LABEL: usize = 44;

#[derive(Clone, Default)]
pub(super) struct Menu {
    /// What a question is about, so that it can be withdrawn.
    pub(super) topic: String,
    /// The turn waits for its answer, and the session withdraws it.
    pub(super) holds_turn: bool,
    /// It was on the screen, and had the keys, when that was last drawn.
    pub(super) is_seen: bool,
    title: String,
    choices: Vec<Choice>,
    /// Counts the choices that match the filter.
    selected: usize,
    filter: String,
}

#[derive(Clone)]
pub(super) struct Choice {
    pub(super) label: String,
    pub(super) detail: String,
    pub(super) pick: Pick,
}

/// What a choice does.
#[derive(Clone)]
pub(super) enum Pick {
    Op(Box<Request>),
    Command(String),
    /// Begins a draft, for the person to finish.
    Draft(&'static str),
    Open(Box<Menu>),
    /// Takes a hunk into the answer, or leaves it out.
    Hunk {
        id: String,
        is_taken: bool,
    },
    /// Answers with the hunks that are taken.
    ApplyHunks(Box<Approve>),
    /// Leaves the question unanswered.
    Later,
}

impl Choice {
    pub(super) fn new(label: impl Into<String>, pick: Pick) -> Self {
        Self { label: label.into(), detail: String::new(), pick }
    }

    pub(super) fn op(label: impl Into<String>, request: Request) -> Self {
        Self::new(label, Pick::Op(Box::new(request)))
    }

    pub(super) fn with_detail(self, detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..self }
    }
}

impl Menu {
    pub(super) fn new(title: impl Into<String>, choices: Vec<Choice>) -> Self {
        Self { title: title.into(), choices, ..Self::default() }
    }

    pub(super) fn about(self, topic: &str) -> Self {
        Self { topic: topic.to_owned(), ..self }
    }

    pub(super) fn holding_turn(self) -> Self {
        Self { holds_turn: true, ..self }
    }

    pub(super) fn starting_at(self, selected: Option<usize>) -> Self {
        Self { selected: selected.unwrap_or(0), ..self }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.choices.is_empty()
    }

    /// Moves the selection, round the ends.
    pub(super) fn step(&mut self, by: isize) {
        let count = self.matching().len().max(1).cast_signed();
        self.selected = (self.selected.cast_signed() + by).rem_euclid(count).cast_unsigned();
    }

    /// Changes the text that a choice must contain to be shown.
    pub(super) fn filter(&mut self, change: impl FnOnce(&mut String)) {
        change(&mut self.filter);
        self.selected = 0;
    }

    pub(super) fn selection(&self) -> Option<&Choice> {
        self.matching().get(self.selected).map(|&at| &self.choices[at])
    }

    /// Takes the selected choice. One that only changes the menu gives nothing.
    pub(super) fn pick(&mut self) -> Option<Pick> {
        let at = *self.matching().get(self.selected)?;
        match &mut self.choices[at].pick {
            Pick::Hunk { is_taken, .. } => {
                *is_taken = !*is_taken;
                None
            }
            Pick::ApplyHunks(approve) => {
                let approve = Approve::clone(approve);
                let taken = |choice: &Choice| match &choice.pick {
                    Pick::Hunk { id, is_taken: true } => Some(id.clone()),
                    _ => None,
                };
                let hunks: Vec<_> = self.choices.iter().filter_map(taken).collect();
                let approve = (!hunks.is_empty()).then_some(Approve { hunks: Some(hunks), ..approve })?;
                Some(Pick::Op(Box::new(Request::Approve(approve))))
            }
            pick => Some(pick.clone()),
        }
    }

    /// Its title and the choices round the selection, in at most `height` rows of choices.
    pub(super) fn rows(&self, columns: usize, height: usize, has_focus: bool) -> Vec<Row> {
        let (matching, height) = (self.matching(), height.clamp(1, SHOWN_CHOICES));
        let place = match matching.len() {
            count if count > height => format!("  {}/{count}", self.selected + 1),
            _ => String::new(),
        };
        let gap = if self.filter.is_empty() { "" } else { "  " };
        let title = [(BOLD, self.title.as_str()), (PLAIN, gap), (CYAN, &self.filter), (DIM, &place)];
        let mut rows =
            if self.title.is_empty() { Vec::new() } else { wrap::wrap(&title, columns, (PLAIN, "  "), (PLAIN, "  ")) };
        if matching.is_empty() {
            rows.push(wrap::fitted(&[(DIM, "  Nothing matches.")], columns));
        }
        let widest = self.choices.iter().map(|choice| wrap::width(&choice.label)).max().unwrap_or(0).min(WIDEST_LABEL);
        let first = self.selected.saturating_sub(height / 2).min(matching.len().saturating_sub(height));
        for (number, &at) in matching.iter().enumerate().skip(first).take(height) {
            let Choice { label, detail, pick } = &self.choices[at];
            let is_selected = has_focus && number == self.selected;
            let (mark, style) = if is_selected { ("❯ ", CYAN) } else { ("  ", if has_focus { PLAIN } else { DIM }) };
            let tick = match pick {
                Pick::Hunk { is_taken: true, .. } => "[x] ",
                Pick::Hunk { is_taken: false, .. } => "[ ] ",
                _ => "",
            };
            let padding = " ".repeat(if detail.is_empty() { 0 } else { widest.saturating_sub(wrap::width(label)) + 2 });
            let pieces = [(CYAN, mark), (style, tick), (style, label), (PLAIN, &padding), (DIM, detail)];
            rows.push(wrap::fitted(&pieces, columns));
        }
        rows
    }

    fn matching(&self) -> Vec<usize> {
        let filter = self.filter.to_lowercase();
        (0..self.choices.len()).filter(|&at| self.choices[at].label.to_lowercase().contains(&filter)).collect()
    }
}
