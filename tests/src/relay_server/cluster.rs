//! What can go wrong between relays. `streams` and `limits` show that a cluster otherwise acts as one relay.

use std::fs;

use serde_json::json;
use tokio::{
    io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpListener, TcpStream},
};

use super::*;

const DOOMED: &[u8] = b"lose this";

/// A way to NATS for one relay, which drops what it publishes with `DOOMED` at the end.
async fn lossy(nats: SocketAddr) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        let (from_relay, mut to_relay) = listener.accept().await?.0.into_split();
        let (mut from_nats, mut to_nats) = TcpStream::connect(nats).await?.into_split();
        tokio::spawn(async move { io::copy(&mut from_nats, &mut to_relay).await });
        let (mut from_relay, mut line) = (BufReader::new(from_relay), String::new());
        while from_relay.read_line(&mut line).await? > 0 {
            let length = line.strip_prefix("PUB ").and_then(|rest| rest.split_whitespace().last()?.parse().ok());
            let mut payload = vec![0; length.map_or(0, |length: usize| length + 2)];
            from_relay.read_exact(&mut payload).await?;
            if !payload.trim_ascii_end().ends_with(DOOMED) {
                to_nats.write_all(&[line.as_bytes(), &payload].concat()).await?;
            }
            line.clear();
        }
        io::Result::Ok(())
    });
    address
}

#[tokio::test]
async fn a_stream_that_loses_a_message_closes_and_no_other() {
    let nats = Nats::start(&[]).await;
    let relays = vec![member(lossy(nats.address).await, &[]).await, member(lossy(nats.address).await, &[]).await];
    let mut site = Site::on(relays, Some(nats)).await;
    let (mut other, kept) = site.join().await;

    let (mut client, stream) = site.join().await;
    for words in [b"before", DOOMED, b"after"] {
        site.host.send_frame(RelayPeer::DATA, stream, words).await;
    }
    assert_eq!([client.next().await, client.next().await], [Ok("before".into()), Err(OFFLINE)]);
    assert_eq!(site.host.frame().await, closed(stream));

    // No later message shows this loss.
    let (mut client, stream) = site.join().await;
    client.send(DOOMED).await;
    assert_eq!((site.host.frame().await, client.next().await), (closed(stream), Err(OFFLINE)));
    site.round_trip(&mut other, kept).await;
}

#[tokio::test]
async fn the_streams_through_a_relay_that_ends_are_closed_on_the_other() {
    let mut site = Site::cluster(Nats::start(&[]).await, &[]).await;
    let (_client, stream) = site.join().await;
    site.relays[1].crash().await;
    assert_eq!(site.host.frame().await, closed(stream));
    site.relays[1].start().await;

    let (mut client, _) = site.join().await;
    site.relays[0].crash().await;
    assert_eq!((client.next().await, site.dial().await.next().await), (Err(OFFLINE), Err(OFFLINE)));
    site.relays[0].start().await;

    site.host = RelayPeer::host(site.relays[0].address(), &site.key).await;
    let (mut client, _) = site.join().await;
    let told = async move {
        let mut host = site.host;
        assert_eq!(host.next().await, Err(GOING_AWAY));
    };
    assert!(tokio::join!(site.relays[0].stop(), told).0.success());
    assert_eq!(client.next().await, Err(OFFLINE));
}

#[tokio::test]
async fn a_relay_that_hangs_is_given_up() {
    let mut site = Site::cluster(Nats::start(&[]).await, &["--nats-silence-seconds", "3"]).await;
    let (mut client, _) = site.join().await;
    site.relays[0].signal(Signal::STOP);
    let mut late = site.dial().await;
    assert_eq!((client.next().await, late.next().await), (Err(OFFLINE), Err(OFFLINE)));
}

#[tokio::test]
async fn without_nats_a_relay_serves_its_own_and_afterwards_the_newer_connection_wins() {
    let nats = Nats::start(&[]).await;
    let proxy = FaultProxy::start(nats.address).await;
    let relays = vec![member(nats.address, &[]).await, member(proxy.address(), &[]).await];
    let mut site = Site::on(relays, Some(nats)).await;
    proxy.stall();
    proxy.cut();
    metric_becomes(&site.relays[1], "nats_connected", 0).await;
    assert_eq!(site.dial().await.next().await, Err(OFFLINE));

    let newer = RelayPeer::host(site.front(), &site.key).await;
    let mut older = std::mem::replace(&mut site.host, newer);
    let (mut client, stream) = site.join().await;
    proxy.resume();
    assert_eq!(older.next().await, Err(REPLACED));
    site.round_trip(&mut client, stream).await;
    site.relays.reverse();
    let (mut client, stream) = site.join().await;
    site.round_trip(&mut client, stream).await;
}

#[tokio::test]
async fn a_nats_with_a_password_and_small_messages_is_no_obstacle() {
    let place = Relay::default();
    let config = place.home().join("nats.conf");
    fs::write(&config, "max_payload: 4096").unwrap();
    let nats = Nats::start(&["--user", "relay", "--pass", "p@ss-word", "--config", config.to_str().unwrap()]).await;
    let url = |password| format!("nats://relay:{password}@{}", nats.address);
    let log = Relay::default().flags(&["--nats", &url("mistyped")]).try_start().await.unwrap_err();
    assert!(log.contains(&format!("can't join NATS at {}: authorization", nats.url())), "{log}");
    assert!(!log.contains("mistyped"), "{log}");

    let mut relays = vec![Relay::started(&["--nats", &url("p%40ss-word")]).await, Relay::default()];
    relays[1].env("JUCODE_NATS", &url("p%40ss-word")).start().await;
    let mut site = Site::on(relays, Some(nats)).await;
    let (mut client, stream) = site.join().await;
    client.send(message(0, MIB)).await;
    assert!(site.host.frame().await == data(stream, &message(0, MIB)));
    assert!(site.relays.iter().all(|relay| !relay.log().contains("ss-word")));
}

#[tokio::test]
async fn a_phone_whose_relay_is_killed_in_mid_turn_gets_the_whole_reply_from_another() {
    let (nats, mut daemon) = (Nats::start(&[]).await, Daemon::new().await);
    let (hosts, mut phones) = (member(nats.address, &[]).await, member(nats.address, &[]).await);
    daemon.flags(&["--relay", &hosts.url()]).start().await;
    let mut local = daemon.connect().await;
    local.call("relay_set", json!({"enabled": true})).await;
    local.take(json!({"type": "relay_status", "connected": true})).await;
    let mut phone = Phone::scanning(local.call("pair_link", json!({})).await["link"].as_str().unwrap());
    let mut client = phone.pair(phones.address()).await.unwrap();
    let session = client.session(&daemon.project).await;
    client.start(&session, &[count(1).then(gate("rest")).then(count_range(1..500))]).await;
    let first = client.take(json!({"type": "assistant_delta"})).await;

    phones.crash().await;
    daemon.model.open("rest");
    let third = member(nats.address, &[]).await;
    let mut client = phone.offer(third.address(), json!({"events": "watched"})).await.unwrap();
    client.call("watch", json!({"session": session, "after": first["seq"], "epoch": client.hello["epoch"]})).await;
    client.take(json!({"type": "turn_ended"})).await;
    assert_eq!(text_of(&[first]) + &text_of(&client.frames), counted(500));
}
