//! What the benchmarks measure with. It reads `/proc`, so it needs Linux.

use std::{collections::HashMap, ffi::OsString, fs};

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

/// The proportional set size of a process and its descendants.
pub fn megabytes(pid: u32) -> f64 {
    sum(pid, "smaps_rollup", |text| text.split_once("\nPss:")?.1.split_whitespace().next()?.parse().ok()) * 1024.0 / 1e6
}

/// Their user and system time, with that of children which have ended, in ticks of 10 ms.
pub fn cpu_seconds(pid: u32) -> f64 {
    let ticks =
        |text: &str| text.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|it| it.parse::<f64>().ok()).sum();
    sum(pid, "stat", ticks) / TICKS_PER_SECOND
}

/// The CPU time, in ms, that a process takes during `work`. It is finer than [`cpu_seconds`], but misses children and
/// threads that end meanwhile.
pub async fn cpu_ms_during(pid: u32, work: impl Future<Output = ()>) -> f64 {
    let before = nanoseconds_by_thread(pid);
    work.await;
    let spent = nanoseconds_by_thread(pid).into_iter().map(|(thread, now)| now - before.get(&thread).unwrap_or(&0));
    spent.sum::<u64>() as f64 / 1e6
}

fn nanoseconds_by_thread(pid: u32) -> HashMap<OsString, u64> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let time = |path| fs::read_to_string(path).ok()?.split(' ').next()?.parse().ok();
    threads.filter_map(|thread| Some((thread.file_name(), time(thread.path().join("schedstat"))?))).collect()
}

/// The value that this share of the others lies below.
pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share) as usize).min(values.len() - 1)]
}

/// The middle value.
pub fn median(values: Vec<f64>) -> f64 {
    quantile(values, 0.5)
}

/// A benchmark's size, which this environment variable may change.
pub fn size(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |size| size.parse().unwrap())
}
