//! What a phone is told of a dispatch, through a real relay and a mock push service.

use super::*;
use crate::support::{assert_has, text};

async fn linked(client: &mut Client) {
    while client.call("relay_status", json!({})).await["connected"] != true {
        client.take(json!({"type": "relay_status", "id": null})).await;
    }
}

/// Notifications keep their order, so one too many would take the place of the next.
#[tokio::test]
async fn a_phone_is_told_once_each_of_the_plan_the_approval_the_crash_and_the_end() {
    let mut service = PushService::start().await;
    let relay = Relay::pushing_to(&service, &[]).await;
    let mut daemon = Daemon::new().await;
    daemon.flags(&["--relay", &relay.url()]);
    let mut it = Depot::of(daemon).await;
    it.client.call("relay_set", json!({"enabled": true})).await;
    linked(&mut it.client).await;
    let mut phone = Phone::scanning(&text(&it.client.call("pair_link", json!({})).await["link"]));
    let mut paired = phone.pair(relay.address()).await.unwrap();
    paired.call("push_subscribe", json!({"subscription": service.subscribe()})).await;

    let tasks = [task("shop", &[gate("cut")]), task("blog", &[write("a")])];
    it.client.call("requirement_create", json!({"text": "It must not tell of the same"})).await;
    let id = it.send(json!({"plan": true, "approval_mode": "manual", "requirement": "R-1"}), &[plan(&tasks)]).await;
    let plan_waits = json!({"kind": "waiting", "session": id, "detail": "Work on shop; Work on blog"});
    assert_has(&service.next().await.payload, plan_waits);

    let note = script("go", &[send_all(2)]);
    it.client.call("dispatch_confirm", json!({"dispatch": id, "approve": true, "note": note})).await;
    let row = it.until(&id, statuses(&["running", "waiting"])).await;
    let task_waits = json!({"kind": "waiting", "session": session_of(&row, 2), "title": "Work on blog"});
    assert_has(&service.next().await.payload, task_waits);
    it.client.take(json!({"type": "turn_ended", "session": session_of(&row, 2)})).await;

    it.restart().await;
    assert_has(&service.next().await.payload, json!({"kind": "blocked", "session": session_of(&row, 1)}));
    it.restart().await;
    it.decide("deny").await;
    assert_has(&service.next().await.payload, json!({"kind": "finished", "session": id}));

    // The card of a watched task is on a screen already.
    let watched = it.client.session(&it.dir("shop")).await;
    let id = it.run("manual", &[task_in(&watched, &[write("b")])]).await;
    let card = it.client.take(json!({"type": "approval_request", "session": watched})).await;
    it.until(&id, statuses(&["waiting"])).await;
    it.client.call("approve", json!({"session": watched, "call_id": card["call_id"], "decision": "deny"})).await;
    assert_has(&service.next().await.payload, json!({"kind": "finished", "session": id}));

    let failed = it.send(json!({}), &[fail(400)]).await;
    assert_has(&service.next().await.payload, json!({"kind": "failed", "session": failed}));
}
