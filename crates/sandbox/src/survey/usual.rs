//! Where systems and their tools keep temporary files, caches and sockets.

use std::env;
use std::path::{Path, PathBuf};

use jucode_config::Home;

use super::entries;

/// They name sockets that are hidden, so a program does better not to look for them.
pub(crate) const SOCKET_VARIABLES: [&str; 4] = ["SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "GPG_AGENT_INFO", "TMUX"];

/// Only what holds downloads: a tool's settings and its `bin` stay read-only.
const CACHES: [&str; 13] = [
    "Library/Caches",
    "Library/pnpm/store",
    ".npm",
    ".local/share/pnpm/store",
    ".yarn/berry/cache",
    ".bun/install/cache",
    "go/pkg",
    ".m2/repository",
    ".gradle/caches",
    ".gradle/wrapper",
    ".nuget/packages",
    ".pub-cache/hosted",
    ".ivy2/cache",
];
/// Each of these sockets leads to a program that runs commands, or signs, outside the sandbox.
const SYSTEM_SOCKETS: [&str; 7] = [
    "/var/run/docker.sock",
    "/run/docker.sock",
    "/run/containerd",
    "/run/podman",
    "/run/systemd/private",
    "/run/dbus/system_bus_socket",
    "/run/WSL",
];
const RUNTIME_SOCKETS: [&str; 9] =
    ["bus", "systemd", "docker.sock", "podman", "gnupg", "keyring", "gcr", "ssh-agent.socket", "openssh_agent"];
const HOME_SOCKETS: [&str; 5] =
    [".docker/run", ".docker/desktop/docker.sock", ".colima", ".orbstack/run", ".1password/agent.sock"];
/// So many entries of `/tmp` are checked for the folders of SSH agents.
const MAX_TEMPORARY_ENTRIES: usize = 2_000;

/// Temporary folders and package caches. Those that a tool would make on its first run need not exist.
pub(super) fn scratch(home: &Home) -> Vec<PathBuf> {
    let temporary = ["/tmp".into(), "/var/tmp".into()].into_iter().chain(variable("TMPDIR"));
    let moved = ["npm_config_cache", "GOMODCACHE", "GOCACHE", "PIP_CACHE_DIR", "UV_CACHE_DIR"].map(variable);
    let caches = CACHES.iter().map(|cache| home.user().join(cache)).chain(moved.into_iter().flatten());
    let mut folders: Vec<_> = temporary.chain(caches).filter(|folder| folder.is_dir()).collect();
    folders.push(variable("XDG_CACHE_HOME").unwrap_or_else(|| home.user().join(".cache")));
    let cargo = variable("CARGO_HOME").unwrap_or_else(|| home.user().join(".cargo"));
    if cargo.is_dir() {
        folders.extend(["registry", "git"].map(|name| cargo.join(name)));
    }
    folders
}

/// The sockets of Docker, SSH agents, the buses and tmux that are there now.
pub(super) fn sockets(home: &Home) -> Vec<PathBuf> {
    let user = rustix::process::getuid().as_raw();
    let address = |name, scheme| {
        let value = env::var(name).ok()?;
        Some(PathBuf::from(value.split_once(scheme)?.1.split([',', ';']).next()?))
    };
    let named = [
        variable("SSH_AUTH_SOCK"),
        address("DOCKER_HOST", "unix://"),
        address("CONTAINER_HOST", "unix://"),
        address("DBUS_SESSION_BUS_ADDRESS", "path="),
        Some(variable("TMUX_TMPDIR").unwrap_or_else(|| "/tmp".into()).join(format!("tmux-{user}"))),
    ];
    let runtime = variable("XDG_RUNTIME_DIR").unwrap_or_else(|| format!("/run/user/{user}").into());
    let is_agent = |entry: &std::fs::DirEntry| {
        entry.file_name().as_encoded_bytes().starts_with(b"ssh-") && entry.file_type().is_ok_and(|kind| kind.is_dir())
    };
    let agents = entries(Path::new("/tmp")).take(MAX_TEMPORARY_ENTRIES).filter(is_agent).map(|entry| entry.path());
    let agents =
        agents.filter(|it| entries(it).any(|entry| entry.file_name().as_encoded_bytes().starts_with(b"agent.")));
    (named.into_iter().flatten())
        .chain(SYSTEM_SOCKETS.map(PathBuf::from))
        .chain(RUNTIME_SOCKETS.map(|name| runtime.join(name)))
        .chain(HOME_SOCKETS.map(|name| home.user().join(name)))
        .chain(agents)
        .filter(|path| path.is_absolute() && path.exists())
        .collect()
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}
