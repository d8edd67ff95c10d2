//! The protocol, on one relay and across two.

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;

use super::*;

#[tokio::test]
async fn messages_keep_their_stream_their_order_and_their_bounds() {
    for mut site in Site::both(&[]).await {
        let ((mut first, one), (mut second, two)) = (site.join().await, site.join().await);
        assert_ne!(one, two);
        let sizes = [0, 1, 65_017, MIB, 7, MIB - 1].into_iter().chain(0..300);
        let messages: Vec<_> = sizes.enumerate().map(|(number, bytes)| message(number, bytes)).collect();
        let sending = async {
            for message in &messages {
                first.send(message.clone()).await;
            }
        };
        let echoing = async {
            for _ in &messages {
                let (kind, stream, bytes) = site.host.frame().await;
                assert_eq!((kind, stream), (RelayPeer::DATA, one));
                site.host.send_frame(kind, two, &bytes).await;
            }
        };
        tokio::join!(sending, echoing);
        for message in &messages {
            assert!(second.next().await.unwrap() == *message);
        }
        site.round_trip(&mut first, one).await;
    }
}

#[tokio::test]
async fn whoever_closes_a_stream_has_its_last_words_heard_first() {
    for mut site in Site::both(&[]).await {
        let (mut client, stream) = site.join().await;
        for number in 0..3 {
            site.host.send_frame(RelayPeer::DATA, stream, &message(number, MIB)).await;
        }
        site.host.send_frame(RelayPeer::CLOSE, stream, b"").await;
        site.host.send_frame(RelayPeer::DATA, stream, b"too late").await;
        for number in 0..3 {
            assert!(client.next().await.unwrap() == message(number, MIB));
        }
        assert_eq!(client.next().await, Err(HOST_CLOSED));

        let (mut client, stream) = site.join().await;
        client.send(&b"bye"[..]).await;
        client.0.close(None).await.unwrap();
        assert_eq!([site.host.frame().await, site.host.frame().await], [data(stream, b"bye"), closed(stream)]);
        assert_ne!(client.next().await, Err(NO_CODE));

        let (mut client, stream) = site.join().await;
        site.host.send_frame(RelayPeer::DATA, stream, b"bye").await;
        drop(site.host);
        assert_eq!([client.next().await, client.next().await], [Ok("bye".into()), Err(OFFLINE)]);
    }
}

#[tokio::test]
async fn text_closes_its_stream_alone_and_a_hosts_odd_frames_close_nothing() {
    for mut site in Site::both(&[]).await {
        let ((mut wrong, one), (mut other, two)) = (site.join().await, site.join().await);
        wrong.send("hello").await;
        assert_eq!((wrong.next().await, site.host.frame().await), (Err(TEXT), closed(one)));

        site.host.send("hello").await;
        site.host.send(vec![RelayPeer::DATA]).await;
        for (kind, stream) in [(9, two), (RelayPeer::OPEN, two), (RelayPeer::DATA, 0), (RelayPeer::CLOSE, 77)] {
            site.host.send_frame(kind, stream, b"?").await;
        }
        site.round_trip(&mut other, two).await;
    }
}

#[tokio::test]
async fn a_host_that_is_unknown_or_misnamed_is_offline() {
    for site in Site::both(&[]).await {
        let unknown = format!("connect?host={}", HostKey::random().id());
        for route in [&unknown, "connect?host=*", "connect?host=", "connect"] {
            assert_eq!(RelayPeer::dial(site.front(), route, None).await.next().await, Err(OFFLINE), "{route}");
        }
    }
}

#[tokio::test]
async fn a_newer_connection_takes_over_on_whichever_relay() {
    for mut site in Site::both(&[]).await {
        for relay in [site.front(), site.relays[0].address(), site.relays[0].address()] {
            let (mut client, _) = site.join().await;
            let mut older = std::mem::replace(&mut site.host, RelayPeer::host(relay, &site.key).await);
            assert_eq!((older.next().await, client.next().await), (Err(REPLACED), Err(OFFLINE)));
        }
        let (mut client, stream) = site.join().await;
        site.round_trip(&mut client, stream).await;
    }
}

#[tokio::test]
async fn a_wrong_proof_is_refused_and_takes_nothing_over() {
    let mut site = Site::single(&[]).await;
    let mut earlier = RelayPeer::dial(site.front(), "host", None).await;
    let replayed = site.key.proof(&earlier.json().await);
    let by_another = |challenge: &Value| {
        let mut proof = HostKey::random().proof(challenge);
        proof["pub"] = site.key.public().into();
        Message::text(proof.to_string())
    };
    let answers: [&dyn Fn(&Value) -> Message; 5] = [
        &by_another,
        &|_| replayed.to_string().into(),
        &|_| json!({"t": "auth"}).to_string().into(),
        &|challenge| challenge.to_string().into(),
        &|challenge| site.key.proof(challenge).to_string().into_bytes().into(),
    ];
    for answer in answers {
        let mut host = RelayPeer::dial(site.front(), "host", None).await;
        let challenge = host.json().await;
        host.send(answer(&challenge)).await;
        assert_eq!(host.next().await, Err(BAD_PROOF));
    }
    let (mut client, stream) = site.join().await;
    site.round_trip(&mut client, stream).await;
}

#[tokio::test]
async fn a_client_that_stops_reading_holds_up_no_other_and_misses_nothing() {
    for mut site in Site::both(&[]).await {
        let ((mut slow, one), (mut other, two)) = (site.join().await, site.join().await);
        for number in 0..200 {
            site.host.send_frame(RelayPeer::DATA, one, &message(number, 65_000)).await;
        }
        site.round_trip(&mut other, two).await;
        assert!(metric(&site.relays[0], "backlog_bytes").await.unwrap() > 8 * MIB as u64);
        for number in 0..200 {
            assert!(slow.next().await.unwrap() == message(number, 65_000));
        }
        metric_becomes(&site.relays[0], "backlog_bytes", 0).await;
    }
}

#[tokio::test]
async fn an_endless_upload_takes_turns_with_the_other_streams() {
    for mut site in Site::both(&[]).await {
        let ((mut uploader, one), (mut other, two)) = (site.join().await, site.join().await);
        let mut endless = futures_util::stream::repeat(Message::binary(message(0, 65_000))).map(Ok);
        let heard = async {
            assert_eq!(site.host.frame().await.1, one);
            other.send(&b"me too"[..]).await;
            while site.host.frame().await != data(two, b"me too") {}
        };
        tokio::select! {
            ended = uploader.0.send_all(&mut endless) => panic!("the upload ended with {ended:?}"),
            () = within("the other stream's turn", heard) => {}
        }
    }
}
