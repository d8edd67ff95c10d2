//! Marks the sessions that a crash would leave with something to do, so that a start reads only their journals.

use std::{fs, path::PathBuf};

use jucode_config::Home;
use jucode_protocol::SessionId;
use jucode_store::{Error, Result, blocking, create_private_dir, private_file, sync_dir};

fn folder(home: &Home) -> PathBuf {
    home.daemon().join("unfinished")
}

pub(crate) async fn mark(home: &Home, session: &SessionId) -> Result<()> {
    let folder = folder(home);
    let mark = folder.join(session.as_str());
    blocking(move || {
        create_private_dir(&folder)?;
        private_file().append(true).open(&mark).map_err(Error::io("create", &mark))?;
        sync_dir(&folder)
    })
    .await
}

pub(crate) async fn clear(home: &Home, session: &SessionId) {
    // A mark that stays only costs the next start one look.
    let _ = tokio::fs::remove_file(folder(home).join(session.as_str())).await;
}

pub(crate) fn list(home: &Home) -> Vec<SessionId> {
    let marks = fs::read_dir(folder(home)).into_iter().flatten().flatten();
    marks.filter_map(|mark| mark.file_name().to_str()?.parse().ok()).collect()
}
