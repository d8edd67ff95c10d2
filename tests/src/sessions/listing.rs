//! The session list, titles and history.

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{after_crash, append, in_mode};

fn ids(list: &Value) -> Vec<&str> {
    list["sessions"].as_array().unwrap().iter().map(|row| row["session"].as_str().unwrap()).collect()
}

async fn titled(client: &mut Client, title: &str) {
    client.take(json!({"type": "sessions", "sessions": [{"title": title}]})).await;
}

#[tokio::test]
async fn the_first_line_and_then_the_title_model_name_a_session() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let first = format!("\n {}\nmore", "题".repeat(50));
    let turn = client
        .call(
            "user_message",
            json!({"session": session, "content": script(&first, &[gate("end").then(say("the reply"))])}),
        )
        .await;
    titled(&mut client, &"题".repeat(40)).await;
    daemon.model.answer_titles(say("\"Turn 1\""));
    daemon.model.open("end");
    client.finish(turn["execution_id"].as_str().unwrap(), "completed").await;
    titled(&mut client, "Turn 1").await;
    let asked = daemon.model.request(|request| !request.has_tools()).await.user_messages().remove(0);
    assert!(
        ["Project: project", "题题\nmore", "latest reply:\nthe reply"].iter().all(|part| asked.contains(part)),
        "{asked}"
    );

    for turn in 2..=10 {
        daemon.model.answer_titles(say(&format!("Turn {turn}")));
        client.turn(&session, &[say("more")]).await;
        if [3, 5, 10].contains(&turn) {
            titled(&mut client, &format!("Turn {turn}")).await;
        }
    }
    assert_eq!(daemon.model.requests().iter().filter(|request| !request.has_tools()).count(), 4);
}

#[tokio::test]
async fn a_clients_title_is_never_replaced_and_an_empty_one_goes_back() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    daemon.model.answer_titles(gate("title").then(say("From the model")));
    client.call("user_message", json!({"session": session, "content": "First words"})).await;
    daemon.model.reached("title").await;
    client.call("session_meta", json!({"session": session, "title": "Mine", "group": "work", "archived": true})).await;
    daemon.model.open("title");
    daemon.model.idle().await;
    client.turn(&session, &[say("two")]).await;
    client.turn(&session, &[say("three")]).await;

    let mut client = after_crash(&mut daemon).await;
    assert!(contains(
        &client.row(&session).await,
        &json!({"title": "Mine", "group": "work", "archived": true, "open": false})
    ));
    client.call("session_meta", json!({"session": session, "title": "", "group": null})).await;
    assert!(contains(&client.row(&session).await, &json!({"title": "First words", "group": null, "archived": true})));
    assert_eq!(client.refusal("session_meta", json!({"session": "nobody", "title": "x"})).await["code"], "not_found");
}

#[tokio::test]
async fn a_client_can_follow_the_list_row_by_row() {
    let daemon = Daemon::started().await;
    let (mut client, mut rows) = (daemon.connect().await, daemon.connect_with("sessions=changes").await);
    let session = client.session(&daemon.project).await;
    let turn = client.start(&session, &[fail(400)]).await;
    client.finish(&turn, "failed").await;
    assert!(
        client.call("watch", json!({"session": session})).await["failure"]
            .as_str()
            .unwrap()
            .contains("scripted failure")
    );
    client.call("session_meta", json!({"session": session, "hidden": true})).await;

    rows.take(json!({"type": "session_removed", "session": session})).await;
    let mut states: Vec<_> = rows.frames.iter().filter_map(|frame| frame["row"]["state"].as_str()).collect();
    states.dedup();
    assert_eq!(states, ["idle", "running", "failed"]);
    assert_eq!(rows.frames.iter().filter(|frame| frame["type"] == "sessions").count(), 1);
    assert_eq!(client.call("session_history", json!({"cwd": daemon.project})).await["sessions"], json!([]));
}

#[tokio::test]
async fn pages_hold_each_session_once_while_the_list_changes() {
    let mut daemon = Daemon::new().await;
    let open = |at| {
        format!(
            "{}\n",
            json!({"kind": "open", "session": format!("s{at}"), "cwd": daemon.project, "agent": null, "at": 1})
        )
    };
    append(&daemon.state().join("sessions.jsonl"), &(0..205).map(open).collect::<String>());
    daemon.start().await;
    let mut client = daemon.connect_with("sessions=changes").await;
    let newest = client.take(json!({"type": "sessions", "has_more": true})).await;
    assert_eq!((ids(&newest).len(), ids(&newest)[0]), (200, "s204"));

    client.session(&daemon.project).await;
    client.call("session_delete", json!({"session": "s5"})).await;
    let mut client = after_crash(&mut daemon).await;
    let rest = client.call("session_list", json!({"limit": 5, "cursor": newest["next_cursor"]})).await;
    assert_eq!((ids(&rest), &rest["has_more"]), (vec!["s4", "s3", "s2", "s1", "s0"], &json!(false)));
    assert_eq!(client.refusal("session_list", json!({"cursor": "nonsense"})).await["code"], "bad_request");
}

#[tokio::test]
async fn history_finds_and_opens_a_session_that_the_daemon_never_hosted() {
    let (mut daemon, mut client, session) = in_mode("full-access").await;
    client.call("user_message", json!({"session": session, "content": "Saved elsewhere"})).await;
    client.take(json!({"type": "turn_ended"})).await;
    daemon.signal(Signal::TERM).await;
    std::fs::remove_dir_all(daemon.state()).unwrap();
    daemon.start().await;

    let mut client = daemon.connect().await;
    let row = json!({"session": session, "title": "Saved elsewhere", "entries": 2, "open": false, "engine": "jucode"});
    assert!(contains(&client.call("session_history", json!({"cwd": "~/project/"})).await["sessions"], &json!([row])));
    assert_eq!(client.call("session_history", json!({"cwd": "~"})).await["sessions"], json!([]));
    assert_eq!(client.refusal("session_open", json!({"session": session, "cwd": "~"})).await["code"], "conflict");
    client.call("session_open", json!({"session": session, "cwd": daemon.project})).await;
    assert_eq!(client.transcript(&session).await.len(), 2);
}
