//! Finds an engine's program, also under a login service, whose PATH is short.

use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_protocol::{EngineInfo, Error, ProgramOptions, Result};

const USUAL_DIRECTORIES: &[&str] = &[
    "~/.local/bin",
    "~/.claude/local",
    "~/.npm-global/bin",
    "~/.volta/bin",
    "~/.bun/bin",
    "~/.cargo/bin",
    "~/.opencode/bin",
    "~/.local/share/pnpm",
    "~/Library/pnpm",
    "/opt/homebrew/bin",
    "/usr/local/bin",
];

/// A program to look for.
#[derive(Debug, Clone, PartialEq)]
pub struct Executable {
    /// A name or a path.
    pub name: String,
    /// The variable that may name another. The session's `bin` wins over both.
    pub variable: Option<&'static str>,
    /// What to do if it is missing, as a sentence.
    pub install: &'static str,
}

/// A variable as an engine's process sees it: the session's own, or else the daemon's. Empty counts as unset.
pub fn variable(program: &ProgramOptions, name: &str) -> Option<OsString> {
    let own = program.env.as_ref().and_then(|env| env.get(name)).map(OsString::from);
    own.or_else(|| env::var_os(name)).filter(|value| !value.is_empty())
}

impl Executable {
    /// Says where the program is, or how to get it.
    pub fn describe(&self, home: &Home) -> EngineInfo {
        let found = self.find(home, home.user(), &ProgramOptions::default());
        let ready = found.is_ok();
        let detail = found.map_or_else(|error| error.message, |path| path.display().to_string());
        EngineInfo { ready, detail, ..EngineInfo::default() }
    }

    pub(super) fn find(&self, home: &Home, cwd: &Path, program: &ProgramOptions) -> Result<PathBuf> {
        let from_variable = || variable(program, self.variable?)?.into_string().ok();
        let name =
            program.bin.clone().filter(|bin| !bin.is_empty()).or_else(from_variable).unwrap_or(self.name.clone());
        let (found, place) = if name.contains('/') {
            (Some(cwd.join(home.expand(&name))).filter(|path| is_program(path)), "is not a program that can be run")
        } else {
            let directories = search_path(program).into_iter().chain(usual_directories(home));
            let found = directories.map(|directory| directory.join(&name)).find(|path| is_program(path));
            (found, "is not on the daemon's PATH, nor where it is usually installed")
        };
        found.ok_or_else(|| Error::unavailable(format!("`{name}` {place}. {}", self.install)))
    }
}

/// The PATH for a program that was found here. A script's interpreter is often installed beside it.
pub(super) fn path_for(found: &Path, program: &ProgramOptions) -> Option<OsString> {
    let mut directories = search_path(program);
    let beside = found.parent().map(Path::to_owned).filter(|beside| !directories.contains(beside));
    directories.extend(beside);
    env::join_paths(directories).ok()
}

/// Relative entries are left out: they would find a program that the project brings.
fn search_path(program: &ProgramOptions) -> Vec<PathBuf> {
    let path = variable(program, "PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    env::split_paths(&path).filter(|directory| directory.is_absolute()).collect()
}

fn usual_directories(home: &Home) -> impl Iterator<Item = PathBuf> {
    let versions = fs::read_dir(home.expand("~/.nvm/versions/node")).into_iter().flatten().flatten();
    let mut of_node: Vec<_> = versions.map(|version| version.path().join("bin")).collect();
    of_node.sort_by(|a, b| b.cmp(a));
    USUAL_DIRECTORIES.iter().map(|directory| home.expand(directory)).chain(of_node)
}

fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}
