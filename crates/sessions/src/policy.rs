//! How the crates above advise a session.

use std::path::PathBuf;

use jucode_engine::BoxFuture;

/// Asked whenever a session opens, recovery included.
pub trait SessionPolicy: Send + Sync {
    /// The other directories in which a session that starts in `cwd` may work.
    fn extra_dirs(&self, cwd: PathBuf) -> BoxFuture<Vec<PathBuf>>;
}
