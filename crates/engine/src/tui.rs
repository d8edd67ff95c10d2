//! Handing a conversation to its engine's own terminal interface.

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use jucode_config::Home;
use jucode_protocol::{SessionId, SessionOptions};

/// A conversation whose engine has stopped.
#[derive(Clone)]
pub struct Handover {
    /// The user's folders.
    pub home: Home,
    /// The engine's id for it.
    pub engine_session: SessionId,
    /// Where it works.
    pub cwd: PathBuf,
    /// The other directories of its project.
    pub extra_dirs: Vec<PathBuf>,
    /// Those in force.
    pub options: SessionOptions,
    /// Its own key, if the conversation runs on the gateway.
    pub pass: Option<Arc<crate::Pass>>,
}

/// The command line of a terminal interface. It runs in the conversation's directory.
#[derive(Clone)]
pub struct TuiCommand {
    /// What to run.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// What it gets beyond the daemon's environment.
    pub env: Vec<(OsString, OsString)>,
    /// The engine's id for the conversation from now on. Without one, see [`crate::Archive::begun_in_tui`].
    pub conversation: Option<SessionId>,
}
