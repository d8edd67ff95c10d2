//! A daemon with its engines, a relay, and a paired phone.

use std::{fs, os::unix::fs::symlink, path::PathBuf, process::Command};

use jucode_testkit::{Client, Daemon, Phone, Relay};
use serde_json::json;

use super::{disk::Disk, leaks::Descriptors};
use crate::{engines, relay_link::link_is};

pub(super) struct Site {
    pub(super) daemon: Daemon,
    pub(super) relay: Relay,
    /// It holds `~/.jucode`. What tools and other engines write lies elsewhere, and bears witness.
    pub(super) disk: Option<Disk>,
    /// What the daemon and the relay hold at rest, with one client.
    pub(super) at_rest: [Descriptors; 2],
    phone: Phone,
}

impl Site {
    pub(super) async fn build(disk: Option<Disk>) -> Self {
        let relay = Relay::started(&["--clients-per-minute", "0", "--hosts-per-minute", "0"]).await;
        let mut daemon = Daemon::new().await;
        if let Some(disk) = &disk {
            let (state, moved) = (daemon.home.join(".jucode"), disk.path.join("jucode"));
            fs::remove_dir_all(&state).unwrap();
            fs::create_dir(&moved).unwrap();
            symlink(moved, state).unwrap();
        }
        engines::claude::set_up(&mut daemon);
        engines::codex::set_up(&mut daemon);
        // Claude Code refuses full access to root.
        fs::create_dir(daemon.home.join(".claude")).unwrap();
        fs::write(daemon.home.join(".claude/settings.json"), r#"{"permissions": {"allow": ["Bash"]}}"#).unwrap();
        daemon.configure(json!({})).flags(&["--relay", &relay.url()]).start().await;

        let mut client = daemon.connect().await;
        client.call("relay_set", json!({"enabled": true})).await;
        link_is(&mut client, true).await;
        let at_rest = [daemon.pid(), relay.pid()].map(|pid| Descriptors::of(pid, &daemon));
        let mut phone = Phone::scanning(client.call("pair_link", json!({})).await["link"].as_str().unwrap());
        phone.pair(relay.address()).await.unwrap();
        Self { daemon, relay, disk, at_rest, phone }
    }

    /// The phone's connection. Its pairing was acknowledged too, so it must hold.
    pub(super) async fn call_phone(&mut self, local: &mut Client) -> Client {
        link_is(local, true).await;
        self.phone.connect(self.relay.address()).await.unwrap()
    }

    /// The key of each command that has run.
    pub(super) fn effects(&self) -> Vec<String> {
        fs::read_to_string(self.daemon.project.join("ran")).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    /// Copies the state to a folder that outlasts the test.
    pub(super) fn keep_a_copy(&self) -> PathBuf {
        let copy = tempfile::Builder::new().prefix("jucode-campaign-").tempdir().unwrap().keep();
        let parts = [".jucode/.", "project/ran", "stderr.log", ".claude/projects", ".codex/sessions"];
        let parts = parts.map(|part| self.daemon.home.join(part)).into_iter().filter(|part| part.exists());
        Command::new("cp").arg("-R").args(parts).arg(&copy).status().unwrap();
        copy
    }
}
