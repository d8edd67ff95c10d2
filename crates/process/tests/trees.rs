//! Real process trees, ended every way that they can be.
#![allow(clippy::unwrap_used, clippy::expect_used)]

use std::process::Stdio;

use jucode_config::Home;
use jucode_process::{Scope, Supervisor, Tree, sweep};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStdout, Command};

/// Children that hide in each known way. Every one holds the output pipe, so its end of file proves them all gone.
const HIDERS: &str = r#"
    (trap '' TERM; echo up; exec sleep 600) &
    (set -m; sh -c 'echo up; exec sleep 600' &) &
    (env -i /bin/sh -c 'echo up; exec /bin/sleep 600' &) &
    (perl -MPOSIX -e '$| = 1; setsid; print "up\n"; sleep 600' &) &
"#;

fn home() -> (tempfile::TempDir, Home) {
    let directory = tempfile::tempdir().unwrap();
    let home = Home::at(directory.path());
    (directory, home)
}

async fn shell(scope: &Scope, script: &str) -> (Tree, BufReader<ChildStdout>) {
    let mut command = Command::new("bash");
    command.args(["-c", script]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    command.env("CLAUDECODE", "1").env("CLAUDE_CONFIG_DIR", "/kept");
    let mut tree = scope.spawn(command).await.unwrap();
    let output = BufReader::new(tree.stdout.take().unwrap());
    (tree, output)
}

async fn hiders(scope: &Scope, then: &str) -> (Tree, BufReader<ChildStdout>) {
    let (tree, mut output) = shell(scope, &format!("{HIDERS}{then}")).await;
    for _ in 0..4 {
        assert_eq!(output.read_line(&mut String::new()).await.unwrap(), "up\n".len());
    }
    (tree, output)
}

async fn rest(mut output: BufReader<ChildStdout>) -> String {
    let mut text = String::new();
    let read = tokio::time::timeout(std::time::Duration::from_secs(20), output.read_to_string(&mut text));
    read.await.expect("a process still holds the pipe").unwrap();
    text
}

#[tokio::test]
async fn ending_a_tree_finds_every_descendant_and_spares_its_neighbour() {
    let (_directory, home) = home();
    let scope = Supervisor::new(&home).scope();
    let (mut neighbour, answer) = shell(&scope, "read; echo alive $CLAUDECODE $CLAUDE_CONFIG_DIR").await;
    let (mut tree, output) = hiders(&scope, "sleep 600").await;
    tree.end().await;
    assert_eq!(rest(output).await, "");
    neighbour.stdin = None;
    assert_eq!(rest(answer).await, "alive /kept\n");
}

#[tokio::test]
async fn dropping_a_tree_ends_it() {
    let (_directory, home) = home();
    let (tree, output) = hiders(&Supervisor::new(&home).scope(), "sleep 600").await;
    drop(tree);
    assert_eq!(rest(output).await, "");
}

#[tokio::test]
async fn released_leftovers_end_with_their_scope() {
    let (_directory, home) = home();
    let scope = Supervisor::new(&home).scope();
    let (mut tree, output) = hiders(&scope, "exit 3").await;
    assert_eq!(tree.wait().await.unwrap().code(), Some(3));
    tree.release().await;
    scope.end().await;
    assert_eq!(rest(output).await, "");
}

#[tokio::test]
async fn a_sweep_ends_only_what_a_dead_owner_of_its_own_home_left() {
    let ((_first, home), (_second, crashed)) = (home(), home());
    let scope = Supervisor::new(&home).scope();
    let (mut tree, output) = hiders(&scope, "exec sleep 600").await;
    sweep(&home).await;
    sweep(&crashed).await;
    tokio::select! {
        biased;
        status = tree.wait() => panic!("a living owner's child ended: {status:?}"),
        () = tokio::task::yield_now() => {}
    }

    // An unlocked copy of the record is what a crash leaves.
    let record = std::fs::read_dir(home.root().join("run")).unwrap().next().unwrap().unwrap();
    let copy = crashed.root().join("run").join(record.file_name());
    std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
    std::fs::copy(record.path(), &copy).unwrap();
    sweep(&crashed).await;
    assert_eq!(rest(output).await, "");
    assert!(!copy.exists());
}

#[tokio::test]
async fn an_unused_supervisor_writes_nothing() {
    let (directory, home) = home();
    Supervisor::new(&home).scope().end().await;
    sweep(&home).await;
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
}
