//! Columns that line up, in any script.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{
    screen::{DIM, Screen},
    text,
};

const GAP: usize = 2;
/// The last column keeps this width even if the line then wraps.
const LAST_COLUMN: usize = 16;

/// One line of text in a column.
pub(crate) struct Cell(Style, String);

impl Cell {
    pub(crate) fn new(style: Style, text: &str) -> Self {
        Self(style, text::one_line(text))
    }
}

/// Prints a table. At a terminal its last column is cut to fit.
pub(crate) fn print<const N: usize>(screen: &mut Screen, headings: [&str; N], mut rows: Vec<[Cell; N]>) {
    rows.insert(0, headings.map(|heading| Cell::new(DIM, heading)));
    let widths: Vec<usize> =
        (0..N - 1).map(|column| rows.iter().map(|row| row[column].1.width() + GAP).max().unwrap_or(0)).collect();
    let rest = screen.columns().saturating_sub(widths.iter().sum()).max(LAST_COLUMN);
    for mut row in rows {
        for (column, Cell(_, text)) in row.iter_mut().enumerate() {
            match widths.get(column) {
                Some(width) => text.push_str(&" ".repeat(width - text.width())),
                None => *text = text::fit(text, rest),
            }
        }
        screen.show(&row.each_ref().map(|Cell(style, text)| (*style, text.as_str())));
    }
}
