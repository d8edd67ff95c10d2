//! Reads what Claude Code keeps under `~/.claude/projects`. Everything here blocks, and nothing writes.

mod branch;
mod entry;
mod listing;
mod subagents;
mod transcript;

use std::{
    fs,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_engine::child::variable;
use jucode_protocol::{ProgramOptions, SessionId};

pub(crate) use self::{
    branch::can_resume,
    listing::list,
    subagents::{saved_runs, subagent_transcript},
    transcript::records,
};

/// A longer folder name is cut, and ends in a hash of the whole path.
const FOLDER_NAME_UNITS: usize = 200;

/// The folder that has a folder for each working directory.
pub(crate) struct Projects(PathBuf);

impl Projects {
    /// As a process that runs in `cwd` with these options finds it.
    pub(crate) fn of(home: &Home, cwd: &Path, program: &ProgramOptions) -> Self {
        let own_home = program.env.as_ref().and_then(|env| env.get("HOME"));
        let usual = || own_home.map_or(home.user(), Path::new).join(".claude");
        Self(variable(program, "CLAUDE_CONFIG_DIR").map_or_else(usual, |moved| cwd.join(moved)).join("projects"))
    }

    /// Where the conversations that begin in `cwd` go.
    pub(crate) fn folder(&self, cwd: &Path) -> PathBuf {
        self.0.join(folder_name(&resolved(cwd).to_string_lossy()))
    }

    /// The folder that has this conversation, which may have begun in another directory.
    pub(crate) fn holding(&self, conversation: &SessionId, cwd: &Path) -> Option<PathBuf> {
        [self.folder(cwd)].into_iter().chain(children(&self.0)).find(|folder| file(folder, conversation).is_file())
    }
}

pub(crate) fn file(folder: &Path, conversation: &SessionId) -> PathBuf {
    folder.join(format!("{conversation}.jsonl"))
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The files of a folder whose names end so, newest first, each with the time at which it was last written.
fn newest_files(folder: &Path, ending: &str) -> Vec<(u64, PathBuf)> {
    let named = children(folder).filter(|path| path.to_string_lossy().ends_with(ending));
    let mut files: Vec<_> = named.filter_map(|path| Some((written_at(&path)?, path))).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

/// `None` for anything but a file: opening a pipe would never return.
fn written_at(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().filter(fs::Metadata::is_file)?.modified().ok().map(jucode_store::unix_ms)
}

fn folder_name(path: &str) -> String {
    let plain = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let name: String = path.encode_utf16().map(plain).collect();
    if name.len() <= FOLDER_NAME_UNITS {
        return name;
    }
    let hash = path.encode_utf16().fold(0_i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
    let quotients = std::iter::successors(Some(hash.unsigned_abs()), |rest| Some(rest / 36).filter(|&rest| rest > 0));
    let digits: Vec<char> = quotients.filter_map(|rest| char::from_digit(rest % 36, 36)).collect();
    format!("{}-{}", &name[..FOLDER_NAME_UNITS], digits.iter().rev().collect::<String>())
}
