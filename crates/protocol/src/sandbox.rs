//! What a session's commands and file tools may do.

use macro_rules_attribute::apply;

/// Where shell commands run.
#[apply(wire!)]
#[derive(Copy, Eq, Default)]
#[serde(rename_all = "kebab-case")]
pub enum SandboxMode {
    /// Nothing is writable.
    ReadOnly,
    /// The workspace, the `rw` directories, temporary folders and package caches are writable.
    #[default]
    WorkspaceWrite,
    /// No sandbox.
    FullAccess,
}

impl SandboxMode {
    pub const ALL: [Self; 3] = [Self::ReadOnly, Self::WorkspaceWrite, Self::FullAccess];

    /// Its name on the wire.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ReadOnly => "read-only",
            Self::WorkspaceWrite => "workspace-write",
            Self::FullAccess => "full-access",
        }
    }
}

/// A directory outside the working directory.
#[apply(wire!)]
#[derive(Eq)]
pub struct Directory {
    /// An absolute path.
    pub path: String,
    pub mode: DirectoryMode,
}

/// Whether a directory may be read, or read and written.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum DirectoryMode {
    Ro,
    Rw,
}

/// What happens to the commands that start with some words. `forbid` wins, and otherwise the longest prefix.
#[apply(wire!)]
#[derive(Eq)]
pub struct CommandRule {
    /// Whole words, such as `git push`.
    pub prefix: String,
    pub action: RuleAction,
}

/// What a command rule says.
#[apply(wire!)]
#[derive(Copy, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum RuleAction {
    /// It may leave the sandbox without asking.
    Allow,
    /// A person is always asked.
    Ask,
    /// It never runs.
    Forbid,
}

/// The limits of a session, under the names that they have in `agent.json`.
#[apply(wire!)]
#[derive(Eq)]
#[serde(default)]
pub struct Confinement {
    pub sandbox: SandboxMode,
    /// Whether sandboxed commands may connect out.
    pub network: bool,
    pub directories: Vec<Directory>,
    pub command_rules: Vec<CommandRule>,
}

impl Default for Confinement {
    fn default() -> Self {
        let rules = [("git add", RuleAction::Allow), ("git commit", RuleAction::Allow), ("git push", RuleAction::Ask)];
        Self {
            sandbox: SandboxMode::default(),
            network: true,
            directories: Vec::new(),
            command_rules: rules.map(|(prefix, action)| CommandRule { prefix: prefix.to_owned(), action }).into(),
        }
    }
}

impl Confinement {
    /// Says what is wrong with settings that their types let through.
    pub fn check(&self) -> Result<(), String> {
        if let Some(directory) = self.directories.iter().find(|it| !it.path.starts_with('/') || it.path.contains('\0'))
        {
            return Err(format!("the directory `{}` is not an absolute path", directory.path.escape_debug()));
        }
        if self.command_rules.iter().any(|rule| rule.prefix.trim().is_empty()) {
            return Err("a command rule has an empty prefix".to_owned());
        }
        Ok(())
    }
}
