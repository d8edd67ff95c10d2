//! A conversation in its engine's own terminal interface, with the real programs on a pty.

use std::fs;

use jucode_testkit::{API_KEY, Client, Daemon, Puppet, Signal, eventually, repeat, say, script, stall, text_of};
use serde_json::{Value, json};

use super::support::*;
use crate::terminals::term::Term;

struct Chat {
    daemon: Daemon,
    client: Client,
    session: String,
    /// What the interface shows once it takes a message.
    ready: &'static str,
}

impl Chat {
    async fn built_in() -> Self {
        Self::start((Daemon::new().await, json!({"options": {"approval_mode": "manual"}})), "scripted").await
    }

    async fn claude() -> Self {
        let (daemon, fields) = super::claude::daemon().await;
        let settled = json!({
            "hasCompletedOnboarding": true,
            "projects": {daemon.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
            "customApiKeyResponses": {"approved": [&API_KEY[API_KEY.len() - 20..]]},
        });
        fs::write(daemon.home.join(".claude.json"), settled.to_string()).unwrap();
        Self::start((daemon, fields), "manual mode").await
    }

    async fn codex() -> Self {
        let (daemon, fields) = super::codex::daemon().await;
        let config = daemon.home.join(".codex/config.toml");
        let trust = format!("\n[projects.{}]\ntrust_level = \"trusted\"\n", json!(daemon.project));
        fs::write(&config, fs::read_to_string(&config).unwrap() + &trust).unwrap();
        Self::start((daemon, fields), "scripted").await
    }

    async fn start((mut daemon, fields): (Daemon, Value), ready: &'static str) -> Self {
        daemon.env("CLAUDECODE", "1").env("CLAUDE_CODE_CHILD_SESSION", "1").start().await;
        let mut client = daemon.connect().await;
        let session = create(&daemon, &mut client, &fields).await;
        Self { daemon, client, session, ready }
    }

    fn named(&self) -> Value {
        json!({"session": self.session})
    }

    async fn enter(&mut self) -> Term {
        let term = Term::of(&self.client.call("session_tui", self.named()).await);
        self.client.take(json!({"type": "surface", "session": self.session, "surface": "tui", "term": term.id})).await;
        term
    }

    /// Types a message, and waits until the engine has saved the reply, which is not in the message as it is shown.
    async fn converse(&mut self, term: &mut Term, words: &str) {
        term.until_shown(&mut self.client, self.ready).await;
        let message = script(words, &[say("typed-").then(say("reply"))]);
        term.press(&mut self.client, &format!("\x1b[200~{message}\x1b[201~")).await;
        term.until_shown(&mut self.client, words).await;
        term.press(&mut self.client, "\r").await;
        term.until_shown(&mut self.client, "typed-reply").await;
        eventually("the reply is saved", || has_saved(&self.daemon.home, "typed-reply")).await;
    }

    /// Returns the transcript that follows the way back.
    async fn back(&mut self) -> Vec<Value> {
        let back = self.client.take(json!({"type": "surface", "surface": "gui"})).await;
        let seq = back["seq"].as_u64().unwrap() + 1;
        self.client.take(json!({"type": "transcript", "seq": seq})).await["items"].as_array().unwrap().clone()
    }

    async fn goes_on_after(&mut self, words: &str) {
        assert_eq!(text_of(&self.client.turn(&self.session, &[say("back")]).await), "back");
        let read = self.daemon.model.turn_requests().pop().unwrap().user_messages();
        assert_eq!(read.iter().filter(|message| message.contains(words)).count(), 1, "{read:?}");
    }

    async fn there_and_back(mut self) {
        self.client.turn(&self.session, &[say("first-reply")]).await;
        let mut term = self.enter().await;
        assert!(engine_pids(&self.daemon).is_empty());
        term.until_shown(&mut self.client, "first-reply").await;
        self.converse(&mut term, "from-the-terminal").await;
        self.client.call("term_close", term.named()).await;
        assert_eq!(said(&self.back().await, "assistant"), ["first-reply", "typed-reply"]);
        assert!(!self.client.frames.iter().any(|frame| frame["type"] == "session_closed"));
        self.goes_on_after("from-the-terminal").await;
    }

    /// Nothing was saved before the terminal, and the daemon is gone before the terminal is.
    async fn begins_there_and_outlasts(mut self, signal: Signal) {
        let mut term = self.enter().await;
        self.converse(&mut term, "from-the-terminal").await;
        self.daemon.signal(signal).await;
        self.daemon.start().await;
        self.client = self.daemon.connect().await;
        assert_eq!(said(&self.client.transcript(&self.session).await, "assistant"), ["typed-reply"]);
        self.goes_on_after("from-the-terminal").await;
    }
}

fn has_saved(folder: &std::path::Path, words: &str) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| match entry.path() {
        path if entry.file_type().is_ok_and(|kind| kind.is_dir()) => has_saved(&path, words),
        path if path.extension().is_some_and(|extension| extension == "jsonl") => {
            fs::read_to_string(path).is_ok_and(|text| text.contains(words))
        }
        _ => false,
    })
}

