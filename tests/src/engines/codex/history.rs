//! Threads that Codex has saved, has not saved, or holds elsewhere.

use std::{fs, path::Path, process::Stdio};

use jucode_testkit::{API_KEY, Daemon, eventually, real_engines, say, script, text_of, within};
use serde_json::json;
use tokio::process::Command;

use super::{begin, command, daemon, last_request, sandboxed};
use crate::engines::support::{assert_has, assert_says, close, said};

/// Runs one turn as a user does in a terminal.
async fn codex_exec(daemon: &Daemon, codex_home: &Path, cwd: &Path, message: &str) {
    let mut codex = Command::new(real_engines().join("codex"));
    codex.args(["exec", "--skip-git-repo-check", message]).current_dir(cwd).stdin(Stdio::null()).kill_on_drop(true);
    codex.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &daemon.home);
    codex.env("CODEX_HOME", codex_home).env("SCRIPTED_KEY", API_KEY);
    let output = within("codex exec ends", codex.output()).await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[tokio::test]
async fn a_conversation_that_the_daemon_never_hosted_is_listed_and_opened() {
    let (mut daemon, _) = daemon().await;
    let (codex_home, cwd) = (daemon.home.join("moved"), daemon.project.join("a.user/my \"app\""));
    fs::rename(daemon.home.join(".codex"), &codex_home).unwrap();
    fs::create_dir_all(&cwd).unwrap();
    let message = script("Remember this\n", &[sandboxed("echo wading"), say("heron")]);
    codex_exec(&daemon, &codex_home, &cwd, &message).await;
    daemon.env("CODEX_HOME", &codex_home).start().await;
    let mut client = daemon.connect().await;

    assert_eq!(client.call("session_history", json!({"cwd": daemon.project})).await["sessions"], json!([]));
    let saved = client.call("session_history", json!({"cwd": cwd})).await["sessions"].take();
    assert_has(&saved, json!([{"engine": "codex", "title": "Remember this", "open": false, "entries": null}]));
    assert_eq!(daemon.running("app-server"), 0);
    let session = saved[0]["session"].as_str().unwrap();
    let elsewhere = json!({"session": session, "engine": "codex", "cwd": daemon.project});
    assert_eq!(client.refusal("session_open", elsewhere).await["code"], "not_found");

    client.call("session_open", json!({"session": session, "engine": "codex", "cwd": cwd})).await;
    let card = json!({"command": "echo wading", "exit_code": 0, "stdout": "wading\n", "stderr": ""}).to_string();
    let items = json!([{"content": message}, {"name": "bash", "output": card}, {"content": "heron"}]);
    assert_has(&json!(client.transcript(session).await), items);
    client.turn(session, &[say("again")]).await;
    assert!(last_request(&daemon).to_string().contains("Remember this"));
}

#[tokio::test]
async fn a_thread_that_was_never_saved_goes_on_as_a_new_one_under_the_same_session() {
    let (daemon, mut client, session) = begin("manual").await;
    close(&mut client, &session).await;
    client.turn(&session, &[say("heron")]).await;
    close(&mut client, &session).await;
    assert_eq!(text_of(&client.turn(&session, &[say("again")]).await), "again");

    assert_eq!(daemon.model.turn_requests()[1].user_messages().iter().filter(|it| it.contains("heron")).count(), 1);
    assert_eq!(said(&client.transcript(&session).await, "assistant"), ["heron", "again"]);
    let history = client.call("session_history", json!({"cwd": daemon.project})).await;
    assert_has(&history["sessions"], json!([{"session": session}]));
}

#[tokio::test]
async fn a_name_is_shared_both_ways_and_a_thread_that_is_open_elsewhere_is_refused() {
    let (first, mut holder, session) = begin("manual").await;
    holder.turn(&session, &[say("heron")]).await;
    holder.call("session_meta", json!({"session": session, "title": "Birds"})).await;
    holder.turn(&session, &[say("named")]).await;

    let (mut second, _) = daemon().await;
    second.env("CODEX_HOME", first.home.join(".codex")).start().await;
    let mut client = second.connect().await;
    let open = json!({"session": session, "engine": "codex", "cwd": first.project});
    let refusal = client.refusal("session_open", open.clone()).await;
    assert_says(&refusal, "open elsewhere");
    assert_eq!(client.call("session_list", json!({})).await["sessions"], json!([]));
    let history = client.call("session_history", json!({"cwd": first.project})).await;
    assert_has(&history["sessions"], json!([{"session": session, "title": "Birds"}]));

    close(&mut holder, &session).await;
    client.call("session_open", open).await;
    client.take(json!({"type": "sessions", "sessions": [{"session": session, "title": "Birds"}]})).await;
    command(&mut client, &session, "/rename Wading birds").await;
    client.take(json!({"type": "sessions", "sessions": [{"title": "Wading birds"}]})).await;
    let names = || fs::read_to_string(first.home.join(".codex/session_index.jsonl")).unwrap();
    eventually("Codex has the name", || names().contains("Wading birds")).await;
    close(&mut client, &session).await;
}
