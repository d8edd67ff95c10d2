//! Each limit, at its default or by its flag.

use futures_util::{SinkExt, StreamExt};
use tokio::{io::AsyncReadExt, net::TcpStream};
use tokio_tungstenite::tungstenite::Message;

use super::*;

#[tokio::test]
async fn a_message_over_the_limit_closes_its_senders_connection() {
    for (flags, limit) in [(&[][..], MIB), (&["--max-message-bytes", "2000"], 2000)] {
        let mut site = Site::single(flags).await;
        let (mut client, stream) = site.join().await;
        client.send(message(0, limit + 1)).await;
        assert_eq!((client.next().await, site.host.frame().await), (Err(LIMIT), closed(stream)));

        let (mut client, stream) = site.join().await;
        site.host.send_frame(RelayPeer::DATA, stream, &message(0, limit + 1)).await;
        assert_eq!((site.host.next().await, client.next().await), (Err(LIMIT), Err(OFFLINE)));
    }
}

#[tokio::test]
async fn a_host_has_32_streams_and_one_that_ends_frees_its_place() {
    for mut site in Site::both(&["--clients-per-minute", "0"]).await {
        let mut clients = Vec::new();
        for _ in 0..32 {
            clients.push(site.join().await);
        }
        for relay in &site.relays {
            assert_eq!(RelayPeer::client(relay.address(), &site.key).await.next().await, Err(LIMIT));
        }
        let (_, left) = clients.swap_remove(0);
        assert_eq!(site.host.frame().await, closed(left));
        let (mut client, stream) = site.join().await;
        assert_ne!(stream, left);
        site.round_trip(&mut client, stream).await;
    }
}

#[tokio::test]
async fn an_address_has_20_clients_and_10_hosts_a_minute_whatever_it_claims() {
    let relay = Relay::started(&[]).await;
    for number in 0..=20 {
        let mut client = RelayPeer::dial(relay.address(), "connect", Some(&format!("192.0.2.{number}"))).await;
        assert_eq!(client.next().await, Err(if number < 20 { OFFLINE } else { LIMIT }));
    }
    for number in 0..=10 {
        let first = RelayPeer::dial(relay.address(), "host", None).await.next().await;
        assert_eq!(first.err(), (number == 10).then_some(LIMIT));
    }
}

#[tokio::test]
async fn behind_a_trusted_proxy_each_sender_has_its_own_count() {
    let relay = Relay::started(&["--trusted-proxy", "127.0.0.1,10.0.0.0/8", "--clients-per-minute", "1"]).await;
    for (hops, code) in [
        ("192.0.2.1", OFFLINE),
        ("192.0.2.2", OFFLINE),
        ("192.0.2.3, 192.0.2.1, 10.1.1.1", LIMIT),
        ("2001:db8::1", OFFLINE),
        ("2001:db8::2", LIMIT),
    ] {
        assert_eq!(RelayPeer::dial(relay.address(), "connect", Some(hops)).await.next().await, Err(code), "{hops}");
    }
}

#[tokio::test]
async fn a_full_relay_says_so_and_stays_healthy() {
    let relay = Relay::started(&["--max-connections", "1", "--clients-per-minute", "0"]).await;
    let key = HostKey::random();
    let host = RelayPeer::host(relay.address(), &key).await;
    assert_eq!(RelayPeer::client(relay.address(), &key).await.next().await, Err(LIMIT));
    assert_eq!(relay.http("GET /remote", &[], "").await.status, 429);
    assert_eq!(relay.http("GET /healthz", &[], "").await.status, 200);
    drop(host);
    within("the place is free", async { while relay.http("GET /remote", &[], "").await.status != 200 {} }).await;
}

#[tokio::test]
async fn an_idle_stream_is_closed() {
    for mut site in Site::both(&["--idle-seconds", "1"]).await {
        let (mut client, stream) = site.join().await;
        assert_eq!((client.next().await, site.host.frame().await), (Err(LIMIT), closed(stream)));
    }
}

#[tokio::test]
async fn a_host_with_no_proof_and_a_connection_with_no_request_are_dropped() {
    let relay = Relay::started(&["--handshake-seconds", "2"]).await;
    let mut host = RelayPeer::dial(relay.address(), "host", None).await;
    let mut silent = TcpStream::connect(relay.address()).await.unwrap();
    host.json().await;
    assert_eq!(host.next().await, Err(BAD_PROOF));
    within("the relay hangs up", silent.read_to_end(&mut Vec::new())).await.unwrap();
}

#[tokio::test]
async fn a_host_that_answers_its_pings_stays_and_a_silent_one_goes() {
    let mut site = Site::single(&["--ping-seconds", "1"]).await;
    let silent_key = HostKey::random();
    let _silent = RelayPeer::host(site.front(), &silent_key).await;
    let mut stranded = RelayPeer::client(site.front(), &silent_key).await;
    let answering = async {
        loop {
            assert!(site.host.0.next().await.unwrap().unwrap().is_ping());
        }
    };
    tokio::select! {
        () = answering => {}
        ended = stranded.next() => assert_eq!(ended, Err(OFFLINE)),
    }
    let (mut client, stream) = site.join().await;
    site.round_trip(&mut client, stream).await;
}

/// Or a phone that has lost its network would still watch its session, and nobody would be notified.
#[tokio::test]
async fn a_client_that_answers_no_pings_goes_and_its_host_is_told() {
    let mut site = Site::single(&["--ping-seconds", "1"]).await;
    let ((mut answering, kept), (_silent, stream)) = (site.join().await, site.join().await);
    tokio::select! {
        ended = answering.next() => panic!("{ended:?}"),
        frame = site.host.frame() => assert_eq!(frame, closed(stream)),
    }
    site.round_trip(&mut answering, kept).await;
}

#[tokio::test]
async fn pongs_that_nobody_reads_do_not_pile_up() {
    const PINGS: usize = 60_000;
    let mut site = Site::single(&[]).await;
    let ((mut client, stream), ping) = (site.join().await, Message::Ping(vec![0; 125].into()));
    for _ in 0..PINGS {
        client.0.feed(ping.clone()).await.unwrap();
    }
    client.send(&b"last"[..]).await;
    assert_eq!(site.host.frame().await, data(stream, b"last"));
    site.host.send_frame(RelayPeer::CLOSE, stream, b"").await;
    let mut pongs = 0;
    while let Some(Ok(message)) = within("the next pong", client.0.next()).await {
        pongs += usize::from(message.is_pong());
    }
    assert!((1..PINGS).contains(&pongs), "{pongs} were kept");
}

#[tokio::test]
async fn a_client_too_far_behind_is_closed_without_a_hole_and_no_other_with_it() {
    for limit in ["--stream-backlog-bytes", "--total-backlog-bytes"] {
        for mut site in Site::both(&[limit, "1000000"]).await {
            let ((mut slow, one), (mut other, two)) = (site.join().await, site.join().await);
            for number in 0..100 {
                site.host.send_frame(RelayPeer::DATA, one, &message(number, 65_000)).await;
            }
            assert_eq!(site.host.frame().await, closed(one));
            site.round_trip(&mut other, two).await;
            metric_becomes(&site.relays[0], "backlog_bytes", 0).await;
            let (mut number, mut next) = (0, slow.next().await);
            while let Ok(bytes) = next {
                assert!(bytes == message(number, 65_000));
                (number, next) = (number + 1, slow.next().await);
            }
            assert_eq!(next, Err(LIMIT));
        }
    }
}
