//! The command that takes a session into our own terminal interface.

use std::{env, path::PathBuf};

use jucode_engine::{Handover, TuiCommand};
use jucode_protocol::{Error, Result};

/// It finds the mode and the model in the journal.
pub(crate) fn command(handover: &Handover) -> Result<TuiCommand> {
    let program = match env::var_os("JUCODE_BIN").filter(|named| !named.is_empty()) {
        Some(named) => named.into(),
        None => own_binary()?,
    };
    let session = handover.engine_session.clone();
    let args = vec!["--resume".to_owned(), session.to_string()];
    Ok(TuiCommand { program, args, env: Vec::new(), conversation: Some(session) })
}

fn own_binary() -> Result<PathBuf> {
    let lost = |error| Error::unavailable(format!("can't find the jucode binary ({error}): name it in JUCODE_BIN"));
    let path = env::current_exe().map_err(lost)?;
    // Linux says this of a file that an upgrade has replaced.
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or_else(|| path.clone(), PathBuf::from))
}
