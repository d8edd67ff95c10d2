//! Notifications, to a mock that decrypts them as the browser would.

use std::{fs, os::unix::fs::PermissionsExt, time::UNIX_EPOCH};

use serde_json::{Value, json};

use super::*;

const KEY_FILE: &str = ".jucode/daemon/relay-push-key.pem";

async fn site(service: &PushService, flags: &[&str]) -> Site {
    Site::on(vec![Relay::pushing_to(service, flags).await], None).await
}

fn request(key: &HostKey, subscription: &Value, payload: &Value) -> Value {
    let ts = UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    json!({"pub": key.public(), "ts": ts, "subscription": subscription, "payload": payload})
}

/// The status, and the reason for it.
async fn post(relay: &Relay, signer: &HostKey, request: &Value) -> (u16, String) {
    let body = request.to_string();
    let signature = format!("X-JuCode-Signature: {}", signer.sign("jucode-relay-push-v1:", body.as_bytes()));
    let response = relay.http("POST /relay/v1/push", &[&signature], &body).await;
    let reason = (response.status != 204).then(|| response.json()["error"].as_str().unwrap().to_owned());
    (response.status, reason.unwrap_or_default())
}

async fn push(site: &Site, subscription: &Value, payload: &Value) -> (u16, String) {
    post(site.relays.last().unwrap(), &site.key, &request(&site.key, subscription, payload)).await
}

async fn public_key(relay: &Relay) -> Value {
    relay.http("GET /relay/v1/push/key", &[], "").await.json()["key"].take()
}

fn getui(client_id: &str) -> Value {
    json!({"provider": "getui", "client_id": client_id})
}

