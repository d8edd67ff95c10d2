//! An agent's limits on an engine that is another program.
//!
//! The engine's own sandbox holds its commands. What no sandbox decides, the engine asks before each call, and is
//! answered here: command rules, leaving the sandbox, and the paths of file tools.

use std::{
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use jucode_protocol::{ApprovalMode, Confinement, Error, Result, SandboxMode};
use jucode_sandbox::{Access, Lease, PROTECTED_NAMES, Policy, Ruling, Sandbox, Site, is_read_only, judge};
use jucode_store::resolve;

use super::command::is_secret;
use crate::{Setup, Verdict};

/// Both engines read a path with one of these as a pattern, which the path itself may not match.
const PATTERN_SIGNS: [char; 4] = ['*', '?', '[', ']'];

/// The limits under which one process runs.
#[derive(Clone)]
pub struct Limits {
    /// The agent's settings.
    pub confinement: Confinement,
    /// Where they led when the process started.
    pub policy: Policy,
    /// [`Policy::read_only`], without the stand-ins that other sandboxes have in temporary folders for a moment.
    pub read_only: Vec<PathBuf>,
    /// The variables that commands must not see.
    pub secret_variables: Vec<String>,
    /// The secrets that were not there then. An engine may be unable to hide such a one.
    pub missing_secrets: Vec<PathBuf>,
    /// A start gate stands.
    pub held: bool,
    site: Site,
}

/// What the model is about to do.
#[derive(Debug, Clone, PartialEq)]
pub enum Act {
    /// Run a command line, perhaps outside the sandbox.
    Command { line: String, escalated: bool },
    /// Read a file or a folder.
    Read(PathBuf),
    /// Make, change or remove files.
    Write(Vec<PathBuf>),
}

/// What becomes of an [`Act`].
#[derive(Debug, Clone, PartialEq)]
pub enum Judgement {
    /// It goes ahead.
    Run,
    /// This program and its arguments run in its place, outside the engine's sandbox.
    RunInstead(Vec<String>),
    /// The engine's safety model decides; without one, as [`Judgement::Ask`].
    Review,
    /// A card decides.
    Ask,
    /// A person decides, even in full access.
    AskPerson,
    /// It never happens. The reason is worded for the model.
    Refuse(String),
}

impl Limits {
    /// Refuses settings that the engines would take for something else.
    pub fn check(confinement: &Confinement) -> Result<()> {
        check_literal(confinement.directories.iter().map(|directory| Path::new(&directory.path)))
    }

    /// Blocks. It fails where no sandbox can run.
    pub(super) fn survey(setup: &Setup, confinement: Confinement) -> Result<Self> {
        let site = Site {
            home: setup.home.clone(),
            cwd: setup.cwd.clone(),
            extra_dirs: setup.extra_dirs.clone(),
            artifacts: None,
        };
        let inherited = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let own = setup.options.program.env.iter().flatten().map(|(name, _)| name.clone());
        let secret_variables = inherited.chain(own).filter(|name| is_secret(name)).collect();
        let policy = site.policy(&confinement);
        let missing_secrets = policy.unreadable().into_iter().filter(|it| is_missing(it)).map(Path::to_owned).collect();
        let is_stand_in = |path: &Path| {
            PROTECTED_NAMES.iter().any(|name| path.ends_with(name))
                && path.parent().is_some_and(|folder| policy.access(folder) == Access::Scratch)
                && is_missing(path)
        };
        let read_only = policy.read_only().into_iter().filter(|it| !is_stand_in(it)).map(Path::to_owned).collect();
        let limits = Self { policy, read_only, missing_secrets, confinement, secret_variables, site, held: setup.held };
        if limits.has_sandbox() {
            let policy = &limits.policy;
            check_literal([policy.writable(), policy.read_only(), policy.unreadable()].concat())?;
            limits.sandbox()?;
        }
        Ok(limits)
    }

    /// Whether commands run in a sandbox.
    pub fn has_sandbox(&self) -> bool {
        self.confinement.sandbox != SandboxMode::FullAccess
    }

    /// Whether a process under these limits still keeps to the settings. Blocks.
    pub(super) fn hold(&self, now: &Confinement) -> bool {
        *now == self.confinement && !(self.has_sandbox() && self.missing_secrets.iter().any(|it| !is_missing(it)))
    }

    /// The temporary folders and caches, which other sandboxes share.
    pub fn scratch(&self) -> impl Iterator<Item = &Path> {
        self.policy.writable().into_iter().filter(|folder| self.policy.access(folder) == Access::Scratch)
    }

    fn sandbox(&self) -> Result<Sandbox> {
        let missing = |cause| Error::unavailable(format!("the agent's sandbox can't run here: {cause}"));
        Sandbox::find(|| self.policy.clone()).map_err(missing)
    }

    /// Blocks. A lease is to be kept while the command may run.
    pub(super) fn judge(&self, act: &Act, mode: ApprovalMode) -> (Judgement, Option<Lease>) {
        let judgement = match act {
            Act::Write(_) | Act::Command { escalated: true, .. } if self.held => {
                Judgement::Refuse(Verdict::WHY_HELD.to_owned())
            }
            // As in the engines' own read-only modes, looking around needs no card.
            Act::Command { line, .. } if self.held && is_read_only(line) => {
                judge_command(judge(&self.confinement.command_rules, line), line, false, ApprovalMode::AutoEdit)
            }
            Act::Command { line, escalated } => match judge(&self.confinement.command_rules, line) {
                Ruling::AllowGit if *escalated && self.holds_git(mode) => {
                    return self.for_git(line).unwrap_or_else(|error| (Judgement::Refuse(error.message), None));
                }
                ruling => judge_command(ruling, line, *escalated || !self.has_sandbox(), mode),
            },
            Act::Read(path) => self.access(path).map_or_else(Judgement::Refuse, |_| Judgement::Run),
            Act::Write(paths) => self.judge_write(paths, mode).unwrap_or_else(Judgement::Refuse),
        };
        (judgement, None)
    }

    fn holds_git(&self, mode: ApprovalMode) -> bool {
        self.has_sandbox() && !matches!(mode, ApprovalMode::FullAccess | ApprovalMode::Plan)
    }

    /// A repository's hooks can be files that the agent wrote, so a `git` that only a rule allows stays in a sandbox.
    fn for_git(&self, line: &str) -> Result<(Judgement, Option<Lease>)> {
        let wrapped = self.sandbox()?.wrap(&self.site.home, &self.site.policy_for_git(&self.confinement), "bash");
        let (command, lease) = wrapped.map_err(|error| Error::unavailable(error.to_string()))?;
        let removed = command.get_envs().filter(|(_, value)| value.is_none()).map(|(name, _)| name);
        let unset = removed.chain(self.secret_variables.iter().map(OsStr::new)).flat_map(|name| ["-u".as_ref(), name]);
        let words = ["env".as_ref()].into_iter().chain(unset).chain([command.get_program()]).chain(command.get_args());
        let words = words.chain(["-c", line].map(OsStr::new)).map(|word| word.to_string_lossy().into_owned());
        Ok((Judgement::RunInstead(words.collect()), Some(lease)))
    }

    fn judge_write(&self, paths: &[PathBuf], mode: ApprovalMode) -> Result<Judgement, String> {
        let mut asks = mode == ApprovalMode::Manual;
        for path in paths {
            if !self.access(path)?.is_writable() {
                if self.has_sandbox() {
                    return Err(format!("{} is read-only for this agent.", path.display()));
                }
                asks = mode != ApprovalMode::FullAccess;
            }
        }
        match mode {
            ApprovalMode::Plan => Err("Plan mode changes no files.".to_owned()),
            _ => Ok(if asks { Judgement::Ask } else { Judgement::Run }),
        }
    }

    fn access(&self, path: &Path) -> Result<Access, String> {
        let whole = self.site.cwd.join(self.site.home.expand(&path.to_string_lossy()));
        // `/proc` leads to the variables and the open files of a process that is in no sandbox.
        match resolve(&whole).filter(|real| !real.starts_with("/proc")).map(|real| self.policy.access(&real)) {
            None | Some(Access::Hidden) => Err(format!("{} is out of this agent's reach.", path.display())),
            Some(access) => Ok(access),
        }
    }
}

fn judge_command(ruling: Ruling, line: &str, is_outside: bool, mode: ApprovalMode) -> Judgement {
    match (ruling, mode) {
        (Ruling::Forbid(prefix), _) => Judgement::Refuse(format!("A command rule forbids `{prefix}`.")),
        (_, ApprovalMode::Plan) if is_outside || !is_read_only(line) => {
            Judgement::Refuse("Plan mode runs only commands that read, inside the sandbox.".to_owned())
        }
        (Ruling::Ask, _) => Judgement::AskPerson,
        (Ruling::Allow | Ruling::AllowGit, _) | (_, ApprovalMode::FullAccess) => Judgement::Run,
        (_, ApprovalMode::Manual) => Judgement::Ask,
        _ if !is_outside => Judgement::Run,
        (_, ApprovalMode::Auto) => Judgement::Review,
        _ => Judgement::Ask,
    }
}

/// An empty file or folder may be what a sandbox has put in its place for a while.
fn is_missing(path: &Path) -> bool {
    match path.metadata() {
        Ok(found) if found.is_dir() => path.read_dir().is_ok_and(|mut entries| entries.next().is_none()),
        Ok(found) => found.is_file() && found.len() == 0,
        Err(_) => true,
    }
}

fn check_literal<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<()> {
    match paths.into_iter().find(|path| path.to_str().is_none_or(|text| text.contains(PATTERN_SIGNS))) {
        Some(path) => Err(Error::bad_request(format!(
            "this engine's sandbox can't hold {}: it takes only Unicode paths with none of * ? [ ]",
            path.display()
        ))),
        None => Ok(()),
    }
}
