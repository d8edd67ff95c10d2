//! The message being written, and those that were sent before it.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::wrap;

/// How many earlier messages Up can bring back.
const REMEMBERED: usize = 200;

/// Where the cursor goes, or how far an erasure reaches.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    Left,
    Right,
    WordLeft,
    WordRight,
    LineStart,
    LineEnd,
}

#[derive(Default)]
pub(super) struct Editor {
    text: String,
    /// Always between two graphemes.
    cursor: usize,
    /// The width at which it was last laid out.
    columns: usize,
    /// Oldest first.
    history: Vec<String>,
    /// The earlier message on show, and the draft that it hides.
    browsing: Option<(usize, String)>,
    /// What was last erased in one piece.
    cut: String,
}

impl Editor {
    pub(super) fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub(super) fn is_browsing(&self) -> bool {
        self.browsing.is_some()
    }

    pub(super) fn set(&mut self, text: String) {
        (self.cursor, self.text, self.browsing) = (text.len(), text, None);
    }

    /// Empties it, and keeps the text for Up.
    pub(super) fn take(&mut self) -> String {
        let text = std::mem::take(&mut self.text);
        self.set(String::new());
        self.remember(&text);
        text
    }

    pub(super) fn remember(&mut self, text: &str) {
        if !text.trim().is_empty() && self.browsing.is_none() {
            self.history.retain(|earlier| earlier != text);
            self.history.drain(..self.history.len().saturating_sub(REMEMBERED - 1));
            self.history.push(text.to_owned());
        }
    }

    pub(super) fn insert(&mut self, text: &str) {
        // A terminal sends a pasted line's end as a carriage return.
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        self.text.insert_str(self.cursor, &text);
        (self.cursor, self.browsing) = (self.cursor + text.len(), None);
    }

    pub(super) fn go(&mut self, reach: Reach) {
        self.cursor = self.place(reach);
    }

    pub(super) fn erase(&mut self, reach: Reach) {
        let other = self.place(reach);
        let range = self.cursor.min(other)..self.cursor.max(other);
        (self.cursor, self.browsing) = (range.start, None);
        let erased: String = self.text.drain(range).collect();
        if !matches!(reach, Reach::Left | Reach::Right) && !erased.is_empty() {
            self.cut = erased;
        }
    }

    /// Puts back what was last erased in one piece.
    pub(super) fn yank(&mut self) {
        self.insert(&self.cut.clone());
    }

    /// Makes a line of a backslash before the cursor, if there is one.
    pub(super) fn continue_line(&mut self) -> bool {
        let has_backslash = self.text[..self.cursor].ends_with('\\');
        if has_backslash {
            self.erase(Reach::Left);
            self.insert("\n");
        }
        has_backslash
    }

    /// Goes a row up, or from the first row to the message before.
    pub(super) fn up(&mut self) {
        let at = self.browsing.as_ref().map_or(self.history.len(), |(at, _)| *at);
        if !self.change_row(-1) && at > 0 {
            let draft = self.browsing.take().map_or_else(|| self.text.clone(), |(_, draft)| draft);
            self.set(self.history[at - 1].clone());
            self.browsing = Some((at - 1, draft));
        }
    }

    /// Goes a row down, or from the last row to the message after, and at last to the draft.
    pub(super) fn down(&mut self) {
        if self.change_row(1) {
            return;
        }
        let Some((at, draft)) = self.browsing.take() else { return };
        let Some(later) = self.history.get(at + 1) else { return self.set(draft) };
        self.set(later.clone());
        self.browsing = Some((at + 1, draft));
    }

    /// Its rows at this width, and the cursor's row and column.
    pub(super) fn lay_out(&mut self, columns: usize) -> (Vec<Range<usize>>, usize, usize) {
        self.columns = columns;
        let rows = wrap::rows(&self.text, columns.max(1));
        let row = rows.iter().rposition(|row| row.start <= self.cursor).unwrap_or(0);
        let column = rows.get(row).map_or(0, |row| wrap::width(&self.text[row.start..self.cursor]));
        (rows, row, column)
    }

    fn change_row(&mut self, by: isize) -> bool {
        let (rows, row, column) = self.lay_out(self.columns);
        let Some(row) = row.checked_add_signed(by).filter(|row| *row < rows.len()) else { return false };
        let (Range { start, end }, mut used) = (rows[row].clone(), 0);
        let mut graphemes = self.text[start..end].grapheme_indices(true);
        let past = graphemes.find(|(_, grapheme)| {
            used += wrap::width(grapheme);
            used > column
        });
        self.cursor = past.map_or(end, |(at, _)| start + at);
        // The end of a wrapped row is the start of the next.
        if rows.get(row + 1).is_some_and(|next| next.start == self.cursor) {
            self.go(Reach::Left);
        }
        true
    }

    fn place(&self, reach: Reach) -> usize {
        let (before, after) = self.text.split_at(self.cursor);
        let is_word = |(_, part): &(usize, &str)| !part.trim().is_empty();
        match reach {
            Reach::Left => before.grapheme_indices(true).next_back().map_or(0, |(at, _)| at),
            Reach::Right => self.cursor + after.graphemes(true).next().map_or(0, str::len),
            Reach::WordLeft => before.split_word_bound_indices().rfind(is_word).map_or(0, |(at, _)| at),
            Reach::WordRight => {
                let word = after.split_word_bound_indices().find(is_word);
                self.cursor + word.map_or(after.len(), |(at, word)| at + word.len())
            }
            Reach::LineStart => before.rfind('\n').map_or(0, |at| at + 1),
            Reach::LineEnd => self.cursor + after.find('\n').unwrap_or(after.len()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cursor_keeps_its_column_and_never_splits_a_character() {
        let mut editor = Editor::default();
        editor.insert("项目👩‍👩‍👧x\r\nabc");
        editor.lay_out(20);
        editor.up();
        editor.erase(Reach::Right);
        editor.erase(Reach::Right);
        assert_eq!((editor.lay_out(20).2, editor.text()), (2, "项x\nabc"));
    }

    #[test]
    fn history_gives_the_draft_back() {
        let mut editor = Editor::default();
        editor.lay_out(20);
        ["one", "two"].into_iter().for_each(|text| editor.remember(text));
        editor.insert("draft");
        (0..3).for_each(|_| editor.up());
        assert_eq!(editor.text(), "one");
        (0..2).for_each(|_| editor.down());
        assert_eq!(editor.text(), "draft");
    }
}