#[tokio::test]
async fn the_built_in_engine_goes_there_and_back() {
    Chat::built_in().await.there_and_back().await;
}

#[tokio::test]
async fn a_long_conversation_comes_back_as_its_newest_page() {
    let mut chat = Chat::built_in().await;
    chat.client.turn(&chat.session, &[repeat(&"word ".repeat(2_000), 110)]).await;
    let term = chat.enter().await;
    chat.client.call("term_close", term.named()).await;
    assert!(chat.back().await.last().unwrap()["output_id"].is_string());
}

#[tokio::test]
async fn claude_code_goes_there_and_back() {
    Chat::claude().await.there_and_back().await;
}

#[tokio::test]
async fn codex_goes_there_and_back() {
    Chat::codex().await.there_and_back().await;
}

#[tokio::test]
async fn the_built_in_engine_begins_there_and_outlasts_a_crash() {
    Chat::built_in().await.begins_there_and_outlasts(Signal::KILL).await;
}

#[tokio::test]
async fn claude_code_begins_there_and_outlasts_a_stop() {
    Chat::claude().await.begins_there_and_outlasts(Signal::TERM).await;
}

#[tokio::test]
async fn codex_begins_there_and_outlasts_a_crash() {
    Chat::codex().await.begins_there_and_outlasts(Signal::KILL).await;
}

/// With this script as the built-in engine's terminal interface.
async fn with_stand_in(script: &str) -> Chat {
    let mut daemon = Daemon::new().await;
    let program = daemon.home.join("stand-in");
    write_script(&program, &format!("#!/bin/sh\n{script}\n"));
    daemon.env("JUCODE_BIN", program);
    Chat::start((daemon, json!({})), "").await
}

#[tokio::test]
async fn meanwhile_others_may_only_watch_and_a_lost_client_gives_it_back() {
    let mut chat = with_stand_in("echo \"[$* nested:$CLAUDECODE$CLAUDE_CODE_CHILD_SESSION]\"; exec cat").await;
    let mut term = chat.enter().await;
    term.expect(&mut chat.client, &format!("[--resume {} nested:]", chat.session)).await;

    let mut other = chat.daemon.connect().await;
    other.transcript(&chat.session).await;
    let surface = other.take(json!({"type": "surface", "surface": "tui", "term": term.id, "seq": null})).await;
    assert!(surface["client"].is_u64());
    assert_eq!(other.row(&chat.session).await["open"], true);
    for op in ["user_message", "interrupt", "session_open", "session_close", "session_delete", "session_tui"] {
        let refusal = other.refusal(op, json!({"session": chat.session, "content": "hello"})).await;
        assert_eq!(refusal["code"], "conflict", "{op}");
        assert_says(&refusal, "terminal interface");
    }
    assert_eq!(other.refusal("term_input", json!({"term": term.id, "data": ""})).await["code"], "forbidden");

    chat.client = other;
    chat.back().await;
    assert_eq!(text_of(&chat.client.turn(&chat.session, &[say("back")]).await), "back");
}

