//! `--help` and completions.

use std::fs;

use jucode_testkit::{Daemon, bash, script};
use tokio::process::Command;

use super::{end_of, run};

const MANUAL: &str = include_str!("../../../docs/command-line.md");

/// The lines under a heading of a short help.
fn section<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    help.lines().skip_while(move |line| *line != heading).skip(1).take_while(|line| !line.is_empty())
}

/// Whether a row holds only an explanation, or more of one.
fn is_text(row: &str) -> bool {
    row.starts_with(&" ".repeat(10))
}

#[tokio::test]
async fn every_command_and_argument_is_explained() {
    let daemon = Daemon::new().await;
    let mut commands: Vec<Vec<String>> = vec![Vec::new()];
    while let Some(command) = commands.pop() {
        let words: Vec<_> = command.iter().map(String::as_str).chain(["-h"]).collect();
        let help = run(&daemon, &words).await.ok();
        assert!(!help.starts_with("Usage"), "{command:?} does not say what it does");
        let rows: Vec<_> = ["Commands:", "Arguments:", "Options:"].iter().flat_map(|it| section(&help, it)).collect();
        for (at, row) in rows.iter().enumerate() {
            let beside = row.trim().split_once("  ").is_some_and(|(_, text)| !text.trim().starts_with('['));
            let is_explained = beside || is_text(row) || rows.get(at + 1).is_some_and(|next| is_text(next));
            assert!(is_explained, "{command:?} does not explain {row}");
        }
        let names = section(&help, "Commands:").filter(|row| !is_text(row));
        let names = names.filter_map(|row| row.split_whitespace().next());
        for name in names.filter(|name| *name != "help") {
            assert!(!command.is_empty() || MANUAL.contains(&format!("`jucode {name}")), "the manual lacks {name}");
            commands.push([&command[..], &[name.to_owned()]].concat());
        }
    }
}

#[tokio::test]
async fn bash_completes_commands_and_flags() {
    let daemon = Daemon::new().await;
    let script = daemon.home.join("jucode.bash");
    fs::write(&script, run(&daemon, &["completions", "bash"]).await.ok()).unwrap();
    let complete = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _jucode jucode "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}""#;
    for (typed, offered) in [
        ("jucode doc", "doctor"),
        ("jucode daemon install --with", "--with-keys"),
        ("jucode session new --mode auto-", "auto-edit"),
    ] {
        let mut bash = Command::new("bash");
        assert_eq!(end_of(bash.args(["-c", complete]).arg(&script).args(typed.split(' '))).await.ok().trim(), offered);
    }
}

#[tokio::test]
async fn a_likely_slip_is_answered_with_what_to_type() {
    let daemon = Daemon::started().await;
    for (typed, tip) in [
        (&["fix the tests"][..], "jucode run TASK"),
        (&["status"], "jucode daemon status"),
        (&["daemon", "stop"], "jucode daemon uninstall"),
        (&["session", "send", "fix the tests"], "name a session before the text"),
    ] {
        let ended = run(&daemon, typed).await;
        assert!(ended.code != 0 && ended.err.contains(tip), "{ended:?}");
    }
}

#[tokio::test]
async fn both_names_of_the_mode_flag_work_everywhere() {
    let daemon = Daemon::started().await;
    let task = |file| script("go", &[bash(&format!("touch {file}"))]);
    run(&daemon, &["run", "--mode", "full-access", &task("one")]).await.ok();
    let session = run(&daemon, &["session", "new", "--approval-mode", "full-access"]).await.ok();
    run(&daemon, &["session", "send", session.trim(), &task("two")]).await.ok();
    assert!(daemon.project.join("one").exists() && daemon.project.join("two").exists());
}
