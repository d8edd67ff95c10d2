//! Diffs for the cards of edits.

use std::time::Duration;

use similar::TextDiff;

/// Compares two texts by line, and coarsely once the time is up. The algorithms are large, so they are compiled here alone.
pub fn diff_lines<'a>(old: &'a str, new: &'a str, time: Duration) -> TextDiff<'a, 'a, str> {
    TextDiff::configure().timeout(time).diff_lines(old, new)
}
