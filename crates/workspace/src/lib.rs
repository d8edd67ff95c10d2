//! Projects, files, git, worktrees and uploads. This crate never knows about sessions or engines: it is told which
//! directories they work in.

mod checked;
mod files;
mod git;
mod listing;
mod project_file;
mod projects;
#[cfg(test)]
mod tests;
mod upload_folder;
mod uploads;
mod worktrees;

use std::{path::PathBuf, sync::Arc};

use jucode_config::Home;
use jucode_outbox::Clients;
use jucode_store::blocking;

pub use checked::CheckedPath;
pub use projects::saved_extra_dirs;
pub use uploads::UploadReply;

/// The user's projects and what clients may see of them. Clones share everything.
#[derive(Clone)]
pub struct Workspace(Arc<Shared>);

struct Shared {
    home: Home,
    other_dirs: Box<dyn Fn() -> Vec<PathBuf> + Send + Sync>,
    projects: project_file::ProjectFile,
    uploads: uploads::Uploads,
    git: git::Git,
    /// Held while a worktree is added or removed, since git trips over another one that is half made.
    worktrees: tokio::sync::Mutex<()>,
}

impl Workspace {
    /// Reads the projects and starts to sweep old uploads in the background.
    ///
    /// `other_dirs` gives the known directories that are not projects. It is called off the runtime's threads.
    pub async fn open(
        home: Home,
        clients: Clients,
        other_dirs: impl Fn() -> Vec<PathBuf> + Send + Sync + 'static,
    ) -> Self {
        let path = home.daemon().join("workspaces.json");
        let workspace = Self(Arc::new(Shared {
            projects: blocking(|| project_file::ProjectFile::open(path, clients)).await,
            uploads: uploads::Uploads::new(home.uploads()),
            git: git::Git::new(home.user()),
            worktrees: tokio::sync::Mutex::default(),
            other_dirs: Box::new(other_dirs),
            home,
        }));
        let shared = workspace.0.clone();
        tokio::task::spawn_blocking(move || shared.uploads.sweep());
        workspace
    }

    /// What is wrong with the saved projects, for `hello`.
    pub fn warnings(&self) -> Vec<String> {
        self.0.projects.damage().into_iter().collect()
    }

    /// Does disk work off the runtime's threads. It runs to its end even if the caller goes away.
    async fn on_disk<T: Send + 'static>(&self, work: impl FnOnce(&Shared) -> T + Send + 'static) -> T {
        let shared = self.0.clone();
        blocking(move || work(&shared)).await
    }
}
