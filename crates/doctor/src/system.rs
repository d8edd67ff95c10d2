//! The sandbox, git, kernels, the page and the relay. All of it blocks.

use jucode_config::{Home, Settings};
use jucode_kernels::{Spec, install_command};
use jucode_protocol::{Confinement, Finding, Health, Language, RelayStatus, SandboxMode};
use jucode_sandbox::{Sandbox, Site, find_program};

pub(crate) fn sandbox(home: &Home, confinement: &Confinement) -> Finding {
    const SANDBOX: &str = "sandbox";
    let site = Site { home: home.clone(), cwd: home.chats(), extra_dirs: Vec::new(), artifacts: None };
    let is_mac = cfg!(target_os = "macos");
    match Sandbox::find(|| site.policy(confinement)) {
        Ok(_) if confinement.sandbox == SandboxMode::FullAccess => Finding::new(
            SANDBOX,
            Health::Off,
            "it works, but `sandbox` is full-access, so only agents use it",
            "To have it, remove `sandbox` from ~/.jucode/config.json.",
        ),
        Ok(_) => {
            let kind = if is_mac { "Seatbelt" } else { "bubblewrap" };
            Finding::ok(SANDBOX, format!("{kind}, {}", confinement.sandbox.as_str()))
        }
        Err(cause) => {
            let fix = match find_program("bwrap") {
                _ if is_mac => "Start the daemon outside any other sandbox.",
                None => "Install the package bubblewrap, such as with `sudo apt-get install bubblewrap`.",
                Some(_) if cause.contains("may write") => {
                    "Install bubblewrap in a folder of the system, such as /usr/bin."
                }
                Some(_) => "Let it make user namespaces, which a container or AppArmor may forbid.",
            };
            Finding::new(SANDBOX, Health::Warning, format!("{cause}; commands run without one, and agents can't"), fix)
        }
    }
}

pub(crate) fn git() -> Finding {
    match find_program("git") {
        Some(program) => Finding::ok("git", program.display().to_string()),
        None => Finding::new("git", Health::Warning, "not found, so there are no diffs or worktrees", "Install git."),
    }
}

pub(crate) fn kernels(home: &Home) -> [Finding; 2] {
    [(Language::Python, "Python"), (Language::R, "R")].map(|(language, name)| {
        match Spec::find(language, home, home.user()) {
            Some(spec) => Finding::ok("kernel", format!("{name} at {}", spec.folder().display())),
            None => {
                let fix = format!("For notebooks in {name}: {}", install_command(language));
                Finding::new("kernel", Health::Off, format!("none for {name}"), fix)
            }
        }
    })
}

pub(crate) fn page(is_present: bool) -> Finding {
    let fix = "Build jucode with npm on the PATH, or give `--web` a folder that has an index.html.";
    match is_present {
        true => Finding::ok("page", "present"),
        false => Finding::new("page", Health::Warning, "there is none to serve", fix),
    }
}

pub(crate) fn relay(home: &Home, status: Option<&RelayStatus>) -> Finding {
    const RELAY: &str = "relay";
    let off = |detail, fix| Finding::new(RELAY, Health::Off, detail, fix);
    let turn_on = "To reach this computer from anywhere, run `jucode pair --relay`.";
    match status {
        None if Settings::load(home).is_ok_and(|it| it.relay) => off("on, but no daemon runs", "Start the daemon."),
        Some(RelayStatus { url: None, .. }) => off("ruled out by --no-relay", "To use one, leave that flag out."),
        None | Some(RelayStatus { enabled: false, .. }) => off("not turned on", turn_on),
        Some(RelayStatus { url: Some(url), connected: true, .. }) => Finding::ok(RELAY, format!("connected to {url}")),
        Some(RelayStatus { url: Some(url), error: None, .. }) => {
            Finding::new(RELAY, Health::Warning, format!("still connecting to {url}"), "Ask again in a moment.")
        }
        Some(RelayStatus { url: Some(url), error: Some(error), .. }) => {
            let fix = "It keeps trying. Check the network, the daemon's HTTPS_PROXY and its `--relay`.";
            Finding::new(RELAY, Health::Failed, format!("not connected to {url}: {error}"), fix)
        }
    }
}
