//! Links that die, and peers that misbehave.

use std::fs;

use futures_util::{SinkExt, StreamExt};
use jucode_testkit::*;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_tungstenite::tungstenite::Message;

use super::{HOST_CLOSED, Linked, link_is};

#[tokio::test]
async fn a_link_that_dies_silently_is_redialled_and_the_phone_misses_nothing() {
    let (relay, daemon) = (Relay::started(&[]).await, Daemon::new().await);
    fs::create_dir(daemon.state()).unwrap();
    fs::write(daemon.state().join("settings.json"), r#"{"relay_ping_seconds": 2}"#).unwrap();
    let proxy = FaultProxy::start(relay.address()).await;
    let mut linked = Linked::by(relay, daemon, &format!("ws://{}", proxy.address())).await;
    let (mut phone, mut client) = linked.paired().await;
    let session = client.session(&linked.daemon.project).await;
    let turn = client.start(&session, &[count(1).then(gate("rest")).then(count_range(1..500))]).await;
    let first = client.take(json!({"type": "assistant_delta"})).await;

    proxy.mute();
    linked.daemon.model.open("rest");
    linked.local.finish(&turn, "completed").await;
    let down = |frame: &Value| frame["error"].as_str().is_some_and(|error| error.contains("has not answered"));
    while !down(&linked.local.take(json!({"type": "relay_status", "connected": false})).await) {}
    link_is(&mut linked.local, true).await;
    client.closed().await;

    let mut client = phone.connect(linked.relay.address()).await.unwrap();
    let cursor = json!({"session": session, "after": first["seq"], "epoch": client.hello["epoch"]});
    client.call("watch", cursor).await;
    client.take(json!({"type": "turn_ended"})).await;
    assert_eq!(text_of(&[first]) + &text_of(&client.frames), counted(500));
}

#[tokio::test]
async fn the_link_and_the_pairing_outlast_a_crash_of_either_end() {
    let mut linked = Linked::start().await;
    let (mut phone, mut client) = linked.paired().await;
    let session = client.session(&linked.daemon.project).await;
    client.turn(&session, &[say("kept")]).await;

    linked.relay.crash().await;
    link_is(&mut linked.local, false).await;
    linked.relay.start().await;
    link_is(&mut linked.local, true).await;
    let mut client = phone.connect(linked.relay.address()).await.unwrap();
    linked.restart_daemon().await;
    client.closed().await;
    let items = phone.connect(linked.relay.address()).await.unwrap().transcript(&session).await;
    assert_eq!(items.last().unwrap()["content"], "kept");
}

#[tokio::test]
async fn a_silent_or_garbled_stream_is_closed_and_no_other_with_it() {
    let mut linked = Linked::start().await;
    let (address, mut phone) = (linked.relay.address(), linked.scan().await);
    let mut silent = phone.silent(address).await;
    let mut client = phone.pair(address).await.unwrap();

    let mut garbled = phone.silent(address).await;
    garbled.send_raw(vec![7; 96]).await;
    assert_eq!(garbled.closed().await, HOST_CLOSED);
    assert_eq!(phone.offer(address, json!("no object")).await.unwrap_err(), json!({"closed": HOST_CLOSED}));
    let mut changed = phone.connect(address).await.unwrap();
    changed.send_raw(vec![7; 96]).await;
    assert_eq!(changed.closed().await, HOST_CLOSED);
    let mut endless = phone.connect(address).await.unwrap();
    endless.send("ping", json!({"padding": "x".repeat(9 << 20)})).await;
    assert_eq!(endless.closed().await, HOST_CLOSED);

    assert_eq!(silent.closed().await, HOST_CLOSED);
    client.call("ping", json!({})).await;
}

#[tokio::test]
async fn a_relay_that_misbehaves_is_named_in_the_status_and_harms_nothing() {
    let (listener, mut daemon) = (TcpListener::bind("127.0.0.1:0").await.unwrap(), Daemon::new().await);
    daemon.flags(&["--relay", &format!("ws://{}", listener.local_addr().unwrap())]).start().await;
    let mut local = daemon.connect().await;
    let greeted = async |local: &mut Client, ready: Option<&str>| {
        let status = local.call("relay_set", json!({"enabled": true})).await;
        let stream = within("the daemon dials", listener.accept()).await.unwrap().0;
        let mut socket = tokio_tungstenite::accept_async(stream).await.unwrap();
        socket.send(Message::text(json!({"t": "challenge", "nonce": "A".repeat(43)}).to_string())).await.unwrap();
        within("the daemon proves itself", socket.next()).await.unwrap().unwrap();
        let host = ready.map_or(status["host"].clone(), Value::from);
        socket.send(Message::text(json!({"t": "ready", "host": host}).to_string())).await.unwrap();
        socket
    };
    let _mistaken = greeted(&mut local, Some(&"A".repeat(22))).await;
    assert!(link_is(&mut local, false).await["error"].as_str().unwrap().contains("did not confirm"));

    let mut socket = greeted(&mut local, None).await;
    let frame = |kind: u8, stream: u32| Message::binary([&[kind], &stream.to_be_bytes()[..]].concat());
    for odd in [Message::text("?"), Message::binary(vec![2]), frame(9, 1), frame(2, 1), frame(3, 1), frame(1, 0)] {
        socket.send(odd).await.unwrap();
    }
    for stream in 1..=65 {
        socket.send(frame(1, stream)).await.unwrap();
    }
    assert_eq!(within("the stream too many is closed", socket.next()).await.unwrap().unwrap(), frame(3, 65));
    assert_eq!(local.call("relay_status", json!({})).await["connected"], true);
}
