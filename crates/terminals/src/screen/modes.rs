//! What programs expect of `xterm-256color` and vt100 leaves to its user.

use std::collections::BTreeMap;

use super::{ENTER_ALTERNATE, apply, background, move_to};

/// Private modes that only need to be set again: reverse video, autowrap, a blinking cursor, reverse wrap, focus
/// reports, wheel as arrows, two mouse encodings, and reports of the colour scheme.
const REPLAYED_MODES: [u16; 9] = [5, 7, 12, 45, 1004, 1007, 1015, 1016, 2031];
/// Levels kept of the kitty keyboard protocol's stack.
const KEYBOARD_LEVELS: usize = 8;
/// What `_` to `~` stand for in the line-drawing character set.
const LINE_DRAWING: &str = " ◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
const TAB_WIDTH: u16 = 8;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Modes {
    private: BTreeMap<u16, char>,
    insert: bool,
    line_drawing: bool,
    modify_other_keys: u16,
    keyboard_flags: Vec<u16>,
    title: String,
}

/// Feeds the parser one whole escape sequence or run of text.
pub(super) fn process(parser: &mut vt100::Parser<Modes>, piece: &[u8]) {
    if piece == b"\x1bc" {
        *parser.callbacks_mut() = Modes::default();
    }
    if parser.callbacks().line_drawing && !piece.starts_with(b"\x1b") {
        let drawn =
            |plain: char| (plain as usize).checked_sub('_' as usize).and_then(|at| LINE_DRAWING.chars().nth(at));
        let text: String = String::from_utf8_lossy(piece).chars().map(|plain| drawn(plain).unwrap_or(plain)).collect();
        return parser.process(text.as_bytes());
    }
    let cursor = parser.screen().cursor_position();
    background::process(parser, piece);
    if piece == ENTER_ALTERNATE.as_bytes() {
        // vt100 moves the cursor home, and `less` counts on it staying.
        apply(parser.screen_mut(), &move_to(cursor));
    }
}

impl Modes {
    /// Sequences that set these modes in a terminal that was just reset.
    pub(super) fn formatted(&self) -> String {
        let private = self.private.iter().map(|(mode, action)| format!("\x1b[?{mode}{action}"));
        let keyboard = self.keyboard_flags.iter().map(|flags| format!("\x1b[>{flags}u"));
        let others = [
            self.insert.then(|| "\x1b[4h".to_owned()),
            self.line_drawing.then(|| "\x1b(0".to_owned()),
            (self.modify_other_keys > 0).then(|| format!("\x1b[>4;{}m", self.modify_other_keys)),
            (!self.title.is_empty()).then(|| format!("\x1b]2;{}\x07", self.title)),
        ];
        private.chain(keyboard).chain(others.into_iter().flatten()).collect()
    }

    fn set_private(&mut self, screen: &mut vt100::Screen, mode: u16, action: char) {
        match (mode, action) {
            (1047, 'h') => apply(screen, "\x1b[?47h"),
            (1047, _) if screen.alternate_screen() => apply(screen, "\x1b[2J\x1b[?47l"),
            (1048, 'h') => apply(screen, "\x1b7"),
            (1048, _) => apply(screen, "\x1b8"),
            _ if REPLAYED_MODES.contains(&mode) => drop(self.private.insert(mode, action)),
            _ => {}
        }
    }
}

impl vt100::Callbacks for Modes {
    fn set_window_title(&mut self, _: &mut vt100::Screen, title: &[u8]) {
        self.title = String::from_utf8_lossy(title).replace(char::is_control, "");
    }

    fn unhandled_escape(&mut self, screen: &mut vt100::Screen, prefix: Option<u8>, _: Option<u8>, action: u8) {
        match (prefix, action) {
            (None, b'D') => apply(screen, "\n"),
            (None, b'E') => apply(screen, "\r\n"),
            (Some(b'('), set) => self.line_drawing = set == b'0',
            _ => {}
        }
    }

    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        action: char,
    ) {
        let param = |at: usize| params.get(at).and_then(|param| param.first().copied()).unwrap_or(0);
        match (prefix, action) {
            (Some(b'?'), 'h' | 'l') => (0..params.len()).for_each(|at| self.set_private(screen, param(at), action)),
            (None, 'h' | 'l') if param(0) == 4 => self.insert = action == 'h',
            (None, 's') => apply(screen, "\x1b7"),
            (None, 'u') => apply(screen, "\x1b8"),
            (None, 'Z') => {
                let stop = screen.cursor_position().1.div_ceil(TAB_WIDTH).saturating_sub(param(0).max(1));
                apply(screen, &format!("\x1b[{}G", stop * TAB_WIDTH + 1));
            }
            (Some(b'>'), 'm') if param(0) == 4 => self.modify_other_keys = param(1),
            (Some(b'>'), 'u') if self.keyboard_flags.len() < KEYBOARD_LEVELS => self.keyboard_flags.push(param(0)),
            (Some(b'<'), 'u') => {
                self.keyboard_flags.truncate(self.keyboard_flags.len().saturating_sub(param(0).max(1).into()));
            }
            _ => {}
        }
    }
}
