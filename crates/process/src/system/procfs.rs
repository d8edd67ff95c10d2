//! The process table from Linux's `/proc`.

use std::fs;

use super::{Identity, Process};
use crate::environment::MARK_VARIABLE;

pub(crate) fn list() -> Vec<Process> {
    let pids =
        fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    pids.filter_map(|pid| Some(Process { marks: marks(pid).unwrap_or_default(), ..stat(pid)? })).collect()
}

pub(crate) fn started(pid: u32) -> Option<u64> {
    Some(stat(pid)?.id.started)
}

/// Names the boot and the pid namespace, outside which an [`Identity`] means nothing.
pub(crate) fn boot() -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    format!("{} {}", boot.trim(), namespace.display())
}

fn stat(pid: u32) -> Option<Process> {
    parse_stat(pid, &String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?))
}

fn parse_stat(pid: u32, line: &str) -> Option<Process> {
    // The program's name comes first, and may hold spaces and brackets.
    let fields: Vec<&str> = line.rsplit_once(')')?.1.split_whitespace().collect();
    Some(Process {
        id: Identity { pid, started: fields.get(19)?.parse().ok()? },
        parent: fields.get(1)?.parse().ok()?,
        leader: fields.get(3)?.parse().ok()?,
        zombie: matches!(*fields.first()?, "Z" | "X"),
        marks: String::new(),
    })
}

fn marks(pid: u32) -> Option<String> {
    let environment = fs::read(format!("/proc/{pid}/environ")).ok()?;
    let mut entries = environment.split(|byte| *byte == 0);
    let value = entries.find_map(|entry| entry.strip_prefix(MARK_VARIABLE.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_with_brackets_and_spaces_does_not_shift_the_fields() {
        let line = "42 (a) Z (b) S 7 40 41 0 -1 4194304 90 0 0 0 1 2 0 0 20 0 1 0 12345 1000 10";
        let expected =
            Process { id: Identity { pid: 42, started: 12345 }, parent: 7, leader: 41, ..Process::default() };
        assert_eq!(parse_stat(42, line), Some(expected));
        assert_eq!(parse_stat(42, "42 (cut"), None);
    }
}
