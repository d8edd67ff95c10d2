//! A session's sandbox and command rules: whose settings they follow, and where each command runs.

use std::fmt::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jucode_config::Config;
use jucode_engine::{CurrentConfinement, Effect, Folder, Host, Setup, Verdict};
use jucode_protocol::{Confinement, DirectoryMode, Error, Event, Result, RuleAction, SandboxMode, SessionId};
use jucode_sandbox::{Ruling, Sandbox, Site, judge};
use jucode_store::blocking;
use parking_lot::Mutex;

/// The file in a session's folder that keeps what `/sandbox` chose.
const CHOSEN_MODE: &str = "sandbox";

/// What one session may do.
pub(crate) struct Limits {
    pub(crate) site: Site,
    settings: Settings,
    /// A start gate stands.
    held: bool,
    has_warned: AtomicBool,
}

enum Settings {
    Agent(CurrentConfinement),
    /// Those of config.json, and the file that keeps another mode.
    Session(Mutex<Confinement>, PathBuf),
}

/// Where a command runs.
#[derive(Clone)]
pub(crate) enum Place {
    Inside(Sandbox),
    /// Inside, with the repositories writable.
    ForGit(Sandbox),
    /// Inside, with nothing writable, whatever the settings say.
    ReadOnly(Sandbox),
    Outside,
}

/// Where a command would run, and what that amounts to.
pub(crate) struct Placement {
    pub(crate) place: Place,
    pub(crate) effect: Effect,
    /// There is a sandbox, and the command asks to leave it.
    pub(crate) escalates: bool,
}

impl Limits {
    /// Refuses an agent's session whose sandbox can't run (blocking).
    pub(crate) fn open(setup: &Setup, session: &SessionId, config: &Config) -> Result<Arc<Self>> {
        let folder = Folder::of(&setup.home, session);
        let (home, cwd, extra_dirs) = (setup.home.clone(), setup.cwd.clone(), setup.extra_dirs.clone());
        let settings = setup.confinement.clone().map(Settings::Agent).unwrap_or_else(|| {
            let (mut confinement, kept) = (config.confinement.clone(), folder.path().join(CHOSEN_MODE));
            let chosen = std::fs::read_to_string(&kept).ok().and_then(|name| mode_named(name.trim()));
            confinement.sandbox = chosen.unwrap_or(confinement.sandbox);
            Settings::Session(confinement.into(), kept)
        });
        let site = Site { home, cwd, extra_dirs, artifacts: Some(folder.artifacts()) };
        let limits = Self { site, settings, held: setup.held, has_warned: AtomicBool::new(false) };
        if limits.is_agents() {
            limits.sandbox(&limits.current()).map_err(|cause| Error::unavailable(cannot_run_agent(&cause)))?;
        }
        Ok(Arc::new(limits))
    }

    pub(crate) fn current(&self) -> Confinement {
        let set = match &self.settings {
            Settings::Agent(current) => current(),
            Settings::Session(confinement, _) => confinement.lock().clone(),
        };
        if self.held { Confinement { sandbox: SandboxMode::ReadOnly, ..set } } else { set }
    }

    /// For a call that would write, or leave the sandbox. An error is worded for the model.
    pub(crate) fn check_not_held(&self) -> Result<(), String> {
        if self.held { Err(Verdict::WHY_HELD.to_owned()) } else { Ok(()) }
    }

    fn is_agents(&self) -> bool {
        matches!(self.settings, Settings::Agent(_))
    }

    /// `None` if the settings ask for none; an error says why none can run (blocking).
    fn sandbox(&self, confinement: &Confinement) -> Result<Option<Sandbox>, String> {
        (confinement.sandbox != SandboxMode::FullAccess).then(|| self.find_sandbox(confinement)).transpose()
    }

    fn find_sandbox(&self, confinement: &Confinement) -> Result<Sandbox, String> {
        Sandbox::find(|| self.site.policy(confinement))
    }

    /// Decides where a command runs (blocking). An error is worded for the model.
    pub(crate) fn place(&self, command: &str, escalate: bool) -> Result<Placement, String> {
        let confinement = self.current();
        let ruling = permitted(&confinement, command)?;
        let sandbox = match self.sandbox(&confinement) {
            Err(cause) if self.is_agents() => return Err(format!("Nothing ran: {}.", cannot_run_agent(&cause))),
            found => found.ok().flatten(),
        };
        if escalate || sandbox.is_none() {
            self.check_not_held()?;
        }
        let escalates = escalate && sandbox.is_some();
        let for_git = || self.find_sandbox(&confinement).ok().map(Place::ForGit);
        let (place, effect) = match (sandbox.filter(|_| !escalate), ruling) {
            (Some(sandbox), _) => (Place::Inside(sandbox), Effect::Sandboxed),
            (None, Ruling::Allow) => (Place::Outside, Effect::AllowedByRule),
            (None, Ruling::AllowGit) if escalate && let Some(place) = for_git() => (place, Effect::AllowedByRule),
            (None, _) => (Place::Outside, Effect::Escalated),
        };
        Ok(Placement { place, effect: if ruling == Ruling::Ask { Effect::AlwaysAsks } else { effect }, escalates })
    }

    /// Where a command runs in plan mode; `None` if no sandbox can run (blocking).
    pub(crate) fn read_only_place(&self) -> Option<Place> {
        self.find_sandbox(&Confinement { sandbox: SandboxMode::ReadOnly, ..self.current() }).ok().map(Place::ReadOnly)
    }

