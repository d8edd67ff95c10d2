//! How the crates above advise a session.

use std::path::PathBuf;

use jucode_engine::BoxFuture;

use crate::News;

/// Asked whenever a session opens, and told what it does; recovery included.
pub trait SessionPolicy: Send + Sync {
    /// The other directories in which a session that starts in `cwd` may work.
    fn extra_dirs(&self, cwd: PathBuf) -> BoxFuture<Vec<PathBuf>>;

    /// Called by the session's actor, in order, so it must not block.
    fn hear(&self, news: News);
}
