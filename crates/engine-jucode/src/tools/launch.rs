//! Makes the process for a command, inside the sandbox or outside it, and explains what the sandbox refused.

use std::io;
use std::process::Command;

use jucode_protocol::{Confinement, SandboxMode};
use jucode_sandbox::{Lease, find_program};

use crate::limits::{Limits, Place};

/// Nobody is there to page through output, edit a message or type a password.
const UNATTENDED: [(&str, &str); 5] =
    [("PAGER", "cat"), ("GIT_PAGER", "cat"), ("GIT_EDITOR", "true"), ("GIT_TERMINAL_PROMPT", "0"), ("TERM", "dumb")];
/// What programs print, in lower case, when they meet a limit.
const REFUSALS: [&str; 9] = [
    "read-only file system",
    "erofs",
    "permission denied",
    "operation not permitted",
    "resource busy",
    "docker daemon",
    "authentication agent",
    "host key verification failed",
    "failed to sign",
];
const NO_NETWORK: [&str; 8] = [
    "network is unreachable",
    "could not resolve",
    "couldn't connect",
    "failed to connect",
    "connection refused",
    "name resolution",
    "eai_again",
    "enotfound",
];

/// A shell that is ready to start.
pub(super) struct Launch {
    pub(super) command: Command,
    pub(super) lease: Lease,
    pub(super) confined: Option<Confined>,
}

/// The sandbox that a command was started in.
pub(super) struct Confined {
    pub(super) by: Confinement,
    pub(super) for_git: bool,
}

impl Launch {
    /// Looks at the disk anew, since it may have changed while a person decided (blocking).
    pub(super) fn prepare(limits: &Limits, place: &Place, line: &str) -> io::Result<Self> {
        let (site, shell) = (&limits.site, find_program("bash").unwrap_or_else(|| "/bin/sh".into()));
        let mut launch = match place {
            Place::Outside => Self { command: Command::new(shell), lease: Lease::default(), confined: None },
            Place::Inside(sandbox) | Place::ForGit(sandbox) | Place::ReadOnly(sandbox) => {
                // Else the working directory would come back, as the folder around the stand-ins.
                site.cwd.metadata()?;
                let (mut by, for_git) = (limits.current(), matches!(place, Place::ForGit(_)));
                if let Place::ReadOnly(_) = place {
                    by.sandbox = SandboxMode::ReadOnly;
                }
                let policy = if for_git { site.policy_for_git(&by) } else { site.policy(&by) };
                let (command, lease) = sandbox.wrap(&site.home, &policy, shell)?;
                Self { command, lease, confined: Some(Confined { by, for_git }) }
            }
        };
        launch.command.args(["-c", "--", line, "bash"]).current_dir(&site.cwd).env("PWD", &site.cwd).envs(UNATTENDED);
        Ok(launch)
    }
}

impl Confined {
    /// Advice for the model, if the output reads as if the sandbox got in the way.
    pub(super) fn hint(&self, output: &str) -> Option<&'static str> {
        let output = output.to_lowercase();
        let has = |signs: &[&str]| signs.iter().any(|sign| output.contains(sign));
        match (has(&REFUSALS), !self.by.network && has(&NO_NETWORK)) {
            (false, false) => None,
            _ if self.for_git => Some(
                "Only a rule allowed this, so git and its hooks ran in the sandbox, which may have refused something. \
                 To ask for it to run outside, escalate it as `command git …`.",
            ),
            (true, _) => Some(
                "The sandbox may have refused this. If the task needs it, run just that command again with \
                 `escalate: true` and a `justification`.",
            ),
            (false, true) => Some(
                "The sandbox has no network. If the task needs it, run just that command again with `escalate: true` \
                 and a `justification`.",
            ),
        }
    }
}
