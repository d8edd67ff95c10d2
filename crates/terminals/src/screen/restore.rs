//! Writes a screen out as the escape sequences that draw it.
//!
//! vt100 tells neither its margins, its saved cursor nor the screen behind the alternate one, so they are found by
//! trying sequences on a copy.

use vt100::Screen;
use vt100::capture::{BasicFormattedCaptureRange, BasicFormattedCaptureState};

use super::{ENTER_ALTERNATE, apply, move_to};
use crate::size::Size;

const RESET: &str = "\x1bc";
const PLAIN: &str = "\x1b[m";
const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
const LEAVE_ALTERNATE: &str = "\x1b[?1049l";
const WITHIN_MARGINS: &str = "\x1b[?6h";

/// The scrollback, the primary screen, the alternate one if it is in use, the cursor and the input modes.
pub(super) fn draw(screen: &Screen) -> String {
    let mut primary = screen.clone();
    let mut alternate = String::new();
    if screen.alternate_screen() {
        apply(&mut primary, LEAVE_ALTERNATE);
        alternate = ENTER_ALTERNATE.to_owned() + &screen.contents_formatted();
    }
    let contents = primary.contents_formatted();
    [RESET, &scrollback(primary), &contents, &alternate, &cursor(screen), &screen.input_mode_formatted()].concat()
}

/// Writes the rows above the screen, and scrolls them out of sight.
fn scrollback(mut primary: Screen) -> String {
    if primary.scrollback_len() == 0 {
        return String::new();
    }
    let rows = usize::from(primary.size().0.get());
    apply(&mut primary, "\x1b[m\x1b[2J");
    let text = all_rows(&primary);
    typed_out(without_blank_rows(&text, rows)) + PLAIN + &"\r\n".repeat(rows)
}

/// The saved cursor, the margins, and the cursor with its attributes.
fn cursor(screen: &Screen) -> String {
    let mut copy = screen.clone();
    let mut span_after = |sequences| {
        apply(&mut copy, sequences);
        ["\x1b[H", "\x1b[9999H"].map(|corner| {
            apply(&mut copy, corner);
            copy.cursor_position().0
        })
    };
    let (reachable, [top, bottom]) = (span_after(""), span_after(WITHIN_MARGINS));
    apply(&mut copy, RESTORE_CURSOR);
    let saved = move_to(copy.cursor_position()) + &copy.attributes_formatted() + SAVE_CURSOR;

    let margins = format!("\x1b[{};{}r", top + 1, bottom + 1);
    let position = if reachable == [0, screen.size().0.get() - 1] {
        screen.cursor_state_formatted()
    } else {
        let (row, col) = screen.cursor_position();
        WITHIN_MARGINS.to_owned() + &move_to((row.saturating_sub(top), col))
    };
    [&saved, &margins, PLAIN, &position, &screen.attributes_formatted()].concat()
}

/// Changes a screen's size. Its lines wrap anew, as in a client's terminal, where vt100 would cut them off.
pub(super) fn resize(screen: &mut Screen, size: Size) {
    let ((old_rows, old_cols), (rows, cols)) = (screen.size(), size.rows_and_cols());
    if cols == old_cols {
        return screen.set_size(rows, cols);
    }
    let (in_alternate, attributes) = (screen.alternate_screen(), screen.attributes_formatted());
    apply(screen, "\x1b[?47l");
    let (row, col) = screen.cursor_position();
    let rows_below = usize::from(old_rows.get() - 1 - row);
    let text = all_rows(screen);
    let used = without_blank_rows(&text, rows_below);
    let used_below = (rows_below - (text.len() - used.len())) as u16;

    screen.set_size(rows, cols);
    apply(screen, &("\x1b[m\x1b[H\x1b[2J\x1b[3J".to_owned() + &typed_out(used) + PLAIN));
    let row = screen.cursor_position().0.saturating_sub(used_below);
    apply(screen, &move_to((row, col % cols)));
    if in_alternate {
        apply(screen, "\x1b7\x1b[?47h");
    }
    apply(screen, &attributes);
}

/// The scrollback and the screen as styled lines; a line that wrapped is one line.
fn all_rows(screen: &Screen) -> String {
    let (mut text, mut state) = (String::new(), BasicFormattedCaptureState::new());
    // Writing to a string cannot fail.
    let _ = screen.write_contents_formatted_basic(&mut text, BasicFormattedCaptureRange::Full(&mut state));
    text
}

fn without_blank_rows(text: &str, at_most: usize) -> &str {
    &text[..text.trim_end_matches('\n').len().max(text.len().saturating_sub(at_most))]
}

/// Lines as a terminal must receive them.
fn typed_out(text: &str) -> String {
    let mut typed = String::with_capacity(text.len());
    let mut styled = false;
    for (index, line) in text.split('\n').enumerate() {
        if index > 0 {
            // Scrolling fills the new row with the present background, which has to be erased.
            typed.push_str(if styled { "\r\n\x1b7\x1b[m\x1b[K\x1b8" } else { "\r\n" });
        }
        typed.push_str(line);
        styled = line.rfind('\x1b').map_or(styled, |last| !line[last..].starts_with(PLAIN));
    }
    typed
}