#[tokio::test]
async fn the_browser_decrypts_a_push_that_the_relays_key_signed() {
    let mut service = PushService::start().await;
    let (site, subscription) = (site(&service, &[]).await, service.subscribe());
    for payload in [json!({"title": "私密", "body": "private words", "session": "s-1"}), json!("x".repeat(3070))] {
        assert_eq!(push(&site, &subscription, &payload).await, (204, String::new()));
        let Push { to, payload: read, signer } = service.next().await;
        assert_eq!(
            json!([to, read, signer]),
            json!([subscription["endpoint"], payload, public_key(&site.relays[0]).await])
        );
    }
    assert_eq!(push(&site, &subscription, &json!("x".repeat(3071))).await.0, 400);
    assert_eq!(metric(&site.relays[0], r#"pushes_total{provider="web",status="204"}"#).await, Some(2));
    assert!(!site.relays[0].log().contains("private") && !site.relays[0].log().contains("/browser/"));
}

#[tokio::test]
async fn only_a_fresh_request_signed_by_a_connected_host_is_sent() {
    let (service, unlisted) = (PushService::start().await, PushService::start().await);
    let (site, subscription, stranger) = (site(&service, &[]).await, service.subscribe(), HostKey::random());
    let (relay, good) = (&site.relays[0], request(&site.key, &subscription, &json!({})));
    let (now, off_the_curve) = (good["ts"].as_u64().unwrap(), format!("B{}", "A".repeat(86)));
    for (field, value, status) in [
        ("/ts", json!(now - 301_000), 401),
        ("/ts", json!(now + 400_000), 401),
        ("/ts", json!("now"), 400),
        ("/subscription", json!({}), 400),
        ("/subscription", unlisted.subscribe(), 403),
        ("/subscription/endpoint", json!("nowhere"), 400),
        ("/subscription/keys/p256dh", json!(off_the_curve), 400),
        ("/subscription/keys/auth", json!("AAAA"), 400),
    ] {
        let mut wrong = good.clone();
        *wrong.pointer_mut(field).unwrap() = value;
        assert_eq!(post(relay, &site.key, &wrong).await.0, status, "{wrong}");
    }
    assert_eq!(post(relay, &stranger, &good).await.0, 401);
    assert_eq!(relay.http("POST /relay/v1/push", &[], &good.to_string()).await.status, 401);
    assert_eq!(post(relay, &stranger, &request(&stranger, &subscription, &json!({}))).await.0, 403);
    drop(site.host);
    metric_becomes(relay, "hosts", 0).await;
    assert_eq!(post(relay, &site.key, &good).await.0, 403);
    assert!(service.is_empty() && unlisted.is_empty());
}

#[tokio::test]
async fn a_services_refusal_is_passed_on_and_its_redirect_is_not_followed() {
    let service = PushService::start().await;
    let (site, elsewhere) = (site(&service, &[]).await, service.subscribe());
    for (refusal, reason, status, said) in [
        (410, "Unregistered", 410, "gone"),
        (404, "", 410, "gone"),
        (403, "VapidPkHashMismatch", 502, "403: VapidPkHashMismatch"),
        (307, elsewhere["endpoint"].as_str().unwrap(), 502, "307"),
    ] {
        let subscription = service.subscribe();
        service.refuse(&subscription, refusal, reason);
        let answer = push(&site, &subscription, &json!({})).await;
        assert!(answer.0 == status && answer.1.contains(said), "{answer:?}");
    }
    assert!(service.is_empty());
}

#[tokio::test]
async fn a_host_has_60_pushes_a_minute() {
    let service = PushService::start().await;
    let site = site(&service, &[]).await;
    for number in 0..=60 {
        let status = push(&site, &getui("cid"), &json!({"title": "", "body": ""})).await.0;
        assert_eq!(status, if number < 60 { 204 } else { 429 });
    }
}

#[tokio::test]
async fn getui_gets_an_intent_that_opens_the_session_and_a_new_token_when_it_needs_one() {
    let mut service = PushService::start().await;
    let site = site(&service, &["--getui-intent", "intent:#Intent;S.host={host};S.session={session};end"]).await;
    let (payload, mut sent) = (json!({"title": "Fix it", "body": "Done", "session": "s-1;S.x=1"}), Vec::new());
    for round in 0..3 {
        if round == 2 {
            service.expire_getui_tokens();
        }
        assert_eq!(push(&site, &getui("cid-1"), &payload).await.0, 204);
        sent.push(service.next().await);
    }
    let intent = format!("intent:#Intent;S.host={};S.session=s-1%3BS%2Ex%3D1;end", site.key.id());
    let shown = json!({"notification": {"title": "Fix it", "body": "Done", "click_type": "intent", "intent": intent}});
    let (id, channels) = (sent[0].payload["request_id"].as_str().unwrap(), json!({"android": {"ups": shown}}));
    let whole =
        json!({"request_id": id, "audience": {"cid": ["cid-1"]}, "push_message": shown, "push_channel": channels});
    assert_eq!(sent[0].payload, whole);
    assert!((10..=32).contains(&id.len()) && sent[1].payload["request_id"] != id);
    assert!(sent[0].signer == sent[1].signer && sent[1].signer != sent[2].signer);

    service.refuse(&getui("cid-2"), 20001, "target user is invalid");
    let refused = "Getui answered code 20001: target user is invalid".to_owned();
    assert_eq!(push(&site, &getui("cid-2"), &payload).await, (502, refused));
    assert_eq!(push(&site, &getui("cid-1"), &json!({"title": 1})).await.0, 400);
    assert_eq!(push(&Site::single(&[]).await, &getui("cid-1"), &payload).await.0, 501);
    assert!(service.is_empty() && !site.relays[0].log().contains("master-secret"));
}

#[tokio::test]
async fn the_key_is_private_outlasts_a_restart_and_is_never_replaced() {
    let mut relay = Relay::started(&[]).await;
    let (key, file) = (public_key(&relay).await, relay.home().join(KEY_FILE));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    relay.crash().await;
    relay.start().await;
    assert_eq!(public_key(&relay).await, key);

    relay.crash().await;
    fs::write(&file, "damaged").unwrap();
    assert!(relay.try_start().await.unwrap_err().contains("relay-push-key.pem is not a P-256 private key"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "damaged");
}

#[tokio::test]
async fn any_relay_of_a_cluster_pushes_with_the_shared_key_and_within_one_limit() {
    let (mut service, nats) = (PushService::start().await, Nats::start(&[]).await);
    let flags = ["--nats", &nats.url(), "--pushes-per-minute", "2"];
    let first = Relay::pushing_to(&service, &flags).await;
    let file = first.home().join(KEY_FILE);
    let second = Relay::pushing_to(&service, &[&flags[..], &["--push-key", file.to_str().unwrap()]].concat()).await;
    let (site, subscription, stranger) =
        (Site::on(vec![first, second], None).await, service.subscribe(), HostKey::random());
    for relay in &site.relays {
        assert_eq!(post(relay, &site.key, &request(&site.key, &subscription, &json!({}))).await.0, 204);
        assert_eq!(service.next().await.signer, public_key(&site.relays[0]).await);
    }
    assert_eq!(push(&site, &subscription, &json!({})).await.0, 429);
    assert_eq!(post(&site.relays[1], &stranger, &request(&stranger, &subscription, &json!({}))).await.0, 403);

    let warns = |relay: &Relay| relay.log().contains("has a different push key");
    assert!(!site.relays.iter().any(warns));
    let odd = member(nats.address, &[]).await;
    eventually("both sides warn of the other key", || warns(&odd) && warns(&site.relays[0])).await;
}
