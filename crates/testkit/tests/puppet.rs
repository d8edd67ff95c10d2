//! The puppet does what a test tells it to.

use std::process::Stdio;

use jucode_testkit::{Daemon, Puppet};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;

#[tokio::test]
async fn a_puppet_reads_writes_and_misbehaves_as_told() {
    let daemon = Daemon::new().await;
    let mut puppet = Puppet::new(&daemon);
    let mut command = Command::new(&puppet.path);
    command.args(["a b", ""]).env_clear().env("NAME", "x=y").current_dir(&daemon.project);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut process = puppet.started().await;
    assert_eq!((Some(process.pid), &*process.env["NAME"]), (child.id(), "x=y"));
    assert_eq!(process.args, ["a b", ""]);

    child.stdin.as_mut().unwrap().write_all(b"{\"n\":1}\n{\"n\":2}\n").await.unwrap();
    process.take(json!({"n": 2})).await;
    assert_eq!(process.take(json!({})).await, json!({"n": 1}));
    process.ignore_sigterm().await;
    let grandchild = process.leave_grandchild().await;
    process.write(json!("last")).await;
    process.exit(3, "it's 100% over\n").await;

    assert_eq!(child.wait().await.unwrap().code(), Some(3));
    let (mut line, mut words) = (String::new(), [0; 15]);
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).await.unwrap();
    child.stderr.as_mut().unwrap().read_exact(&mut words).await.unwrap();
    assert_eq!((&*line, &words), ("\"last\"\n", b"it's 100% over\n"));
    assert!(!process.is_alive() && daemon.processes().iter().any(|process| process.pid == grandchild));
}
