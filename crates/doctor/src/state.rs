//! Whether the state folder is whole, private and has room. All of it blocks.

use std::{fs, io::Write, os::unix::fs::PermissionsExt, path::Path};

use jucode_config::{Home, Settings};
use jucode_protocol::{Finding, Health};

const STATE: &str = "state";
const LITTLE_ROOM_MB: u64 = 500;
/// What holds keys or conversations.
const PRIVATE: [&str; 4] = ["auth.json", "secret.key", "daemon", "sessions"];

/// `warnings` are those of a running daemon, which alone has read its logs.
pub(crate) fn check(home: &Home, warnings: Option<Vec<String>>) -> Vec<Finding> {
    let root = home.root();
    let unread = if warnings.is_none() { "; a daemon checks its logs when it starts" } else { "" };
    let mut damage = warnings.unwrap_or_default();
    damage.extend(Settings::load(home).err().map(|error| error.to_string()).filter(|it| !damage.contains(it)));
    let mend = "Stop the daemon, mend or remove what is named, and start it again.";
    let mut findings: Vec<_> = damage.into_iter().map(|it| Finding::new(STATE, Health::Warning, it, mend)).collect();

    let folders = [root.clone(), home.daemon(), home.sessions()];
    findings.extend(folders.iter().filter(|folder| folder.exists()).find_map(|folder| unwritable(folder)));
    if has_mode(&root, 0o011) {
        findings.extend(PRIVATE.map(|name| root.join(name)).iter().filter_map(|path| exposed(path)));
    }
    let free = free_mb(if root.exists() { &root } else { home.user() });
    if let Some(free) = free.filter(|&free| free < LITTLE_ROOM_MB) {
        let fix = "Make room, such as with `jucode session delete`. Turns fail while the disk is full.";
        findings.push(Finding::new(STATE, Health::Warning, format!("{} has {free} MB free", root.display()), fix));
    }
    if findings.is_empty() {
        let room = free.map(|free| format!(", with {:.1} GB free", free as f64 / 1000.0)).unwrap_or_default();
        findings.push(Finding::ok(STATE, format!("{}{room}{unread}", root.display())));
    }
    findings
}

fn unwritable(folder: &Path) -> Option<Finding> {
    let error = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(b"?")).err()?;
    let fix = "Make it a folder that the daemon's user owns, on a disk that has room.";
    Some(Finding::new(STATE, Health::Failed, format!("can't write in {}: {}", folder.display(), error.kind()), fix))
}

fn exposed(path: &Path) -> Option<Finding> {
    let name = path.to_string_lossy();
    let fix = format!("Run: chmod go= {}", shlex::try_quote(&name).ok()?);
    has_mode(path, 0o066).then(|| Finding::new(STATE, Health::Warning, format!("{name} is open to other users"), fix))
}

fn has_mode(path: &Path, any_of: u32) -> bool {
    fs::metadata(path).is_ok_and(|file| file.permissions().mode() & any_of != 0)
}

fn free_mb(folder: &Path) -> Option<u64> {
    rustix::fs::statvfs(folder).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) / 1_000_000)
}