#[tokio::test]
async fn a_turn_is_stopped_only_by_force_and_the_queue_is_kept() {
    let mut chat = with_stand_in("read line; exit 3").await;
    let running = chat.client.start(&chat.session, &[say("so far").then(stall())]).await;
    chat.client.take(json!({"type": "assistant_delta"})).await;
    let queued = chat.client.start(&chat.session, &[say("later")]).await;
    assert_says(&chat.client.refusal("session_tui", chat.named()).await, "`force`");

    let fields = json!({"session": chat.session, "force": true, "cols": 120, "rows": 40});
    let opened = chat.client.call("session_tui", fields).await;
    assert_has(&opened, json!({"type": "term_opened", "cols": 120, "rows": 40}));
    chat.client.take(json!({"type": "status", "message": "interrupted"})).await;
    chat.client.finish(&running, "interrupted").await;
    let term = Term::of(&opened);
    term.press(&mut chat.client, "\n").await;
    assert_eq!(term.exit_code(&mut chat.client).await, 3);
    assert_eq!(text_of(&chat.client.finish(&queued, "completed").await), "later");
}

#[tokio::test]
async fn an_interface_that_can_t_start_leaves_the_session_working() {
    let mut chat = with_stand_in("").await;
    fs::remove_file(chat.daemon.home.join("stand-in")).unwrap();
    assert_says(&chat.client.refusal("session_tui", chat.named()).await, "stand-in");
    assert_eq!(chat.client.row(&chat.session).await["open"], true);
    assert_eq!(text_of(&chat.client.turn(&chat.session, &[say("here")]).await), "here");
}

#[tokio::test]
async fn force_ends_claude_code_s_turn_and_its_background_tasks() {
    let mut chat = Chat::claude().await;
    let background = jucode_testkit::tool("Bash", json!({"command": "sleep 613", "run_in_background": true}));
    let running = chat.client.start(&chat.session, &[background, say("so far").then(stall())]).await;
    chat.client.take(json!({"type": "assistant_delta"})).await;
    eventually("the task runs", || chat.daemon.running("613") == 1).await;
    chat.client.call("session_tui", json!({"session": chat.session, "force": true})).await;
    assert_eq!(chat.daemon.running("613"), 0);
    chat.client.take(json!({"type": "status", "message": "interrupted"})).await;
    chat.client.finish(&running, "interrupted").await;
    chat.client.take(json!({"type": "surface", "surface": "tui"})).await;
    assert_eq!(of_type(&chat.client.frames, "background_tasks").pop().unwrap()["tasks"], json!([]));
}

#[tokio::test]
async fn codex_s_interface_starts_only_when_the_old_writer_is_gone() {
    let daemon = Daemon::started().await;
    let mut puppet = Puppet::new(&daemon);
    let mut client = daemon.connect().await;
    let options = json!({"bin": puppet.path, "approval_mode": "auto-edit", "model": "m"});
    let fields = json!({"engine": "codex", "options": options});
    let shaken = super::codex::puppet::shake_hands(&mut puppet, "thread/start");
    let (session, mut writer) = tokio::join!(create(&daemon, &mut client, &fields), shaken);
    writer.ignore_sigterm().await;
    let starts = async { (puppet.started().await, writer.is_alive()) };
    let (_, (tui, had_a_writer)) = tokio::join!(client.call("session_tui", json!({"session": session})), starts);
    assert!(!had_a_writer);
    assert_eq!(tui.args, ["--no-daemon", "--sandbox=workspace-write", "--ask-for-approval=on-request", "--model=m"]);
}

#[tokio::test]
async fn an_acp_agent_has_none() {
    let mut chat = Chat::start(super::acp::daemon().await, "").await;
    assert_says(&chat.client.refusal("session_tui", chat.named()).await, "does not take `session_tui`");
}
