//! Damaged journals and logs, made from those that a daemon has just written.

use std::{fs, path::Path};

use jucode_engine::Record;
use jucode_store::{JournalReader, Stored};
use jucode_testkit::*;
use serde_json::{Value, json};

/// A daemon that was killed after some of everything, and its session.
async fn used_daemon() -> (Daemon, String) {
    let mut daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let plan = tool("update_plan", json!({"plan": [{"step": "Look", "status": "in_progress"}]}));
    client.turn(&session, &[think("Hm", "signed").then(plan), tool("ls", json!({})), say("The heron")]).await;
    client.call("session_meta", json!({"session": session, "title": "Birds", "group": "Work"})).await;

    client.call("agent_create", json!({"agent": "ops", "cwd": daemon.project, "approval_mode": "manual"})).await;
    let task =
        json!({"agent": "ops", "name": "Check", "prompt": "Look", "repeat": "weekly", "time": "04:00", "days": [1]});
    client.call("schedule_save", json!({"schedule": task})).await;
    let calls = tool("timer", json!({"action": "set", "in_seconds": 9000, "body": "Ring"}))
        .then(tool("question", json!({"title": "Why?", "due_in_seconds": 9000})))
        .then(tool("report", json!({"title": "Done", "body": "All of it"})))
        .then(tool("write", json!({"path": "notes", "content": "A line"})));
    client.call("message_send", json!({"agent": "ops", "body": script("Go", &[calls]), "dedupe_key": "k"})).await;
    let agents_session = client.take(json!({"type": "message_delivered"})).await["session"].take();
    client.take(json!({"type": "turn_ended", "session": agents_session})).await;
    client.call("requirement_create", json!({"text": "Make it fast", "session": session})).await;
    client.call("project_add", json!({"path": daemon.project})).await;

    client.start(&session, &[say("Cut").then(gate("never"))]).await;
    daemon.model.reached("never").await;
    client.call("user_message", json!({"session": session, "content": "Queued", "dedupe_key": "k"})).await;
    daemon.crash().await;
    (daemon, session)
}

/// So that the model only says `ok` to a message that a mutation has put back in the queue.
fn unscripted(records: &str) -> String {
    records.replace("SCRIPT", "script")
}

/// It may be refused, but not as the daemon's own fault.
async fn try_op(client: &mut Client, op: &str, fields: Value) {
    let reply = client.ask(op, fields).await;
    assert!(reply["code"] != "internal", "{op} gave {reply}");
}

#[tokio::test]
async fn fuzz_the_journal_reader() {
    let (daemon, session) = used_daemon().await;
    let path = daemon.journal(&session);
    Fuzzer::new("journals", [fs::read(&path).unwrap()], 300).check(|input| {
        fs::write(&path, input).unwrap();
        let reader = JournalReader::open(&path).unwrap();
        let forward: Vec<Option<Stored<Record>>> = reader.forward(0).map(Result::ok).collect();
        let backward: Vec<_> = reader.backward(None).unwrap().map(Result::ok).collect();
        assert!(forward.iter().eq(backward.iter().rev()), "the two directions differ");
    });
}

#[tokio::test]
async fn fuzz_a_session_s_journal() {
    let (mut daemon, session) = used_daemon().await;
    let (path, named) = (daemon.journal(&session), json!({"session": session}));
    let samples = [unscripted(&fs::read_to_string(&path).unwrap())];
    daemon.start().await;
    let mut client = daemon.connect().await;
    for input in Fuzzer::new("journals in a daemon", samples, 40) {
        client.call("session_close", named.clone()).await;
        fs::write(&path, &input).unwrap();
        // One line that can't be read refuses the session, so most inputs keep only the others.
        if !input.len().is_multiple_of(4) {
            let reader = JournalReader::open(&path).unwrap();
            let readable = reader.forward::<Record>(0).flatten().map(|it| &input[it.offset as usize..it.end as usize]);
            fs::write(&path, readable.collect::<Vec<_>>().concat()).unwrap();
        }
        try_op(&mut client, "session_search", json!({"query": "heron"})).await;
        for op in ["transcript_page", "session_open", "watch", "ack_interrupted", "session_usage", "unwatch"] {
            try_op(&mut client, op, named.clone()).await;
        }
        let admitted = client.ask("user_message", json!({"session": session, "content": "And now?"})).await;
        if admitted["type"] == "admitted" {
            client.take(json!({"type": "turn_ended", "execution_id": admitted["execution_id"]})).await;
        }
        client.forget_frames();
        daemon.model.forget_requests();
        assert!(!daemon.log().contains("panicked"));
    }
}

/// Whatever one line says, the daemon starts, lists what it has, and takes new work.
#[tokio::test]
async fn fuzz_the_daemon_s_files() {
    let (mut daemon, session) = used_daemon().await;
    let logs = ["sessions", "actions", "usage", "messages", "timers", "questions", "reports", "agents"];
    let others = ["daemon/requirements.json", "daemon/workspaces.json", "agents/ops/schedules.json"];
    let (root, names) = (daemon.home.join(".jucode"), logs.map(|log| format!("daemon/{log}.jsonl")));
    let names: Vec<_> = names.iter().map(String::as_str).chain(others).collect();
    let sample: String = names.iter().flat_map(|name| named_lines(&root, name)).collect();

    for input in Fuzzer::new("the daemon's files", [unscripted(&sample)], 12) {
        for name in &names {
            let own =
                input.split_inclusive(|&byte| byte == b'\n').filter_map(|line| line.strip_prefix(name.as_bytes()));
            fs::write(root.join(name), own.collect::<Vec<_>>().concat()).unwrap();
        }
        daemon.start().await;
        let mut client = daemon.connect().await;
        for list in ["session", "actions", "agent", "message", "timer", "schedule", "question", "report", "requirement"]
        {
            try_op(&mut client, &format!("{list}_list"), json!({})).await;
        }
        try_op(&mut client, "workspaces", json!({})).await;
        try_op(&mut client, "usage_local", json!({"days": 30})).await;
        try_op(&mut client, "session_usage", json!({"session": session})).await;
        try_op(&mut client, "requirement_create", json!({"text": "More"})).await;
        try_op(&mut client, "message_send", json!({"agent": "ops", "body": "More"})).await;
        let fresh = client.session(&daemon.project).await;
        client.turn(&fresh, &[]).await;
        daemon.crash().await;
        assert!(!daemon.log().contains("panicked"));
    }
}

/// A file's lines, each after the file's name. A document counts as one line.
fn named_lines(root: &Path, name: &str) -> Vec<String> {
    let whole = fs::read_to_string(root.join(name)).unwrap_or_else(|error| panic!("{name}: {error}"));
    let values = serde_json::Deserializer::from_str(&whole).into_iter::<Value>();
    values.map(|value| format!("{name}{}\n", value.unwrap())).collect()
}
