//! What a phone is told of, through a real relay and a mock push service.

use std::fs;

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{Linked, link_is};

struct Subscribed {
    service: PushService,
    linked: Linked,
    phone: Phone,
    client: Client,
    subscription: Value,
}

impl Subscribed {
    async fn start() -> Self {
        let service = PushService::start().await;
        let mut linked = Linked::to(Relay::pushing_to(&service, &[]).await).await;
        let ((phone, mut client), subscription) = (linked.paired().await, service.subscribe());
        client.call("push_subscribe", json!({"subscription": subscription})).await;
        Self { service, linked, phone, client, subscription }
    }

    async fn unwatched(&mut self, mode: &str) -> String {
        let session = self.linked.local.session_in_mode(&self.linked.daemon.project, mode).await;
        self.linked.local.call("unwatch", json!({"session": session})).await;
        session
    }

    async fn told(&mut self, kind: &str, session: &str) -> String {
        let payload = self.service.next().await.payload;
        assert!(contains(&payload, &json!({"kind": kind, "session": session})), "{payload}");
        if let Some(("report" | "question", item)) = payload["tag"].as_str().unwrap().split_once(':') {
            let query = format!("?host={}&session={session}&{kind}={item}", self.phone.host);
            assert!(payload["url"].as_str().unwrap().ends_with(&query), "{payload}");
        }
        payload["body"].as_str().unwrap().to_owned()
    }

    fn stored(&self) -> Value {
        serde_json::from_slice(&fs::read(self.linked.daemon.state().join("push.json")).unwrap()).unwrap()
    }
}

#[tokio::test]
async fn a_session_that_nobody_watches_tells_when_it_finishes_fails_or_waits() {
    let mut it = Subscribed::start().await;
    // Notifications keep their order, so one for this turn would come first.
    let watched = it.client.session(&it.linked.daemon.project).await;
    it.client.turn(&watched, &[say("seen")]).await;

    let session = it.unwatched("manual").await;
    it.client.call("session_meta", json!({"session": session, "title": "Fix the build"})).await;
    it.client.turn(&session, &[say(&format!("All\ngreen {API_KEY}"))]).await;
    let Push { to, payload, signer } = it.service.next().await;
    assert_eq!(to, it.subscription["endpoint"]);
    assert_eq!(signer, it.client.call("push_key", json!({})).await["key"]);
    let url = format!("http://{}/remote?host={}&session={session}", it.linked.relay.address(), it.phone.host);
    assert!(contains(&payload, &json!({"title": "Fix the build", "url": url, "session": session})), "{payload}");
    assert!(payload["body"].as_str().unwrap().starts_with("Done: All green") && !payload.to_string().contains(API_KEY));

    it.client.start(&session, &[fail_saying(400, "no such model")]).await;
    assert!(it.told("failed", &session).await.contains("no such model"));
    it.client.start(&session, &[bash("touch made")]).await;
    assert!(it.told("waiting", &session).await.contains("touch made"));
    // The turn goes on and ends, but the action still waits.
    assert_eq!(it.told("waiting", &session).await, "Needs you: ok");
}

#[tokio::test]
async fn an_agent_that_woke_by_itself_tells_only_of_its_questions_and_reports() {
    let mut it = Subscribed::start().await;
    it.client.call("agent_create", json!({"agent": "ops", "name": "Owl", "cwd": it.linked.daemon.project})).await;
    let steps = |title: &str| [tool("question", json!({"title": title})), tool("report", json!({"title": title}))];
    let watched = it.client.call("session_create", json!({"agent": "ops"})).await["session"].take();
    it.client.transcript(watched.as_str().unwrap()).await;
    it.client.turn(watched.as_str().unwrap(), &steps("Seen")).await;

    // Notifications keep their order, so one for a run's end would come before the next run's.
    for (title, outcome) in [("First", "completed"), ("Second", "failed"), ("Third", "completed")] {
        let end = if outcome == "failed" { fail(400) } else { say("done") };
        let prompt = script("look", &[steps(title).to_vec(), vec![end]].concat());
        let task = json!({"agent": "ops", "name": title, "prompt": prompt, "repeat": "once", "date": "2020-01-01", "time": "04:00"});
        let saved = it.client.call("schedule_save", json!({"schedule": task})).await;
        it.client.call("schedule_run", json!({"schedule": saved["schedule"]["id"]})).await;
        let session = it.client.take(json!({"type": "message_delivered"})).await["session"].take();
        it.client.take(json!({"type": "turn_ended", "session": session, "outcome": outcome})).await;
        let session = session.as_str().unwrap();
        assert_eq!(it.told("question", session).await, format!("Asks: {title}"));
        assert_eq!(it.told("report", session).await, format!("Report: {title}"));
        if outcome == "failed" {
            assert_eq!(it.told("report", session).await, "Report: The scheduled task \"Second\" failed");
        }
    }
}

#[tokio::test]
async fn the_longest_text_still_fits_a_notification() {
    let mut it = Subscribed::start().await;
    let session = it.unwatched("manual").await;
    it.client.call("session_meta", json!({"session": session, "title": "\"".repeat(200)})).await;
    it.client.turn(&session, &[say(&"\\".repeat(5_000))]).await;
    assert!(it.told("finished", &session).await.ends_with("\\…"));
}

#[tokio::test]
async fn what_happens_while_the_link_is_down_is_told_once_it_is_back() {
    let mut it = Subscribed::start().await;
    let session = it.unwatched("full-access").await;
    it.linked.relay.crash().await;
    link_is(&mut it.linked.local, false).await;
    it.linked.local.turn(&session, &[say("meanwhile")]).await;
    it.linked.relay.start().await;
    assert_eq!(it.told("finished", &session).await, "Done: meanwhile");

    it.linked.local.start(&session, &[bash("sleep 86.5")]).await;
    eventually("the command runs", || it.linked.daemon.running("86.5") > 0).await;
    it.linked.restart_daemon().await;
    assert!(it.told("blocked", &session).await.contains("sleep 86.5"));
}

