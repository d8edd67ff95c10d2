//! Which program a terminal runs, and in what environment.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use jucode_process::NESTING_VARIABLES;
use portable_pty::CommandBuilder;
use rustix::fs::{Access, access};

const USUAL_SHELLS: &[&str] = if cfg!(target_os = "macos") { &["/bin/zsh", "/bin/bash"] } else { &["/bin/bash"] };
const LAST_RESORT: &str = "/bin/sh";

/// A program other than the shell.
pub struct Launch {
    /// What to run.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// What it gets beyond the daemon's environment.
    pub env: Vec<(OsString, OsString)>,
}

impl Launch {
    pub(crate) fn into_command(self) -> CommandBuilder {
        let mut command = CommandBuilder::new(self.program);
        command.args(self.args);
        self.env.into_iter().for_each(|(name, value)| command.env(name, value));
        command
    }
}

/// The user's login shell. It blocks.
pub(crate) fn login() -> CommandBuilder {
    let shell = std::env::var_os("SHELL")
        .into_iter()
        .chain(USUAL_SHELLS.iter().map(OsString::from))
        .find(|shell| Path::new(shell).is_file() && access(shell, Access::EXEC_OK).is_ok())
        .unwrap_or_else(|| LAST_RESORT.into());
    let mut command = CommandBuilder::new(&shell);
    command.arg("-l");
    command.env("SHELL", shell);
    command
}

/// Gives any program the environment of a terminal.
pub(crate) fn prepare(command: &mut CommandBuilder) {
    NESTING_VARIABLES.iter().for_each(|name| command.env_remove(name));
    command.env("TERM", "xterm-256color");
    command.env("COLORTERM", "truecolor");
    if command.get_env("LANG").is_none_or(|language| language.is_empty()) {
        command.env("LANG", "en_US.UTF-8");
    }
}
