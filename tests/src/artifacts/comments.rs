//! A comment goes with exactly one turn.

use jucode_testkit::{eventually, gate, say, stall};

use super::*;
use crate::sessions::until_admission;

async fn with_table() -> (Lab, Value) {
    let mut lab = Lab::new().await;
    let table = lab.python(&write("table.csv", "name,size\nheron,94\n")).await.remove(0);
    (lab, table)
}

/// The messages of the model's last request that hold these words.
fn heard(lab: &Lab, words: &str) -> usize {
    lab.daemon.model.turn_requests().last().unwrap().user_messages().iter().filter(|it| it.contains(words)).count()
}

#[tokio::test]
async fn comments_reach_the_model_once_with_their_places() {
    let (mut lab, table) = with_table().await;
    let image = lab.python(&write("plot.svg", "<svg/>")).await.remove(0);
    let on_line = lab.pin(&table, "In cm?\nOr inches?", json!({"kind": "line", "line": 2})).await;
    let on_point = lab.pin(&image, "An outlier", json!({"kind": "point", "x": 0.25, "y": 1})).await;
    let later = lab.pin(&table, "For later", json!(null)).await;
    assert_eq!(lab.pin(&table, " For later\n", json!(null)).await, later);

    let execution = lab.send("k", &[&on_point, &on_line, &on_line], &[]).await;
    lab.client.finish(&execution, "completed").await;
    lab.client.take(json!({"type": "comment", "comment": on_line, "state": "sent", "dedupe_key": "k"})).await;
    let enclosed = r#"

Comments on files that cells wrote:
- "table.csv", version 1, line 2 ("heron,94"): In cm?
  Or inches?
- "plot.svg", version 1, 25% from the left and 100% from the top: An outlier"#;
    assert_eq!((heard(&lab, enclosed), heard(&lab, "For later")), (1, 0));

    lab.crash_and_restart().await;
    assert_eq!(lab.send("k", &[&on_point, &on_line], &[]).await, execution);
    let again = json!({"content": "again", "dedupe_key": "other", "comments": [later, on_line]});
    lab.refused("user_message", again, "conflict", "a turn has had the comment").await;
    lab.refused("comment_remove", json!({"comment": on_line}), "conflict", "a turn has had the comment").await;
    let states =
        json!([{"state": "sent", "dedupe_key": "k"}, {"state": "sent"}, {"state": "pinned", "dedupe_key": null}]);
    assert_like(&lab.list("comments").await, states);

    let alone = lab.call("user_message", json!({"content": "", "dedupe_key": "other", "comments": [later]})).await;
    lab.client.finish(alone["execution_id"].as_str().unwrap(), "completed").await;
    assert_eq!((heard(&lab, enclosed), heard(&lab, "\"table.csv\", version 1: For later")), (1, 1));
}

#[tokio::test]
async fn a_queued_message_holds_its_comments_until_it_is_withdrawn_or_read() {
    let (mut lab, table) = with_table().await;
    let comment = lab.pin(&table, "Sort it", json!(null)).await;
    let running = lab.client.start(&lab.session, &[gate("busy").then(cell("1"))]).await;
    lab.daemon.model.reached("busy").await;
    lab.send("first", &[&comment], &[]).await;
    lab.client.take(json!({"type": "comment", "state": "reserved", "dedupe_key": "first"})).await;
    let rival = json!({"content": "mine", "dedupe_key": "rival", "comments": [comment]});
    lab.refused("user_message", rival, "conflict", "a queued message has the comment").await;
    lab.refused("comment_remove", json!({"comment": comment}), "conflict", "a queued message").await;

    lab.client.forget_frames();
    lab.call("unqueue", json!({})).await;
    assert_eq!(lab.client.take(json!({"type": "unqueued"})).await["content"], script("first", &[]));
    lab.client.take(json!({"type": "comment", "state": "pinned", "dedupe_key": null})).await;

    lab.send("steered", &[&comment], &[]).await;
    lab.call("steer", json!({})).await;
    lab.daemon.model.open("busy");
    lab.client.finish(&running, "completed").await;
    lab.client.take(json!({"type": "comment", "state": "sent", "dedupe_key": "steered"})).await;
    assert_eq!(heard(&lab, "Sort it"), 1);
}

