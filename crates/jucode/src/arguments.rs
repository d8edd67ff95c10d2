//! What the commands share in reading their arguments.

use std::ffi::OsStr;

use clap::{
    Arg, Command,
    builder::{PossibleValue, TypedValueParser},
    error::{ContextKind, ContextValue, ErrorKind},
};
use jucode_protocol::ApprovalMode;

/// Reads an approval mode as the protocol does, and gives help and completions the names.
#[derive(Clone)]
pub(crate) struct Mode;

impl TypedValueParser for Mode {
    type Value = ApprovalMode;

    fn parse_ref(&self, command: &Command, argument: Option<&Arg>, typed: &OsStr) -> Result<ApprovalMode, clap::Error> {
        let parse = |name: &str| name.parse::<ApprovalMode>();
        parse.parse_ref(command, argument, typed)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(["manual", "plan", "auto-edit", "auto", "full-access"].into_iter().map(PossibleValue::new)))
    }
}

/// Adds what to type, where a word that is no command shows what was meant.
pub(crate) fn with_tip(mut error: clap::Error) -> clap::Error {
    let typed = error.get(ContextKind::InvalidSubcommand).filter(|_| error.kind() == ErrorKind::InvalidSubcommand);
    let tip = match typed.map(ToString::to_string).as_deref() {
        Some("status" | "logs" | "log") => "`jucode daemon status` says whether the daemon runs, and where it logs",
        Some("start") => "`jucode daemon` runs the daemon here, and `jucode daemon install` in the background",
        Some("stop") => "Ctrl-C stops `jucode daemon`, and `jucode daemon uninstall` the login service",
        Some("restart") => "`jucode daemon install` restarts the login service if anything has changed",
        Some(words) if words.contains(' ') => "for a task, use `jucode run TASK` or `jucode session send last TASK`",
        _ => return error,
    };
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    error
}
