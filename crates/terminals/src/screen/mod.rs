//! What a persistent terminal shows, kept so that the next client can be shown the same.

mod background;
mod modes;
mod pieces;
mod restore;
#[cfg(test)]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind};

use self::modes::Modes;
use crate::size::Size;

/// Rows kept above the screen.
const SCROLLBACK_ROWS: usize = 1000;
const ENTER_ALTERNATE: &str = "\x1b[?1049h";

pub(crate) struct Screen {
    parser: vt100::Parser<Modes>,
    size: Size,
    /// The start of an escape sequence or a character whose end the program has yet to write.
    unfinished: Vec<u8>,
}

impl Screen {
    pub(crate) fn new(size: Size) -> Self {
        let (rows, cols) = size.rows_and_cols();
        let parser = vt100::Parser::new_with_callbacks(rows, cols, SCROLLBACK_ROWS, Modes::default());
        Self { parser, size, unfinished: Vec::new() }
    }

    pub(crate) fn feed(&mut self, output: &[u8]) {
        let bytes = [&self.unfinished, output].concat();
        self.guarded(|screen| {
            let mut rest = bytes.as_slice();
            while let Some((piece, after)) = pieces::split_first(rest) {
                modes::process(&mut screen.parser, piece);
                rest = after;
            }
            screen.unfinished = pieces::bounded(rest).to_vec();
        });
    }

    pub(crate) fn resize(&mut self, size: Size) {
        if std::mem::replace(&mut self.size, size) != size {
            self.guarded(|screen| restore::resize(screen.parser.screen_mut(), size));
        }
    }

    /// Bytes that bring a terminal of the same size from any state to this one, ready for the output that follows.
    pub(crate) fn restore(&mut self) -> Vec<u8> {
        self.guarded(|screen| {
            let drawn = restore::draw(screen.parser.screen()) + &screen.parser.callbacks().formatted();
            [drawn.as_bytes(), &screen.unfinished].concat()
        })
    }

    /// Output can be any bytes at all. A fault in the emulator costs the picture, never the user's shell.
    fn guarded<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|_| {
            *self = Self::new(self.size);
            T::default()
        })
    }
}

/// Applies escape sequences of our own to a screen.
fn apply(screen: &mut vt100::Screen, sequences: &str) {
    let mut parser = vt100::Parser::new(std::num::NonZeroU16::MIN, std::num::NonZeroU16::MIN, 0);
    std::mem::swap(parser.screen_mut(), screen);
    parser.process(sequences.as_bytes());
    std::mem::swap(parser.screen_mut(), screen);
}

fn move_to((row, col): (u16, u16)) -> String {
    format!("\x1b[{};{}H", row + 1, col + 1)
}
