//! Approvals, with a terminal and without one.

use jucode_testkit::{Daemon, Step, bash, gate, say, script};
use serde_json::json;

use super::{Program, command, daemon_and_session, ok, send};
use crate::support::json_lines;

fn send_at_terminal(daemon: &Daemon, steps: &[Step]) -> Program {
    Program::at_terminal(command(daemon, &["send", "last", &script("go", steps)]).env("NO_COLOR", "1"))
}

fn made(daemon: &Daemon, names: &[&str]) -> Vec<bool> {
    names.iter().map(|name| daemon.project.join(name).exists()).collect()
}

async fn first_action(daemon: &Daemon) -> String {
    json_lines(&ok(daemon, &["actions", "--json"]).await)[0][0]["id"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_terminal_is_asked_yes_no_or_always() {
    let (daemon, _) = daemon_and_session("manual").await;
    let steps = [bash("touch a"), bash("touch b"), bash("touch c"), bash("touch d"), say("Done.")];
    let mut program = send_at_terminal(&daemon, &steps);
    for answer in ["what?\n", "y\n", "no\n", "A\n"] {
        program.err.until("Allow?").await;
        program.press(answer);
    }
    let ended = program.end().await;
    assert_eq!((ended.code, ended.out.as_str(), ended.err.matches("Allow?").count()), (0, "Done.\n", 4));
    assert_eq!(made(&daemon, &["a", "b", "c", "d"]), [true, false, true, true]);
    assert!(!ended.err.contains('\x1b'), "NO_COLOR holds: {:?}", ended.err);
}

#[tokio::test]
async fn only_the_terminal_gets_colours() {
    let (daemon, _) = daemon_and_session("full-access").await;
    let message = script("go", &[bash("true"), say("Done.")]);
    let ended = Program::at_terminal(&mut command(&daemon, &["send", "last", &message])).end().await;
    assert!(ended.out == "Done.\n" && ended.err.contains("\x1b[1mbash"), "{ended:?}");
}

#[tokio::test]
async fn what_was_typed_ahead_answers_nothing() {
    let (daemon, _) = daemon_and_session("manual").await;
    let mut program = send_at_terminal(&daemon, &[gate("typed").then(bash("touch a"))]);
    program.press("yes\n");
    program.err.until("yes\r\n").await;
    daemon.model.open("typed");
    program.err.until("Allow?").await;
    program.press("n\n");
    assert_eq!((program.end().await.code, made(&daemon, &["a"])), (0, vec![false]));
}

#[tokio::test]
async fn a_question_is_withdrawn_when_another_client_answers() {
    let (daemon, session) = daemon_and_session("manual").await;
    let mut other = daemon.connect().await;
    let mut program = send_at_terminal(&daemon, &[bash("touch a")]);
    program.err.until("Allow?").await;
    let request = other.take(json!({"type": "approval_request"})).await;
    other.call("approve", json!({"session": session, "call_id": request["call_id"], "decision": "allow"})).await;
    program.err.until("Allowed in another client").await;
    assert_eq!((program.end().await.code, made(&daemon, &["a"])), (0, vec![true]));
}

#[tokio::test]
async fn ctrl_d_puts_a_question_off() {
    let (daemon, _) = daemon_and_session("manual").await;
    let mut program = send_at_terminal(&daemon, &[bash("touch a"), say("Later.")]);
    program.err.until("Allow?").await;
    program.press("\x04");
    let ended = program.end().await;
    assert_eq!((ended.code, ended.out.as_str()), (0, "Later.\n"));
    ok(&daemon, &["deny", &first_action(&daemon).await]).await;
    assert_eq!((ok(&daemon, &["actions", "--json"]).await.as_str(), made(&daemon, &["a"])), ("[]\n", vec![false]));
}

#[tokio::test]
async fn without_a_terminal_an_approval_is_deferred_and_can_be_allowed() {
    let (daemon, _) = daemon_and_session("manual").await;
    let mut watcher = Program::start(&daemon, &["watch", "last", "--json"]);
    watcher.out.until("attended").await;
    let ended = send(&daemon, &[bash("touch a")]).end().await;
    let action = first_action(&daemon).await;
    assert!(ended.code == 0 && ended.err.contains(&format!("jucode session allow {action}")), "{ended:?}");
    assert!(ok(&daemon, &["actions"]).await.contains("touch a"));
    assert_eq!(made(&daemon, &["a"]), [false]);

    ok(&daemon, &["allow", &action]).await;
    watcher.out.until("action_decided").await;
    assert_eq!(made(&daemon, &["a"]), [true]);
}

#[tokio::test]
async fn mode_changes_what_asks_even_in_a_closed_session() {
    let (daemon, _) = daemon_and_session("manual").await;
    ok(&daemon, &["close", "last"]).await;
    ok(&daemon, &["mode", "last", "full-access"]).await;
    assert_eq!((send(&daemon, &[bash("touch a")]).end().await.code, made(&daemon, &["a"])), (0, vec![true]));
}
