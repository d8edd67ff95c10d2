//! Conversations that the original JuCode saved.

use std::fs;
use std::path::PathBuf;

use jucode_testkit::*;
use serde_json::{Value, json};

use super::put;
use crate::support::{assert_has, says};

fn saved(daemon: &Daemon, name: &str) -> PathBuf {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(1_099_511_628_211);
    let hash = daemon.project.to_str().unwrap().bytes().fold(14_695_981_039_346_656_037, step);
    daemon.home.join(format!(".jucode/sessions/{hash:016x}/{name}"))
}

fn entry(id: u64, parent: u64, kind: Value) -> Value {
    json!({"id": id, "parent_id": (parent > 0).then_some(parent), "created_at": 6, "kind": kind})
}

fn line(id: u64, parent: u64, kind: Value) -> String {
    format!("{}\n", json!({"type": "entry", "entry": entry(id, parent, kind)}))
}

fn chain(kinds: impl IntoIterator<Item = Value>) -> String {
    kinds.into_iter().zip(1..).map(|(kind, id)| line(id, id - 1, kind)).collect()
}

fn state(leaf: Value) -> String {
    format!("{}\n", json!({"type": "state", "state": {"leaf_id": leaf, "branch_heads": {}}}))
}

fn user(content: &str) -> Value {
    json!({"type": "user", "content": content})
}

fn item(item: Value) -> Value {
    json!({"type": "response_item", "item": item})
}

fn said(text: &str) -> Value {
    item(json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}))
}

fn call(id: &str, name: &str, arguments: Value) -> Value {
    item(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}))
}

fn output(id: &str, name: &str, output: Value) -> Value {
    json!({"type": "tool_output", "call_id": id, "name": name, "output": output.to_string()})
}

async fn open(daemon: &Daemon, client: &mut Client, id: &str) -> Value {
    client.call("session_open", json!({"session": id, "cwd": daemon.project})).await;
    json!(client.transcript(id).await)
}

#[tokio::test]
async fn the_model_goes_on_from_an_old_conversation_and_its_files_stay_untouched() {
    let daemon = Daemon::started().await;
    put(&daemon.project.join("shot.gif"), b"GIF89a-shot");
    let old = chain([
        json!({"type": "pinned_skill", "name": "style", "content": "Write in haiku"}),
        user("fix the build"),
        json!({"type": "user_image", "paths": [daemon.project.join("shot.gif"), "gone.png"]}),
        item(json!({"type": "reasoning", "summary": [{"text": "Hmm"}], "encrypted_content": "SEALED"})),
        said("Looking"),
        call("c0", "bash", json!({"command": "make"})),
        call("c1", "read", json!({"path": "a.gif"})),
        output("c0", "bash", json!({"error": "no rule"})),
        output("c1", "read", json!({"path": "a.gif", "kind": "image", "base64": "R0lGODlhLXJlYWQ="})),
        json!({"type": "compaction", "summary": "It was broken", "replaced_through": 9}),
        json!({"type": "goal_context", "content": "A green build"}),
        json!({"type": "from_the_future"}),
        call("c0", "hashline_edit", json!({"path": "Makefile"})),
        user("and now?"),
        said("Done"),
    ]) + "{\"type\":\"entry\",\"ent";
    let summary =
        json!({"version": 3, "id": "old", "updated_at": 7, "entries_count": 15, "label": "Build"}).to_string();
    put(&saved(&daemon, "old.jsonl"), &old);
    put(&saved(&daemon, "old.json"), &summary);
    let mut client = daemon.connect().await;
    let history = json!({"cwd": daemon.project});
    let row = json!({"session": "old", "title": "Build", "updated_at": 7000, "entries": 15, "engine": "jucode"});
    assert_has(&client.call("session_history", history.clone()).await, json!({"sessions": [row]}));
    assert!(!daemon.journal("old").exists(), "listing imports nothing");

    let items = json!([
        {"role": "user", "content": "fix the build"},
        {"role": "reasoning", "content": "Hmm"},
        {"role": "assistant", "content": "Looking"},
        {"name": "bash", "summary": "make", "is_error": true},
        {"name": "read", "summary": "a.gif"},
        {"role": "compaction", "summary": "It was broken"},
        {"name": "hashline_edit", "is_error": true},
        {"content": "and now?"},
        {"content": "Done"},
    ]);
    assert_has(&open(&daemon, &mut client, "old").await, items);
    assert_eq!(client.row("old").await["state"], "idle");
    client.turn("old", &[say("on we go")]).await;

    let request = daemon.model.turn_requests().remove(0);
    let messages = request.body["messages"].as_array().unwrap();
    let calls: Vec<_> =
        messages.iter().filter_map(|it| it["tool_calls"].as_array()).flatten().map(|it| &it["id"]).collect();
    let results: Vec<_> = messages.iter().filter(|it| it["role"] == "tool").map(|it| &it["tool_call_id"]).collect();
    assert!(calls.len() == 3 && calls == results && calls[0] != calls[2], "{calls:?} {results:?}");
    let results = request.tool_results();
    assert!(
        results[0].contains("no rule") && !results[1].contains("R0lG") && results[2].contains("unknown"),
        "{results:?}"
    );
    ["Write in haiku", "A green build"].into_iter().for_each(|pinned| says(messages[0].clone(), pinned));
    ["base64,R0lGODlhLXNob3Q=", "base64,R0lGODlhLXJlYWQ=", "gone.png is left out"]
        .into_iter()
        .for_each(|it| says(request.body.clone(), it));
    assert!(!request.body.to_string().contains("SEALED"));

    client.call("session_delete", json!({"session": "old"})).await;
    assert_has(&client.call("session_history", history).await, json!({"sessions": []}));
    client.refusal("session_open", json!({"session": "old", "cwd": daemon.project})).await;
    assert_eq!(["old.jsonl", "old.json"].map(|name| fs::read_to_string(saved(&daemon, name)).unwrap()), [old, summary]);
    assert_eq!(fs::read_dir(saved(&daemon, "")).unwrap().count(), 2);
}

