//! Big conversations over small links.

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{append, in_mode, lines, snapshot};

/// Closes a session and adds numbered replies of this size to its journal.
pub(crate) async fn fill(daemon: &Daemon, client: &mut Client, session: &str, replies: usize, bytes: usize) {
    client.call("session_close", json!({"session": session})).await;
    let first = lines(&daemon.journal(session)).len() + 1;
    let record = |at: usize| {
        let data = json!({"text": format!("{at:<bytes$}")});
        format!(
            "{}\n",
            json!({"version": 1, "session_id": session, "seq": first + at, "time": 1, "kind": "reply", "data": data})
        )
    };
    append(&daemon.journal(session), &(0..replies).map(record).collect::<String>());
}

async fn tail(client: &mut Client, session: &str, items: usize) -> Value {
    let frames = snapshot(client, json!({"session": session, "tail": items})).await;
    frames.into_iter().find(|frame| frame["type"] == "transcript").unwrap()
}

pub(crate) async fn whole_output(client: &mut Client, session: &str, item: &Value) -> String {
    let (mut text, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let mut page = client
            .call("output_read", json!({"session": session, "output_id": item["output_id"], "offset": offset}))
            .await;
        assert!(page.to_string().len() <= 64 << 10);
        text += page["text"].as_str().unwrap();
        offset = page["next_offset"].take();
    }
    text
}

#[tokio::test]
async fn twenty_thousand_items_come_newest_first_in_bounded_pages() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    client.turn(&session, &[think("why", "s").then(bash("yes 项目-0123456 | head -c 12582915"))]).await;
    fill(&daemon, &mut client, &session, 20_000, 8).await;

    let (mut page, mut items) = (tail(&mut client, &session, 50_000).await, Vec::new());
    loop {
        assert!(page.to_string().len() <= 64 << 10);
        items.extend(page["items"].as_array().unwrap().iter().rev().cloned());
        if page["before"].is_null() {
            break;
        }
        // One at a time near the start, so that a page ends between every two items there.
        let limit = 19_999_usize.saturating_sub(items.len()).max(1);
        page =
            client.call("transcript_page", json!({"session": session, "before": page["before"], "limit": limit})).await;
    }
    items.reverse();
    assert!(contains(
        &json!(items[..4]),
        &json!([{"role": "user"}, {"role": "reasoning"}, {"role": "tool"}, {"content": "ok"}])
    ));
    assert!(
        items[4..].iter().map(|item| item["content"].as_str().unwrap().trim().parse::<usize>().unwrap()).eq(0..20_000)
    );

    assert!(items[2].to_string().len() <= 16 << 10);
    assert_eq!(serde_json::from_str::<Value>(items[2]["output"].as_str().unwrap()).unwrap()["truncated"], true);
    assert!(whole_output(&mut client, &session, &items[2]).await.contains(&"项目-0123456\n".repeat(838_861)));
}

#[tokio::test]
async fn a_long_reply_is_cut_in_a_page_and_whole_on_demand_even_while_it_streams() {
    let (daemon, mut client, session) = in_mode("full-access").await;
    let long = "\"项\u{1}\n".repeat(30_000);
    let turn = client.start(&session, &[repeat(&long[..600], 300).then(say("!")).then(gate("end"))]).await;
    while !text_of(&client.frames).ends_with('!') {
        client.take(json!({"type": "assistant_delta"})).await;
    }
    let streaming = tail(&mut client, &session, 1).await["items"][0].take();
    daemon.model.open("end");
    client.finish(&turn, "completed").await;
    for item in [streaming, tail(&mut client, &session, 1).await["items"][0].take()] {
        assert!(item.to_string().len() <= 16 << 10 && long.starts_with(item["content"].as_str().unwrap()));
        assert!(whole_output(&mut client, &session, &item).await == format!("{long}!"));
    }
    for output_id in ["file:../events.jsonl", "file:..", "text:3", "nonsense"] {
        assert_eq!(
            client.refusal("output_read", json!({"session": session, "output_id": output_id})).await["code"],
            "not_found"
        );
    }
    assert_eq!(
        client.refusal("transcript_page", json!({"session": session, "before": "x"})).await["code"],
        "bad_request"
    );
}

/// At 50 KB/s, an op that waits behind at most one page of 64 KiB is answered within 3 s.
#[tokio::test]
async fn on_a_slow_link_an_op_waits_for_one_page_at_most() {
    let (daemon, mut client, big) = in_mode("full-access").await;
    fill(&daemon, &mut client, &big, 500, 4000).await;
    let mut streaming = Vec::new();
    for _ in 0..10 {
        let session = client.session(&daemon.project).await;
        streaming.push((client.start(&session, &[gate("go").then(count(2000)).then(gate("never"))]).await, session));
    }
    let proxy = FaultProxy::start(daemon.address()).await;
    let mut slow = daemon.connect_through(&proxy, "events=watched&sessions=changes").await;
    let before = tail(&mut slow, &big, 1).await["before"].take();
    proxy.throttle(50_000);
    daemon.model.open("go");

    let seen = slow.frames.len();
    slow.send("transcript_page", json!({"session": big, "before": before, "limit": 500})).await;
    slow.call("ping", json!({})).await;
    slow.call("interrupt", json!({"session": streaming[0].1})).await;
    slow.take(json!({"type": "transcript_page"})).await;
    assert!(slow.frames[seen..].iter().map(|frame| frame.to_string().len()).sum::<usize>() < 70_000);
    client.finish(&streaming[0].0, "interrupted").await;
}
