//! The process table from `ps`, for macOS.
#![cfg_attr(target_os = "linux", allow(dead_code, reason = "only the parser is tested on Linux"))]

use std::process::Command;

use super::{Identity, Process};
use crate::environment::MARK_VARIABLE;

const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

pub(crate) fn list() -> Vec<Process> {
    run(&["-A", "-E", "-ww"])
}

pub(crate) fn started(pid: u32) -> Option<u64> {
    Some(run(&["-p", &pid.to_string()]).first()?.id.started)
}

/// Start times are dates here, so they hold across boots.
pub(crate) fn boot() -> String {
    String::new()
}

fn run(selection: &[&str]) -> Vec<Process> {
    let mut ps = Command::new("/bin/ps");
    ps.args(selection).args(["-o", "pid=,ppid=,pgid=,state=,lstart=,command="]);
    match ps.env_clear().env("LC_ALL", "C").env("TZ", "UTC").output() {
        Ok(output) => String::from_utf8_lossy(&output.stdout).lines().filter_map(parse_row).collect(),
        Err(error) => {
            tracing::warn!(%error, "cannot list processes");
            Vec::new()
        }
    }
}

fn parse_row(row: &str) -> Option<Process> {
    let mut words = row.split_whitespace();
    let mut number = || words.next()?.parse().ok();
    let (pid, parent, leader) = (number()?, number()?, number()?);
    let zombie = words.next()?.starts_with('Z');
    let started = parse_date(&mut words)?;
    // The environment follows the arguments, which may name the variable too.
    let marks = words.rev().find_map(|word| word.strip_prefix(MARK_VARIABLE)?.strip_prefix('='));
    Some(Process { id: Identity { pid, started }, parent, leader, zombie, marks: marks.unwrap_or_default().to_owned() })
}

/// Reads `Fri Dec 25 05:44:15 2026`. Months count as 31 days: only order and short distances matter.
fn parse_date<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<u64> {
    let month = words.nth(1)?;
    let month = MONTHS.iter().position(|name| *name == month)? as u64;
    let day: u64 = words.next()?.parse::<u8>().ok()?.into();
    let seconds =
        words.next()?.splitn(3, ':').try_fold(0, |sum, part| Some(sum * 60 + u64::from(part.parse::<u8>().ok()?)))?;
    let year: u64 = words.next()?.parse::<u16>().ok()?.into();
    Some((((year * 12 + month) * 31 + day) * 86_400 + seconds) * 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_give_relations_marks_and_ordered_start_times() {
        let shell =
            parse_row("  501     1   501 Ss   Fri Dec  4 23:59:59 2026     sh -c a b JUCODE_PROCESS_MARKS=o.1.2. X=y")
                .unwrap();
        let child = parse_row("  502   501   501 Z+   Sat Dec  5 00:00:01 2026     (sleep)").unwrap();
        assert_eq!(
            (shell.id.pid, shell.parent, shell.leader, shell.zombie, &*shell.marks),
            (501, 1, 501, false, "o.1.2.")
        );
        assert_eq!((child.id.pid, child.parent, child.leader, child.zombie, &*child.marks), (502, 501, 501, true, ""));
        assert_eq!(child.id.started - shell.id.started, 200);
    }

    #[test]
    fn the_rest_of_a_multi_line_argument_is_no_row() {
        for row in ["", "echo done", "1 2 3", "1 2 3 S Fri Dez 4 00:00:00 2026 x"] {
            assert_eq!(parse_row(row), None);
        }
    }
}
