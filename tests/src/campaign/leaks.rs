//! What processes hold on to, as `/proc` shows it.

use std::{collections::BTreeMap, fs};

use jucode_testkit::Daemon;

use super::site::Site;

/// How many descriptors a process has of each file, and of each other kind of thing.
pub(super) struct Descriptors(BTreeMap<String, usize>);

impl Descriptors {
    /// Without connections to the daemon's model, which a pool keeps for a while.
    pub(super) fn of(pid: u32, daemon: &Daemon) -> Self {
        let (table, model) = (fs::read_to_string("/proc/net/tcp").unwrap(), daemon.model.address().port());
        let rows = table.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        let to_model = rows.filter(|row| row[2].ends_with(&format!(":{model:04X}")));
        let pooled: Vec<_> = to_model.map(|row| format!("socket:[{}]", row[9])).collect();

        let mut held = BTreeMap::new();
        let descriptors = fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten();
        let targets = descriptors.filter_map(|it| Some(fs::read_link(it.path()).ok()?.display().to_string()));
        for target in targets.filter(|target| !pooled.contains(target)) {
            let kind = ["socket", "pipe"].into_iter().find(|kind| target.starts_with(kind));
            *held.entry(kind.map_or(target, str::to_owned)).or_default() += 1;
        }
        Self(held)
    }

    /// The daemon opens each of its logs on first use, and keeps it.
    fn beyond(&self, at_rest: &Self) -> Vec<String> {
        let is_kept = |name: &str| {
            let folder = name.rsplit('/').nth(1).filter(|_| !name.ends_with("(deleted)"));
            matches!(folder, Some("daemon" | "run"))
        };
        let allowed = |name: &String| at_rest.0.get(name).copied().unwrap_or(is_kept(name).into());
        let excess = self.0.iter().filter(|(name, count)| **count > allowed(name));
        excess.map(|(name, count)| format!("{count} of {name}, and {} at rest", allowed(name))).collect()
    }
}

/// What is left now that every session is closed and one client is connected.
pub(super) fn findings(site: &Site) -> Vec<String> {
    let daemon = &site.daemon;
    let strays = daemon.processes().into_iter().filter(|process| process.pid != daemon.pid());
    let mut findings: Vec<_> = strays.map(|process| format!("leaked process: {process:?}")).collect();
    for ((name, pid), at_rest) in [("daemon", daemon.pid()), ("relay", site.relay.pid())].iter().zip(&site.at_rest) {
        let excess = Descriptors::of(*pid, daemon).beyond(at_rest);
        findings.extend(excess.iter().map(|excess| format!("leaked descriptor: the {name} holds {excess}")));
        findings.extend(zombies(*pid).map(|zombie| format!("leaked process: the {name} never waited for {zombie}")));
    }
    findings
}

fn zombies(parent: u32) -> impl Iterator<Item = String> {
    let rows =
        fs::read_dir("/proc").unwrap().flatten().filter_map(|it| fs::read_to_string(it.path().join("stat")).ok());
    rows.filter_map(move |row| Some(row.split_once(&format!(" Z {parent} "))?.0.to_owned()))
}
