//! Times `fs_list` and `git_status` on 100,000 files, beside plain `git status`. Fails if one takes over a second.
//!
//! `$JUCODE` names the binary; without it, the one of this profile is built.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
    time::{Duration, Instant},
};

use jucode_testkit::{Client, Daemon};
use serde_json::json;

const FILES: usize = 100_000;
const RUNS: usize = 5;
const TARGET: Duration = Duration::from_secs(1);

#[tokio::main]
async fn main() -> ExitCode {
    println!("{FILES} files, median of {RUNS} runs, in ms");
    println!("{:<8}{:<11}{:>9}{:>12}{:>12}", "layout", "state", "fs_list", "git_status", "plain git");
    let mut slowest = Duration::ZERO;
    for layout in ["spread", "flat"] {
        let daemon = Daemon::started().await;
        let files: Vec<_> = (0..FILES).map(|index| daemon.project.join(file_name(layout, index))).collect();
        // Few different contents, so that git has few objects to write.
        files.iter().enumerate().for_each(|(index, file)| write(file, &format!("{}\n", index % 100)));
        let mut client = daemon.connect().await;
        client.call("project_add", json!({"path": daemon.project})).await;
        let mut measure = async |state, changed| {
            let [list, status, plain] = times(&daemon, &mut client, changed).await;
            println!(
                "{layout:<8}{state:<11}{:>9}{:>12}{:>12}",
                list.as_millis(),
                status.as_millis(),
                plain.as_millis()
            );
            slowest = slowest.max(list).max(status);
        };

        git(&daemon, &["init"]);
        write(&daemon.project.join(".git/info/exclude"), "*.log\n");
        write(&daemon.project.join("build.log"), "");
        measure("untracked", true).await;
        git(&daemon, &["add", "--all"]);
        git(&daemon, &["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--quiet", "-m", "First"]);
        measure("clean", false).await;
        files.iter().step_by(10).for_each(|file| write(file, "changed\n"));
        measure("modified", true).await;
    }
    println!("slowest: {} ms; target: {} ms", slowest.as_millis(), TARGET.as_millis());
    if slowest <= TARGET { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn file_name(layout: &str, index: usize) -> PathBuf {
    let folder = if layout == "flat" { String::new() } else { format!("{}/{}", index % 40, index / 40 % 25) };
    Path::new(&folder).join(format!("file-{index}.txt"))
}

fn write(file: &Path, text: &str) {
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, text).unwrap();
}

fn git(daemon: &Daemon, args: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", env::var_os("PATH").unwrap()).env("HOME", &daemon.home);
    assert!(git.current_dir(&daemon.project).args(args).output().unwrap().status.success());
}

/// The medians of `fs_list`, `git_status` and plain git.
async fn times(daemon: &Daemon, client: &mut Client, changed: bool) -> [Duration; 3] {
    let mut times: [Vec<Duration>; 3] = Default::default();
    for _ in 0..RUNS {
        let start = Instant::now();
        let listing = client.call("fs_list", json!({"path": daemon.project})).await;
        let listed = Instant::now();
        let status = client.call("git_status", json!({"path": daemon.project})).await;
        let answered = Instant::now();
        git(daemon, &["--no-optional-locks", "status", "--porcelain", "--untracked-files=all"]);
        for (times, time) in times.iter_mut().zip([listed - start, answered - listed, answered.elapsed()]) {
            times.push(time);
        }
        assert!(listing["entries"].as_array().unwrap().iter().all(|entry| entry["name"] != "build.log"));
        assert_eq!(status["files"] != json!([]), changed);
    }
    times.map(|mut times| {
        times.sort();
        times[RUNS / 2]
    })
}
