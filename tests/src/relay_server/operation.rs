//! What an operator sees: the page, health, metrics, logs, mistakes and stopping.

use std::fs;

use super::*;

#[tokio::test]
async fn it_serves_health_and_the_page_but_no_api() {
    let mut relay = Relay::default();
    fs::create_dir(relay.home().join("site")).unwrap();
    fs::write(relay.home().join("site/index.html"), "the page").unwrap();
    fs::write(relay.home().join("site/sw.js"), "the worker").unwrap();
    relay.flags(&["--web", "site"]).start().await;
    for (path, body) in
        [("/healthz", "ok"), ("/relay/v1/healthz", "ok"), ("/remote", "the page"), ("/sw.js", "the worker")]
    {
        let response = relay.http(&format!("GET {path}"), &[], "").await;
        assert_eq!((response.status, &*response.body), (200, body));
    }
    assert_eq!(relay.http("GET /", &[], "").await.header("location"), Some("./remote"));
    assert_eq!(relay.http("GET /../stderr.log", &[], "").await.status, 404);
    for (path, status) in [("/api/v1/auth/status", 404), ("/relay/v2/host", 404), ("/relay/v1/host", 400)] {
        let response = relay.http(&format!("GET {path}"), &[], "").await;
        assert!(response.status == status && response.json()["error"].is_string(), "{response:?}");
    }
}

#[tokio::test]
async fn metrics_count_the_traffic_and_the_log_holds_none_of_it() {
    let mut site = Site::single(&[]).await;
    let (mut client, stream) = site.join().await;
    site.round_trip(&mut client, stream).await;
    for (name, value) in [("hosts", 1), ("streams", 1), ("to_host_bytes_total", 5), ("to_client_messages_total", 1)] {
        assert_eq!(metric(&site.relays[0], name).await, Some(value), "{name}");
    }
    client.send("a private word").await;
    let relay = &site.relays[0];
    metric_becomes(relay, r#"closes_total{party="client",code="4400"}"#, 1).await;
    drop(site.host);
    metric_becomes(relay, "hosts", 0).await;
    assert_eq!(metric(relay, "streams").await, Some(0));
    let log = relay.log();
    assert!(log.contains("4400") && !log.contains("there") && !log.contains("private"), "{log}");
}

#[tokio::test]
async fn stopping_tells_everybody_and_ends_well() {
    let mut site = Site::single(&[]).await;
    let (mut client, _) = site.join().await;
    let mut unproved = RelayPeer::dial(site.front(), "host", None).await;
    unproved.json().await;
    let told = async move {
        let mut host = site.host;
        let mut last = host.next().await;
        while last.is_ok() {
            last = host.next().await;
        }
        assert_eq!([last, client.next().await, unproved.next().await].map(Result::err), [Some(GOING_AWAY); 3]);
    };
    assert!(tokio::join!(site.relays[0].stop(), told).0.success());
}

#[tokio::test]
async fn a_mistake_in_its_setup_is_named() {
    for (flags, said) in [
        (["--trusted-proxy", "caddy"], "an address or a network"),
        (["--idle-seconds", "0"], "at least 1"),
        (["--max-message-bytes", "2000000"], "1048576"),
        (["--web", "nowhere"], "can't serve the page from nowhere"),
        (["--push-contact", "mailto:me@localhost"], "Apple refuses"),
        (["--push-origin", "https://push.example/path"], "only a scheme"),
        (["--nats", "127.0.0.1:4222"], "--nats takes"),
    ] {
        let log = Relay::default().flags(&flags).try_start().await.unwrap_err();
        assert!(log.contains(said), "{log}");
    }
    let log = Relay::default().env("GETUI_APP_ID", "app").try_start().await.unwrap_err();
    assert!(log.contains("also needs GETUI_APP_KEY and GETUI_MASTER_SECRET"), "{log}");
}