#[tokio::test]
async fn a_test_shows_each_refusal_and_a_subscription_that_is_gone_is_removed() {
    let mut it = Subscribed::start().await;
    let (refused, gone) = (it.service.subscribe(), it.service.subscribe());
    it.service.refuse(&refused, 403, "VapidPkHashMismatch");
    it.service.refuse(&gone, 410, "Unregistered");
    for subscription in [&refused, &gone, &json!({"provider": "getui", "client_id": "cid-1"})] {
        it.client.call("push_subscribe", json!({"subscription": subscription})).await;
    }
    let results = it.client.call("push_test", json!({})).await["results"].take();
    let sent = |service: &str| json!({"service": service, "status": 204, "error": null});
    assert!(contains(&results, &json!([sent("127.0.0.1"), {}, {"status": 410}, sent("getui")])), "{results}");
    assert!(results[1]["error"].as_str().unwrap().contains("VapidPkHashMismatch"), "{results}");
    let mut reached = [it.service.next().await.to, it.service.next().await.to];
    reached.sort();
    assert_eq!(json!(reached), json!(["cid-1", it.subscription["endpoint"]]));
    let getui = json!({"device": it.phone.device, "provider": "getui", "client_id": "cid-1"});
    assert!(contains(&it.stored(), &json!([it.subscription, refused, getui])), "{}", it.stored());
}

#[tokio::test]
async fn a_subscription_belongs_to_one_device_and_goes_with_it() {
    let mut it = Subscribed::start().await;
    let subscribe = json!({"subscription": it.subscription});
    assert_eq!(it.linked.local.refusal("push_subscribe", subscribe.clone()).await["code"], "forbidden");
    for wrong in [json!({}), json!({"endpoint": "ftp://push.example", "keys": it.subscription["keys"]})] {
        assert_eq!(it.client.refusal("push_subscribe", json!({"subscription": wrong})).await["code"], "bad_request");
    }

    let ((second, mut other), endpoint) = (it.linked.paired().await, json!({"endpoint": it.subscription["endpoint"]}));
    other.call("push_unsubscribe", endpoint.clone()).await;
    assert!(contains(&it.stored(), &json!([{"device": it.phone.device}])));
    other.call("push_subscribe", subscribe.clone()).await;
    assert!(contains(&it.stored(), &json!([{"device": second.device}])));
    assert_eq!(it.client.refusal("push_test", json!({})).await["code"], "not_found");
    other.call("push_unsubscribe", endpoint).await;
    assert_eq!(it.stored(), json!([]));

    other.call("push_subscribe", subscribe).await;
    it.linked.local.call("device_revoke", json!({"device": second.device})).await;
    eventually("the subscription is dropped", || it.stored() == json!([])).await;
}

#[tokio::test]
async fn a_requirement_tells_once_of_each_wait_in_the_place_of_its_session() {
    let mut it = Subscribed::start().await;
    let session = it.unwatched("manual").await;
    it.client.call("requirement_create", json!({"text": "Add a health check"})).await;
    it.client.call("requirement_begin", json!({"requirement": "R-1", "session": session, "mode": "ask"})).await;
    let url = format!("http://{}/remote?requirement=R-1&host={}", it.linked.relay.address(), it.phone.host);
    let payload = it.service.next().await.payload;
    assert!(contains(&payload, &json!({"kind": "confirm", "title": "Add a health check", "url": url})), "{payload}");

    // Notifications keep their order, so a second one for any of these would come before the next.
    let work = script("", &[bash("touch made")]);
    it.client.call("requirement_confirm", json!({"requirement": "R-1", "text": work})).await;
    assert!(it.told("approval", &session).await.contains("touch made"));
    let action = it.client.take(json!({"type": "action_deferred"})).await["id"].take();
    it.client.call("decide_action", json!({"session": session, "action": action, "decision": "allow"})).await;
    assert_eq!(it.told("review", &session).await, "Ready for review: ok");

    it.client.call("agent_create", json!({"agent": "ops", "name": "Owl", "cwd": it.linked.daemon.project})).await;
    let close = tool(
        "requirements",
        json!({"action": "propose_close", "requirement": "R-1", "reason": "Live", "outcome": "done"}),
    );
    it.client.call("message_send", json!({"agent": "ops", "body": script("look", &[close.clone(), close])})).await;
    let agents = it.client.take(json!({"type": "message_delivered"})).await["session"].take();
    assert_eq!(it.told("proposal", agents.as_str().unwrap()).await, "An agent proposes: Live");
    it.told("finished", agents.as_str().unwrap()).await;
}

#[tokio::test]
async fn a_requirement_tells_of_work_that_a_stop_or_a_crash_has_cut_off() {
    let mut it = Subscribed::start().await;
    let session = it.unwatched("manual").await;
    it.client.call("requirement_create", json!({"text": "Add a health check"})).await;
    it.client.call("requirement_link", json!({"requirement": "R-1", "session": session})).await;
    let Subscribed { linked: Linked { daemon, local, .. }, service, .. } = &mut it;
    for signal in [Signal::TERM, Signal::KILL] {
        local.start(&session, &[stall()]).await;
        crate::requirements::until(local, "R-1", json!({"status": "running"})).await;
        daemon.signal(signal).await;
        daemon.start().await;
        *local = daemon.connect().await;
        let payload = service.next().await.payload;
        assert!(contains(&payload, &json!({"kind": "blocked", "tag": "blocked:R-1", "session": session})), "{payload}");
    }
}