#[tokio::test]
async fn snapshots_and_state_lines_choose_the_branch_and_the_others_are_kept() {
    let daemon = Daemon::started().await;
    let mut client = daemon.connect().await;
    let forked = chain([user("root"), said("trunk"), user("left")])
        + &line(4, 2, json!({"type": "branch", "label": "idea"}))
        + &line(5, 4, user("right"));
    let entries = [
        entry(7, 6, json!({"type": "compaction", "summary": "Of herons", "replaced_through": 6})),
        entry(8, 7, user("kept")),
    ];
    let snapshot = format!("{}\n", json!({"type": "snapshot", "session": {"leaf_id": 8, "entries": entries}}));
    for (id, file, expected) in [
        ("newest", forked.clone(), "root trunk idea right"),
        ("earlier", forked.clone() + &state(json!(3)), "root trunk left"),
        ("rewound", forked.clone() + &state(json!(2)), "root trunk"),
        ("emptied", forked.clone() + &state(Value::Null), ""),
        ("unwritten", forked.clone() + &state(json!(99)), "root trunk idea right"),
        ("circle", line(1, 2, user("hen")) + &line(2, 1, said("egg")), "hen egg"),
        ("pruned", forked.clone() + "damage\n" + &snapshot + &line(9, 8, said("after")), "Of herons kept after"),
    ] {
        put(&saved(&daemon, &format!("{id}.jsonl")), file);
        let items = open(&daemon, &mut client, id).await;
        let words = |item: &Value| {
            ["content", "label", "summary"].iter().find_map(|key| item[key].as_str()).unwrap().to_owned()
        };
        assert_eq!(items.as_array().unwrap().iter().map(words).collect::<Vec<_>>().join(" "), expected, "{id}");
    }
    let journal = fs::read_to_string(daemon.journal("earlier")).unwrap();
    assert_eq!(["\"trunk\"", "\"left\"", "\"right\""].map(|text| journal.matches(text).count()), [1; 3]);

    client.turn("earlier", &[say("ok")]).await;
    client.turn("pruned", &[say("ok")]).await;
    let requests = daemon.model.turn_requests();
    assert_eq!(requests[0].user_messages()[..2], ["root", "left"]);
    says(requests[1].body["messages"][0].clone(), "Of herons");
}

#[tokio::test]
async fn a_damaged_conversation_is_listed_and_says_where_it_is_damaged() {
    let daemon = Daemon::started().await;
    let whole = chain([user("hello"), said("hi")]);
    put(&saved(&daemon, "hurt.jsonl"), whole.replacen('\n', "\n{\"type\":\"entry\"}\n", 1));
    put(&saved(&daemon, "hurt.json"), "{\"version\": 3, \"id");
    let mut client = daemon.connect().await;
    assert_has(
        &client.call("session_history", json!({"cwd": daemon.project})).await,
        json!({"sessions": [{"session": "hurt"}]}),
    );
    let refusal = client.refusal("session_open", json!({"session": "hurt", "cwd": daemon.project})).await;
    ["hurt.jsonl", "line 2"].into_iter().for_each(|words| says(refusal["message"].clone(), words));
    assert!(!daemon.journal("hurt").exists());

    put(&saved(&daemon, "hurt.jsonl"), whole);
    assert_has(&open(&daemon, &mut client, "hurt").await, json!([{"content": "hello"}, {"content": "hi"}]));
}
