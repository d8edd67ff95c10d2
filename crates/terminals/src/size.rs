//! A terminal's size.

use std::num::NonZeroU16;

const SMALLEST: i64 = 2;
const LARGEST: i64 = 1000;

/// Columns and rows, each within the limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size {
    pub(crate) cols: u16,
    pub(crate) rows: u16,
}

impl Size {
    pub(crate) const DEFAULT: Self = Self { cols: 80, rows: 24 };

    /// This size with the sides that a client asked for.
    pub(crate) fn with(self, cols: Option<i64>, rows: Option<i64>) -> Self {
        let side = |asked: Option<i64>, present| asked.map_or(present, |side| side.clamp(SMALLEST, LARGEST) as u16);
        Self { cols: side(cols, self.cols), rows: side(rows, self.rows) }
    }

    pub(crate) fn rows_and_cols(self) -> (NonZeroU16, NonZeroU16) {
        let side = |side| NonZeroU16::new(side).unwrap_or(NonZeroU16::MIN);
        (side(self.rows), side(self.cols))
    }
}