    /// What it amounts to if a running command gets input, which it may run as a shell would (blocking).
    ///
    /// `confined_by` has the settings that it was started in a sandbox with.
    pub(crate) fn effect_of_input(&self, text: &str, confined_by: Option<&Confinement>) -> Result<Effect, String> {
        let now = self.current();
        let is_same = |then: &Confinement| {
            (then.sandbox, then.network, &then.directories) == (now.sandbox, now.network, &now.directories)
        };
        Ok(match permitted(&now, text)? {
            Ruling::Ask => Effect::AlwaysAsks,
            _ if confined_by.is_some_and(is_same) => Effect::Sandboxed,
            _ => Effect::Escalated,
        })
    }

    /// What the model is told of its limits in this turn. The user is told, once, if no sandbox can run.
    pub(crate) async fn prompt(self: &Arc<Self>, host: &Host) -> String {
        let (confinement, sandbox) = self.standing().await;
        if let Err(cause) = &sandbox
            && !self.is_agents()
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            host.emit(Event::info(no_sandbox(cause))).await;
        }
        describe_for_model(&confinement, matches!(sandbox, Ok(Some(_))))
    }

    /// Answers `/sandbox`, and `/sandbox MODE`.
    pub(crate) async fn command(self: &Arc<Self>, arguments: &[&str]) -> Result<Event> {
        if !arguments.is_empty() {
            let names = SandboxMode::ALL.map(SandboxMode::as_str).join(", ");
            let mode = mode_named(&arguments.join(" "));
            self.choose(mode.ok_or_else(|| Error::bad_request(format!("the sandbox's modes are {names}")))?).await?;
        }
        let (confinement, sandbox) = self.standing().await;
        let warning = sandbox.err().map(|cause| no_sandbox(&cause));
        let lines = [format!("Sandbox: {}", confinement.sandbox.as_str())].into_iter().chain(warning);
        Ok(Event::info(lines.chain(settings(&confinement)).collect::<Vec<_>>().join("\n")))
    }

    async fn choose(&self, mode: SandboxMode) -> Result<()> {
        let Settings::Session(confinement, kept) = &self.settings else {
            return Err(Error::bad_request("an agent's sandbox is set in the agent's settings alone"));
        };
        if self.held {
            return Err(Error::conflict("the sandbox stays read-only until the start gate is confirmed"));
        }
        let kept = kept.clone();
        blocking(move || jucode_store::write_atomic(&kept, mode.as_str().as_bytes())).await?;
        confinement.lock().sandbox = mode;
        Ok(())
    }

    async fn standing(self: &Arc<Self>) -> (Confinement, Result<Option<Sandbox>, String>) {
        let (limits, confinement) = (self.clone(), self.current());
        if confinement.sandbox == SandboxMode::FullAccess {
            return (confinement, Ok(None));
        }
        blocking(move || {
            let sandbox = limits.sandbox(&confinement);
            (confinement, sandbox)
        })
        .await
    }
}

fn mode_named(name: &str) -> Option<SandboxMode> {
    SandboxMode::ALL.into_iter().find(|mode| mode.as_str().eq_ignore_ascii_case(name))
}

fn permitted<'a>(confinement: &'a Confinement, line: &str) -> Result<Ruling<'a>, String> {
    match judge(&confinement.command_rules, line) {
        Ruling::Forbid(prefix) => {
            Err(format!("The user's rules forbid `{prefix}`, so nothing ran. Do not try to get around that."))
        }
        ruling => Ok(ruling),
    }
}

fn cannot_run_agent(cause: &str) -> String {
    format!("this agent needs a sandbox, and none can run here: {cause}")
}

fn no_sandbox(cause: &str) -> String {
    format!("No sandbox can run here: {cause}. Each command counts as one outside the sandbox.")
}

fn describe_for_model(confinement: &Confinement, is_sandboxed: bool) -> String {
    let mut text = match (is_sandboxed, confinement.sandbox) {
        (false, _) => "\n# Limits\n\nCommands run without a sandbox, with all the user's rights.\n\n".to_owned(),
        (true, SandboxMode::ReadOnly) => format!(include_str!("prompt/sandbox.md"), writable = "Nothing is writable."),
        (true, _) => format!(
            include_str!("prompt/sandbox.md"),
            writable = "The workspace, temporary folders and package caches are writable, but for `.git`, `.jucode`, \
                        `.agents`, `.claude`, `.codex` and `.mcp.json`."
        ),
    };
    for line in settings(confinement) {
        let _ = writeln!(text, "- {line}");
    }
    text
}

fn settings(confinement: &Confinement) -> Vec<String> {
    let Confinement { sandbox, network, directories, command_rules } = confinement;
    let mut lines = vec![format!("Network: {}", if *network { "on" } else { "off" })];
    for directory in directories {
        let is_writable = directory.mode == DirectoryMode::Rw && *sandbox != SandboxMode::ReadOnly;
        lines.push(format!("{}: {}", if is_writable { "Writable" } else { "Read-only" }, directory.path));
    }
    for (action, heading) in [
        (RuleAction::Allow, "May escalate without asking"),
        (RuleAction::Ask, "Always asks the user"),
        (RuleAction::Forbid, "Never runs"),
    ] {
        let prefixes: Vec<_> = command_rules.iter().filter(|it| it.action == action).map(|it| &*it.prefix).collect();
        lines.extend((!prefixes.is_empty()).then(|| format!("{heading}: `{}`", prefixes.join("`, `"))));
    }
    lines
}
