//! What a process and its descendants use.

use std::fs;

const TICKS_PER_SECOND: f64 = 100.0;

fn tree(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    children.split_whitespace().flat_map(|child| tree(child.parse().unwrap())).chain([pid]).collect()
}

fn sum(pid: u32, file: &str, value: impl Fn(&str) -> Option<f64>) -> f64 {
    tree(pid).into_iter().filter_map(|pid| value(&fs::read_to_string(format!("/proc/{pid}/{file}")).ok()?)).sum()
}

/// Proportional set size.
pub(crate) fn megabytes(pid: u32) -> f64 {
    sum(pid, "smaps_rollup", |text| text.split_once("\nPss:")?.1.split_whitespace().next()?.parse().ok()) * 1024.0 / 1e6
}

/// User and system time, with that of children which have ended.
pub(crate) fn cpu_seconds(pid: u32) -> f64 {
    let ticks =
        |text: &str| text.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|it| it.parse::<f64>().ok()).sum();
    sum(pid, "stat", ticks) / TICKS_PER_SECOND
}
