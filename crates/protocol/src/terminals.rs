//! Terminals: the user's shell on a pty of the daemon.

use macro_rules_attribute::apply;

#[apply(request!)]
#[derive(Default)]
pub struct TermOpen {
    /// A path in a known directory; `~`, the default, is the home directory.
    pub cwd: Option<String>,
    /// 80 by default, and kept within 2–1000.
    pub cols: Option<i64>,
    /// 24 by default, and kept within 2–1000.
    pub rows: Option<i64>,
    /// Whether the terminal outlives its connection.
    pub persist: Option<bool>,
}

/// The connection now holds the terminal. Its output follows.
#[apply(wire!)]
pub struct TermOpened {
    pub term: String,
    pub cols: u16,
    pub rows: u16,
}

#[apply(request!)]
pub struct TermInput {
    pub term: String,
    /// Raw bytes in base64.
    pub data: String,
}

/// A size is kept within 2–1000. One that is left out stays as it is.
#[apply(request!)]
pub struct TermResize {
    pub term: String,
    pub cols: Option<i64>,
    pub rows: Option<i64>,
}

#[apply(request!)]
pub struct TermClose {
    pub term: String,
}

#[apply(request!)]
pub struct TermList {}

/// The terminals that the caller holds or may attach, oldest first.
#[apply(wire!)]
pub struct Terms {
    pub terms: Vec<TermRow>,
}

/// A terminal in a list.
#[apply(wire!)]
pub struct TermRow {
    pub term: String,
    /// The directory in which it started.
    pub cwd: String,
    pub cols: u16,
    pub rows: u16,
    pub persist: bool,
    /// Whether a connection holds it.
    pub attached: bool,
    /// Whether its shell ended while it was detached. Attaching shows its last screen, then `term_exit`.
    pub exited: bool,
    pub created_at: u64,
}

/// A size is kept within 2–1000. One that is left out stays as it is.
#[apply(request!)]
pub struct TermAttach {
    pub term: String,
    pub cols: Option<i64>,
    pub rows: Option<i64>,
}

#[apply(request!)]
pub struct TermDetach {
    pub term: String,
}

/// What a terminal's program wrote. It may end inside a character or an escape sequence.
#[apply(wire!)]
pub struct TermOutput {
    pub term: String,
    /// At most 64 KiB of raw bytes, in base64.
    pub data: String,
}

/// The terminal's shell has ended, and all its output has been sent.
#[apply(wire!)]
pub struct TermExit {
    pub term: String,
    /// Null when a signal ended it.
    pub code: Option<i32>,
}

/// Another connection attached the terminal, so this one no longer holds it.
#[apply(wire!)]
pub struct TermTaken {
    pub term: String,
}
