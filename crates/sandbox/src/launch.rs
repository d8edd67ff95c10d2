//! Finds the system's sandbox, and wraps a program in it. All of it blocks.

use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use jucode_config::Home;
use jucode_protocol::text::head;

use crate::policy::{Access, Policy};
use crate::survey::SOCKET_VARIABLES;
use crate::{Lease, bubblewrap, seatbelt};

const SEATBELT: &str = "/usr/bin/sandbox-exec";
const TRIAL_DEADLINE: Duration = Duration::from_secs(10);
const MAX_COMPLAINT_BYTES: usize = 300;

/// Only a success is kept, so that installing bubblewrap needs no restart.
static WORKING: OnceLock<Sandbox> = OnceLock::new();

/// A sandbox that is known to run here.
#[derive(Debug, Clone)]
pub struct Sandbox(Kind);

#[derive(Debug, Clone)]
enum Kind {
    /// Root in a container may make mounts only in a user namespace of its own.
    Bubblewrap {
        program: PathBuf,
        own_users: bool,
    },
    Seatbelt,
}

impl Sandbox {
    /// The system's sandbox, or why there is none (blocking). `policy` is asked for only until one is found.
    pub fn find(policy: impl FnOnce() -> Policy) -> Result<Self, String> {
        if let Some(sandbox) = WORKING.get() {
            return Ok(sandbox.clone());
        }
        let sandbox =
            if cfg!(target_os = "macos") { Self(Kind::Seatbelt).tried()? } else { Self::bubblewrap(&policy())? };
        Ok(WORKING.get_or_init(|| sandbox).clone())
    }

    /// A command that runs `program` under the policy (blocking). Add its arguments, folder and pipes, and start it in
    /// a session of its own, as `jucode_process::Scope` does.
    pub fn wrap(&self, home: &Home, policy: &Policy, program: impl AsRef<OsStr>) -> io::Result<(Command, Lease)> {
        // A tool makes its cache on its first run, which it could not do inside.
        for (cache, _) in policy.places.iter().filter(|(_, access)| **access == Access::Scratch) {
            let _ = fs::create_dir(cache);
        }
        let lease = match self.0 {
            Kind::Bubblewrap { .. } => Lease::take(home, policy)?,
            Kind::Seatbelt => Lease::default(),
        };
        let mut command = self.command(policy, lease.file());
        command.arg(program);
        for name in SOCKET_VARIABLES {
            command.env_remove(name);
        }
        if !policy.user.join(".npm").exists() && env::var_os("npm_config_cache").is_none() {
            command.env("npm_config_cache", policy.user.join(".cache/npm"));
        }
        Ok((command, lease))
    }

    fn bubblewrap(policy: &Policy) -> Result<Self, String> {
        let program = find_program("bwrap").ok_or("bubblewrap (`bwrap`) is not installed")?;
        let real = program.canonicalize().map_err(|error| format!("cannot read {}: {error}", program.display()))?;
        // Root may have everything as its workspace, and then has nothing left to protect from itself.
        if policy.by_place(&real).is_writable() && !policy.by_place(Path::new("/")).is_writable() {
            return Err(format!("{} lies where sandboxed commands may write", real.display()));
        }
        let tried = |own_users| Self(Kind::Bubblewrap { program: real.clone(), own_users }).tried();
        tried(false).or_else(|cause| tried(true).map_err(|_| cause))
    }

    fn command(&self, policy: &Policy, lease: Option<&Path>) -> Command {
        let (program, arguments) = match &self.0 {
            Kind::Bubblewrap { program, own_users } => {
                (program.as_path(), bubblewrap::arguments(policy, lease, *own_users))
            }
            Kind::Seatbelt => (Path::new(SEATBELT), vec!["-p".into(), seatbelt::profile(policy).into()]),
        };
        let mut command = Command::new(program);
        command.args(arguments).arg("--");
        command
    }

    /// Being installed is not enough: a container or AppArmor may forbid the namespaces.
    fn tried(self) -> Result<Self, String> {
        let mut command = self.command(&Policy { network: true, ..Policy::default() }, None);
        let name = command.get_program().display().to_string();
        command.args(["/bin/sh", "-c", ":"]).current_dir("/");
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let failed = |error| format!("{name} does not run: {error}");
        let (mut child, began) = (command.spawn().map_err(failed)?, Instant::now());
        while child.try_wait().map_err(failed)?.is_none() {
            if began.elapsed() > TRIAL_DEADLINE {
                let _ = child.kill().and_then(|()| child.wait());
                return Err(format!("{name} did not answer"));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let output = child.wait_with_output().map_err(failed)?;
        if output.status.success() {
            return Ok(self);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        Err(format!("{name} does not work here ({}): {}", output.status, head(complaint.trim(), MAX_COMPLAINT_BYTES)))
    }
}

/// The first program of this name in the absolute folders of `PATH` (blocking).
pub fn find_program(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    let runs = |file: &PathBuf| file.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    env::split_paths(&folders).filter(|folder| folder.is_absolute()).map(|folder| folder.join(name)).find(runs)
}
