//! Runs a trivial cell in a warm Python kernel, through the daemon and through `jupyter_client`.
//!
//! Fails if the daemon adds more than the target. `$JUCODE` names the binary; without it, the one of this profile is
//! built. `$CELLS` sets how many are run.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, ExitCode, Stdio},
    time::Instant,
};

use jucode_testkit::measure::{median, size};
use jucode_testkit::{Client, Daemon};
use serde_json::json;

const CODE: &str = "1 + 1";
const WARM_UP: usize = 20;
const TARGET_MS: f64 = 2.0;

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let cells = size("CELLS", 500);
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"sandbox": "workspace-write"})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let mut jupyter = Command::new("/usr/bin/python3");
    jupyter.args(["-c", include_str!("through_jupyter.py")]).env_clear().env("HOME", &daemon.home);
    jupyter.env("PYDEVD_DISABLE_FILE_VALIDATION", "1");
    let mut jupyter = jupyter.current_dir(&daemon.home).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(jupyter.stdout.take().unwrap()).lines();

    // In turns, so that other load on the machine falls on both alike.
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..WARM_UP + cells {
        ours.push(run_cell(&mut client, &session).await);
        writeln!(jupyter.stdin.as_ref().unwrap(), "{CODE}").unwrap();
        theirs.push(answers.next().unwrap().unwrap().parse().unwrap());
    }
    assert!(jupyter.wait().unwrap().success());
    let [ours, theirs] = [ours, theirs].map(|mut times| median(times.split_off(WARM_UP)));
    println!(
        "the median of {cells} runs of `{CODE}`: {ours:.2} ms through the daemon, {theirs:.2} ms through jupyter_client"
    );
    println!("added: {:.2} ms; target: {TARGET_MS} ms", ours - theirs);
    if ours - theirs <= TARGET_MS { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

async fn run_cell(client: &mut Client, session: &str) -> f64 {
    let began = Instant::now();
    let accepted = client.call("cell_run", json!({"session": session, "language": "python", "code": CODE})).await;
    let finished = client.take(json!({"type": "cell_finished", "cell": accepted["cell"]})).await;
    let elapsed = began.elapsed();
    assert_eq!(finished["status"], "ok", "{finished}");
    client.forget_frames();
    elapsed.as_secs_f64() * 1e3
}
