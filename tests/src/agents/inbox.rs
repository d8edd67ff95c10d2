//! Questions and reports.

use super::*;
use crate::support::{assert_has, text};

fn ask(more: Value) -> Step {
    tool("question", with(json!({"title": "Which port?", "default": "use 80"}), more))
}

#[tokio::test]
async fn an_answer_reaches_the_session_that_asked_once() {
    let mut it = Office::open().await;
    let (session, asked) = it.run(&[ask(json!({"importance": "high", "due_in_seconds": 0}))]).await;
    let id = text(&asked[0]["question"]);
    let row = json!({"id": id, "agent": "ops", "session": session, "body": "", "importance": "high", "due_at": null});
    it.client.take(json!({"type": "questions", "questions": [row]})).await;
    it.run_with(&[], json!({"new_session": true})).await;

    it.restart().await;
    it.client.take(json!({"type": "questions", "questions": [row]})).await;
    it.refused("question_answer", json!({"question": id, "answer": " "}), "bad_request", "empty").await;
    it.client.call("question_answer", json!({"question": id, "answer": "8443"})).await;
    it.client.take(json!({"type": "questions", "questions": []})).await;
    let read = format!("[answer to your question {id} · M]\nQ: Which port?\nA: 8443");
    assert_eq!(it.woken_by(&format!("question:{id}"), "completed").await, (session, read));
    it.refused("question_answer", json!({"question": id, "answer": "1"}), "not_found", "answered").await;
}

#[tokio::test]
async fn a_deadline_sends_the_default_unless_the_question_is_closed() {
    let mut it = Office::open().await;
    let (session, asked) = it.run(&[ask(json!({"due_in_seconds": 600})), ask(json!({"due_in_seconds": 600}))]).await;
    let [due, closed] = [0, 1].map(|at| text(&asked[at]["question"]));
    let item = json!({"kind": "question", "item": closed, "reason": "not now"});
    it.refused("item_reopen", item.clone(), "conflict", "open").await;
    it.client.call("item_close", item.clone()).await;
    let row = json!({"id": closed, "closed_by": "user", "closed_reason": "not now"});
    it.client.take(json!({"type": "questions", "questions": [{"id": due}], "closed": [row]})).await;
    it.refused("question_answer", json!({"question": closed, "answer": "1"}), "conflict", "closed").await;

    it.jump_to("2027-01-04T11:00Z").await;
    let (woken, read) = it.woken_by(&format!("question:{due}"), "completed").await;
    assert!(woken == session && read.ends_with("no answer. Go with your default: use 80"), "{read}");
    assert_has(it.log("questions.jsonl").last().unwrap(), json!({"kind": "answered", "id": due, "by": "deadline"}));
    it.jump_to("2027-01-12T11:00Z").await;
    assert_has(&it.client.call("question_list", json!({})).await, json!({"questions": [], "closed": []}));

    it.client.call("session_meta", json!({"session": session, "archived": true})).await;
    it.client.call("item_reopen", item).await;
    assert_eq!(it.client.row(&session).await["archived"], false);
    it.restart().await;
    assert_has(&json!(it.list("question_list").await), json!([{"id": closed, "due_at": null}]));
    assert_eq!(it.list("message_list").await.len(), 2);
}

#[tokio::test]
async fn a_providers_key_reaches_none_of_the_logs() {
    let mut it = Office::open().await;
    let (_, asked) = it.run(&[ask(json!({"body": API_KEY})), set_timer(600, API_KEY)]).await;
    it.client.call("question_answer", json!({"question": asked[0]["question"], "answer": API_KEY})).await;
    for log in ["messages.jsonl", "timers.jsonl", "questions.jsonl"] {
        let written = json!(it.log(log)).to_string();
        assert!(written.contains(jucode_config::MASK) && !written.contains(API_KEY), "{written}");
    }
}

#[tokio::test]
async fn reports_are_listed_newest_first_and_stay_read() {
    let mut it = Office::open().await;
    let report = |title: &str| tool("report", json!({"title": title, "body": "Details"}));
    let (session, posted) = it.run(&[report("First"), report("Second"), report(" ")]).await;
    assert!(text(&posted[2]["error"]).contains("`title` is empty"));
    let first = json!({"id": posted[0]["report"], "agent": "ops", "session": session, "title": "First", "body": "Details", "read": false});
    it.client.take(json!({"type": "report_posted", "report": first})).await;

    let mut other = it.daemon.connect().await;
    it.client.call("report_read", json!({"report": first["id"]})).await;
    other.take(json!({"type": "report_read", "report": first["id"]})).await;
    it.refused("report_read", json!({"report": "r-0"}), "not_found", "no such report").await;
    it.restart().await;
    assert_has(&json!(it.list("report_list").await), json!([{"title": "Second", "read": false}, {"read": true}]));
    assert_has(&it.client.call("report_list", json!({"limit": 1})).await["reports"], json!([{"title": "Second"}]));
    assert_eq!(it.list("message_list").await.len(), 1);
}

#[tokio::test]
async fn a_list_is_never_older_than_a_broadcast_that_came_before_it() {
    const REPORTS: usize = 20;
    let mut it = Office::open().await;
    it.send(&(0..REPORTS).map(|n| tool("report", json!({"title": n.to_string()}))).collect::<Vec<_>>(), json!({}))
        .await;
    let list_until_all_are_in = async { while it.list("report_list").await.len() < REPORTS {} };
    within("all reports are listed", list_until_all_are_in).await;
    let mut posted = 0;
    for frame in &it.client.frames {
        posted += usize::from(frame["type"] == "report_posted");
        assert!(frame["type"] != "reports" || frame["reports"].as_array().unwrap().len() == posted, "{frame}");
    }
}
