//! What the service runs, whichever manager runs it.

use std::{
    collections::BTreeMap,
    env,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use jucode_config::Home;

use super::log_file;

/// They decide which programs and files the daemon finds, and how those behave.
const PLAIN_VARIABLES: &[&str] = &[
    "CLAUDE_BIN",
    "CLAUDE_CONFIG_DIR",
    "CODEX_BIN",
    "CODEX_HOME",
    "JUCODE_KERNEL_PATH",
    "JUCODE_LOG",
    "JUCODE_MACHINE_ID",
    "JUCODE_SECRET_KEY_PATH",
    "JUPYTER_DATA_DIR",
    "JUPYTER_PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "NODE_EXTRA_CA_CERTS",
    "NO_PROXY",
    "no_proxy",
    "PATH",
    "SHELL",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "TZ",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];
/// They decide where requests go, and may hold a password.
pub(super) const URL_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "all_proxy",
    "ANTHROPIC_BASE_URL",
    "HTTPS_PROXY",
    "https_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "OPENAI_BASE_URL",
];

/// A command and its environment. Other users may see all of it, and none of it has a control character.
#[derive(Debug)]
pub(super) struct Definition {
    /// The program, then its arguments.
    pub(super) command: Vec<String>,
    pub(super) home: String,
    pub(super) environment: BTreeMap<&'static str, String>,
}

impl Definition {
    /// This program as a daemon with these flags, in the surroundings of this shell.
    pub(super) fn of_this_shell(home: &Home, flags: &[String]) -> Result<Self> {
        let mut command = vec![text("jucode's path", program()?)?, "daemon".into(), "--supervised".into()];
        command.extend(["--log".into(), text("the home folder", log_file(home))?]);
        for flag in flags {
            command.push(text("a flag", flag)?);
        }
        let home = text("the home folder", home.user())?;
        let mut environment = BTreeMap::from([("HOME", home.clone())]);
        for &name in PLAIN_VARIABLES.iter().chain(URL_VARIABLES) {
            let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { continue };
            let value = text(name, value)?;
            if !(URL_VARIABLES.contains(&name) && may_hold_password(&value)) {
                environment.insert(name, value);
            }
        }
        Ok(Self { command, home, environment })
    }
}

pub(super) fn may_hold_password(url: &str) -> bool {
    url.contains(['@', '?'])
}

/// By the name that it was called by, since an upgrade may point a symlink elsewhere and delete the file behind it.
fn program() -> Result<PathBuf> {
    let real = env::current_exe().and_then(|path| path.canonicalize()).context("can't find jucode's own path")?;
    let called = env::args().next().and_then(|name| match name.contains('/') {
        true => std::path::absolute(name).ok(),
        false => jucode_sandbox::find_program(&name),
    });
    let is_this = |path: &Path| path.canonicalize().is_ok_and(|path| path == real);
    Ok(called.filter(|path| is_this(path)).unwrap_or(real))
}

pub(super) fn text(what: &str, value: impl AsRef<OsStr>) -> Result<String> {
    let text = value.as_ref().to_str().with_context(|| format!("{what} is not UTF-8, which a service needs"))?;
    ensure!(!text.contains(char::is_control), "{what} has a control character, which a service file can't hold");
    Ok(text.to_owned())
}
