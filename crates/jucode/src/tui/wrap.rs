//! Makes text harmless and fits it to a width. All that the chat shows passes through here.

use std::ops::Range;

use ratatui_core::{
    style::Style,
    text::{Line, Span},
};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::theme::PLAIN;
use crate::display::text;

/// A row of the screen.
pub(super) type Row = Line<'static>;
/// Styled text that is not fit for the screen yet.
pub(super) type Piece<'a> = (Style, &'a str);

/// Text as the screen shows it.
pub(super) fn shown(text: &str) -> String {
    text::literal(text).replace('\t', "    ")
}

/// The columns that a text takes once it is [`shown`].
pub(super) fn width(text: &str) -> usize {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) { text.len() } else { shown(text).width() }
}

/// Splits a text into rows: at line feeds, after spaces, beside wide characters, and else where it must.
///
/// A row may end in one space that is past its width. No row holds a line feed.
pub(super) fn rows(text: &str, columns: usize) -> Vec<Range<usize>> {
    let (mut rows, mut start) = (Vec::new(), 0);
    for line in text.split('\n') {
        let (offset, mut used) = (start, 0);
        // The latest place at which the row may end, and its width up to there.
        let mut gap = None;
        for (at, grapheme) in line.grapheme_indices(true) {
            let (at, wide) = (offset + at, width(grapheme));
            if wide > 1 && used > 0 && !is_closing(grapheme) {
                gap = Some((at, used));
            }
            while used + wide > columns + usize::from(grapheme == " ") && used > 0 {
                let (end, width) = gap.take().unwrap_or((at, used));
                rows.push(start..end);
                (start, used) = (end, used - width);
            }
            used += wide;
            if grapheme == " " {
                gap = Some((at + 1, used));
            }
        }
        rows.push(start..offset + line.len());
        start = offset + line.len() + 1;
    }
    rows
}

/// Wide punctuation that must not begin a row.
fn is_closing(grapheme: &str) -> bool {
    "，。、；：！？）」』】》".contains(grapheme)
}

/// Wraps styled text. `first` goes before its first row, and `rest`, which is as wide, before the others.
pub(super) fn wrap(pieces: &[Piece], columns: usize, first: Piece, rest: Piece) -> Vec<Row> {
    let whole: String = pieces.iter().map(|(_, text)| *text).collect();
    let (mut pieces, mut piece_start) = (pieces.iter().peekable(), 0);
    let ranges = rows(&whole, columns.saturating_sub(width(first.1)).max(1)).into_iter().enumerate();
    let row = |(number, range): (usize, Range<usize>)| {
        let mut spans = vec![span(if number == 0 { first } else { rest })];
        while let Some((style, text)) = pieces.peek() {
            let piece_end = piece_start + text.len();
            let part = piece_start.max(range.start)..piece_end.min(range.end);
            if !part.is_empty() {
                spans.push(span((*style, &whole[part])));
            }
            if piece_end > range.end {
                break;
            }
            piece_start = piece_end;
            pieces.next();
        }
        Row::from(spans)
    };
    ranges.map(row).collect()
}

/// Wraps text of one style, under a mark.
pub(super) fn marked(mark: Piece, style: Style, text: &str, columns: usize) -> Vec<Row> {
    wrap(&[(style, text)], columns, mark, (PLAIN, &" ".repeat(width(mark.1))))
}

/// One row, cut where it is too long.
pub(super) fn fitted(pieces: &[Piece], columns: usize) -> Row {
    let mut room = columns;
    let fit = |&(style, text): &Piece| {
        let text = (room > 0).then(|| text::fit(&shown(text).replace('\n', " ↵ "), room))?;
        room = room.saturating_sub(text.width());
        Some(Span::styled(text, style))
    };
    pieces.iter().map_while(fit).collect()
}

fn span((style, text): Piece) -> Span<'static> {
    Span::styled(shown(text), style)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wrapped(text: &str, columns: usize) -> Vec<String> {
        marked((PLAIN, ""), PLAIN, text, columns).iter().map(Row::to_string).collect()
    }

    #[test]
    fn rows_end_at_spaces_and_between_wide_characters() {
        assert_eq!(wrapped("one two three\n\nabcdefghij", 7), ["one two ", "three", "", "abcdefg", "hij"]);
        assert_eq!(wrapped("a项目计划。", 5), ["a项目", "计", "划。"]);
        assert_eq!(wrapped("项\x1b[2J", 1), ["项", "␛", "[", "2", "J"]);
    }

    #[test]
    fn no_text_is_lost_at_any_width() {
        let text = "a  b\t👩‍👩‍👧 é\u{301}项目，long-word-here \u{202e}x ";
        for columns in 1..30 {
            assert_eq!(wrapped(text, columns).concat(), shown(text));
        }
    }
}
