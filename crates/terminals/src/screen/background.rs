//! Gives the rows that scrolling uncovers the present background colour, as xterm does and vt100 doesn't.
//!
//! An editor with a colour scheme counts on it.

use vt100::{Callbacks, Parser};

use super::{apply, move_to};

const ERASE_ROW: &str = "\x1b[2K";
/// The cursor stops at the margins.
const TO_TOP: &str = "\x1b[9999A";
const TO_BOTTOM: &str = "\x1b[9999B";
const UP: &str = "\x1b[A";
const DOWN: &str = "\x1b[B";

/// Feeds the parser one whole escape sequence or run of text.
pub(super) fn process(parser: &mut Parser<impl Callbacks>, piece: &[u8]) {
    if parser.screen().bgcolor() == vt100::Color::Default {
        return parser.process(piece);
    }
    match piece {
        b"\x1bM" | b"\x1bD" | b"\x1bE" => step(parser, piece),
        [0x1b, b'[', count @ .., action @ (b'L' | b'M' | b'S' | b'T')] if count.iter().all(u8::is_ascii_digit) => {
            parser.process(piece);
            let count = String::from_utf8_lossy(count).parse().unwrap_or(1).clamp(1, parser.screen().size().0.get());
            let (first, next) = match action {
                b'L' => ("", DOWN),
                b'T' => (TO_TOP, DOWN),
                _ => (TO_BOTTOM, UP),
            };
            let erase = [ERASE_ROW, next].concat().repeat(count.into());
            let back = move_to(parser.screen().cursor_position());
            apply(parser.screen_mut(), &[first, &erase, &back].concat());
        }
        [0x1b, ..] => parser.process(piece),
        text => text.split_inclusive(|byte| *byte == b'\n').for_each(|line| match line.strip_suffix(b"\n") {
            Some(text) => {
                parser.process(text);
                step(parser, b"\n");
            }
            None => parser.process(line),
        }),
    }
}

/// Moves the cursor by a row. If it stays where it is, the screen has scrolled under it.
fn step(parser: &mut Parser<impl Callbacks>, movement: &[u8]) {
    let row = parser.screen().cursor_position().0;
    parser.process(movement);
    if parser.screen().cursor_position().0 == row {
        parser.process(ERASE_ROW.as_bytes());
    }
}