#[tokio::test]
async fn a_crash_releases_the_comments_that_no_model_answered_and_no_message_holds() {
    let (mut lab, table) = with_table().await;
    let unanswered = lab.pin(&table, "Unanswered", json!(null)).await;
    let queued = lab.pin(&table, "Queued", json!(null)).await;
    lab.send("cut", &[&unanswered], &[gate("silent")]).await;
    lab.daemon.model.reached("silent").await;
    lab.send("waits", &[&queued], &[]).await;

    lab.crash_and_restart().await;
    until_admission(&mut lab.client, &lab.session, "waits", "completed").await;
    let states = json!([{"state": "pinned", "dedupe_key": null}, {"state": "sent", "dedupe_key": "waits"}]);
    assert_like(&lab.list("comments").await, states);
    assert_eq!(heard(&lab, "Queued"), 1);

    lab.send("answered", &[&unanswered], &[say("On it").then(stall())]).await;
    let journal = lab.daemon.journal(&lab.session);
    eventually("the text is saved", || fs::read_to_string(&journal).unwrap().contains(r#""data":{"text":"On it"#))
        .await;
    lab.crash_and_restart().await;
    assert_like(&lab.list("comments").await, json!([{"state": "sent", "dedupe_key": "answered"}, {"state": "sent"}]));
}

#[tokio::test]
async fn a_closed_session_takes_and_drops_comments_without_opening() {
    let (mut lab, table) = with_table().await;
    lab.call("session_close", json!({})).await;
    let (kept, dropped) = (lab.pin(&table, "Kept", json!(null)).await, lab.pin(&table, "Dropped", json!(null)).await);
    lab.call("comment_remove", json!({"comment": dropped})).await;
    lab.client.take(json!({"type": "comment_removed", "comment": dropped})).await;
    let told: Vec<_> = lab.client.frames.iter().filter(|frame| frame["type"] == "comment").cloned().collect();
    assert_like(&told, json!([{"comment": kept}, {"comment": dropped}]));
    assert_like(&lab.list("comments").await, json!([{"comment": kept, "text": "Kept", "version": table["version"]}]));
    assert_eq!(lab.client.row(&lab.session).await["open"], false);
}

#[tokio::test]
async fn bad_comments_are_refused_with_the_cause() {
    let (mut lab, table) = with_table().await;
    let image = lab.python("with open('a.png', 'wb') as f: f.write(b'\\x89PNG\\r\\n\\x1a\\n')").await.remove(0);
    let line = |line: u64| json!({"kind": "line", "line": line});
    let point = |x: f64| json!({"kind": "point", "x": x, "y": 0});
    for (version, text, anchor, code, words) in [
        (&table, " \n", json!(null), "bad_request", "is empty"),
        (&table, &"x".repeat(5000), json!(null), "too_large", "4 KiB"),
        (&table, "x", line(0), "bad_request", "has no line 0"),
        (&table, "x", line(3), "bad_request", "has no line 3"),
        (&table, "x", point(0.5), "bad_request", "needs an image"),
        (&image, "x", line(1), "bad_request", "needs a text"),
        (&image, "x", point(1.5), "bad_request", "from 0 to 1"),
    ] {
        lab.refused("comment_pin", json!({"version": version["version"], "text": text, "anchor": anchor}), code, words)
            .await;
    }
    for number in 0..100 {
        lab.pin(&table, &number.to_string(), json!(null)).await;
    }
    lab.refused("comment_pin", json!({"version": table["version"], "text": "x"}), "rate_limited", "100").await;

    let pinned = lab.list("comments").await[0]["comment"].clone();
    lab.refused("user_message", json!({"content": "x", "comments": [pinned]}), "bad_request", "`dedupe_key`").await;
    let unknown = json!({"content": "x", "dedupe_key": "k", "comments": [pinned, "nothing"]});
    lab.refused("user_message", unknown, "not_found", "no comment `nothing`").await;
    assert!(lab.list("comments").await.iter().all(|comment| comment["state"] == "pinned"));
}
