//! A project, and whether the user trusts what it brings.
//!
//! The answers lie in the daemon's folder, which is among the secrets: no tool and no sandboxed command reaches it.

use std::path::{Path, PathBuf};

use jucode_config::Home;
use jucode_store::{Durability, Log, Result, create_private_dir, now_ms};
use serde::{Deserialize, Serialize};

/// Where a session works.
#[derive(Debug, Clone)]
pub struct Project {
    /// With its symlinks resolved.
    pub cwd: PathBuf,
    /// The top of its git repository, if it is in one.
    pub repository: Option<PathBuf>,
}

/// What the user has said of a project.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Nothing yet.
    Undecided,
    /// Its skills and commands are loaded.
    Trusted,
    /// They are not, and nobody is asked again.
    Refused,
}

/// A line of `trust.jsonl`.
#[derive(Serialize, Deserialize)]
struct Answer {
    path: PathBuf,
    trusted: bool,
    #[serde(default)]
    at: u64,
}

impl Project {
    /// The project of a working directory.
    pub fn at(cwd: &Path) -> Self {
        let repository = jucode_sandbox::repository_of(cwd);
        Self { cwd: cwd.to_owned(), repository: repository.map(Path::to_owned) }
    }

    /// From the working directory up to the top of the repository. An answer never reaches into another repository.
    pub(crate) fn folders(&self) -> impl Iterator<Item = &Path> {
        let top = self.repository.as_ref().unwrap_or(&self.cwd);
        self.cwd.ancestors().take_while(move |folder| folder.starts_with(top))
    }

    /// The latest answer for any of its folders.
    pub fn trust(&self, home: &Home) -> Trust {
        let mut trust = Trust::Undecided;
        let read = log(home).read(|line: Result<Answer>| match line {
            Ok(answer) if self.folders().any(|folder| folder == answer.path) => {
                trust = if answer.trusted { Trust::Trusted } else { Trust::Refused };
            }
            // The damaged line may have taken the yes back.
            Err(_) if trust == Trust::Trusted => trust = Trust::Undecided,
            _ => {}
        });
        read.map_or(Trust::Undecided, |()| trust)
    }

    /// Remembers an answer for the working directory.
    pub fn decide(&self, home: &Home, trusted: bool) -> Result<()> {
        create_private_dir(&home.daemon())?;
        log(home).append(&Answer { path: self.cwd.clone(), trusted, at: now_ms() }, Durability::Synced)
    }
}

fn log(home: &Home) -> Log {
    Log::new(home.daemon().join("trust.jsonl"))
}
