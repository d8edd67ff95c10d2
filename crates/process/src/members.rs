//! Decides which rows of the process table belong to a tree, a scope or an owner.

use std::collections::HashSet;

use crate::environment::is_marked;
use crate::system::{Identity, Process};

/// A session whose leader is gone still counts if a member began this soon after the leader (in 1/100 s).
/// Any later, and the leader's pid may have gone to a stranger who has since left too.
const PID_REUSE_HORIZON: u64 = 500;

/// The processes to end: those under a mark, those known by identity, and their relatives.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) mark: String,
    pub(crate) known: Vec<Identity>,
}

impl Target {
    /// The living members. `own_pid`, its ancestors and what hangs only from those are never among them.
    pub(crate) fn members(&self, table: &[Process], own_pid: u32) -> Vec<Identity> {
        let spared = ancestry(table, own_pid);
        let (mut members, mut others): (Vec<&Process>, Vec<&Process>) = table
            .iter()
            .filter(|process| process.id.pid > 1 && !spared.iter().any(|kept| kept.id == process.id))
            .partition(|process| self.names(process, table));
        let mut pids = HashSet::new();
        let mut leaders = HashSet::new();
        let mut visited = 0;
        while visited < members.len() {
            for member in &members[visited..] {
                pids.insert(member.id.pid);
                if member.leader > 1 && !spared.iter().any(|kept| kept.leader == member.leader) {
                    leaders.insert(member.leader);
                }
            }
            visited = members.len();
            members
                .extend(others.extract_if(.., |other| pids.contains(&other.parent) || leaders.contains(&other.leader)));
        }
        members.iter().filter(|member| !member.zombie).map(|member| member.id).collect()
    }

    fn names(&self, process: &Process, table: &[Process]) -> bool {
        let lost_its_leader = |leader: &Identity| {
            process.leader == leader.pid
                && (leader.started..leader.started.saturating_add(PID_REUSE_HORIZON)).contains(&process.id.started)
                && !table.iter().any(|other| other.id.pid == leader.pid)
        };
        is_marked(&process.marks, &self.mark)
            || self.known.iter().any(|known| *known == process.id || lost_its_leader(known))
    }
}

fn ancestry(table: &[Process], mut pid: u32) -> Vec<&Process> {
    let mut line: Vec<&Process> = Vec::new();
    while let Some(process) = table.iter().find(|process| process.id.pid == pid).filter(|found| !line.contains(found)) {
        line.push(process);
        pid = process.parent;
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN_PID: u32 = 3;

    /// Rows are pid, start, parent, leader and marks; the tree's root was pid 10, started at 1000.
    fn members(rows: &[(u32, u64, u32, u32, &str)]) -> Vec<u32> {
        let row = |&(pid, started, parent, leader, marks): &(u32, u64, u32, u32, &str)| Process {
            id: Identity { pid, started },
            parent,
            leader,
            zombie: false,
            marks: marks.to_owned(),
        };
        let table: Vec<Process> = rows.iter().map(row).collect();
        let target = Target { mark: "o.1.".to_owned(), known: vec![Identity { pid: 10, started: 1000 }] };
        let mut pids: Vec<u32> = target.members(&table, OWN_PID).iter().map(|member| member.pid).collect();
        pids.sort_unstable();
        pids
    }

    #[test]
    fn members_are_found_by_identity_ancestry_session_and_mark() {
        let table = [
            (13, 9000, 11, 13, ""),
            (10, 1000, 3, 10, ""),
            (11, 9000, 10, 11, ""),
            (12, 9000, 1, 10, ""),
            (14, 9000, 1, 14, "outer.1.1.:o.1.7."),
            (20, 9000, 3, 20, "o.12.1."),
        ];
        assert_eq!(members(&table), [10, 11, 12, 13, 14]);
    }

    #[test]
    fn a_reused_pid_is_a_stranger() {
        assert_eq!(members(&[(10, 7000, 1, 10, ""), (11, 7001, 10, 10, "")]), [0; 0]);
        assert_eq!(members(&[(11, 7001, 1, 10, "")]), [0; 0]);
        assert_eq!(members(&[(11, 1001, 1, 10, "")]), [11]);
    }

    #[test]
    fn we_and_our_ancestors_are_spared_even_when_marked() {
        let table = [(2, 5, 1, 2, "o.1.1."), (3, 6, 2, 2, "o.1.1."), (4, 7, 2, 2, "o.1.1."), (5, 8, 2, 2, "")];
        assert_eq!(members(&table), [4]);
    }
}
