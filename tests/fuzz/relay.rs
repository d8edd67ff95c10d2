//! What hosts, relays and phones send each other.

use jucode_link::{Encoded, Frame, Greeting, Handshake, Identity, Offer, PushRequest};
use jucode_testkit::Fuzzer;
use serde_json::json;

#[test]
fn fuzz_relay_frames() {
    let frames = [Frame::Open(1), Frame::Data(0x0102_0304, "a message".into()), Frame::Close(u32::MAX)];
    let host = Identity::generate();
    Fuzzer::new("relay frames", frames.map(|frame| frame.encode()), 3000).check(|input| {
        if let Ok(frame) = Frame::decode(input.to_vec().into()) {
            assert!(input.starts_with(&frame.encode()));
        }
        assert!(Handshake::read(&host, input).is_err());
    });
}

#[test]
fn fuzz_relay_texts() {
    let seed = "nWGxne_9WmC6hEr0kuwsxERJxWl7MmkZcDusAxyuf2A";
    let host: Identity = serde_json::from_value(json!({"identity": seed, "static": seed, "static_pub": seed})).unwrap();
    let nonce = Encoded([7; 32]);
    let greetings = [Greeting::Challenge { nonce }, host.prove(&nonce), Greeting::Ready { host: host.host_id() }];
    let subscription = json!({"endpoint": "https://push.example/1", "keys": {"p256dh": seed, "auth": seed}});
    let others = [
        json!({"name": "A phone", "pair": "ABCD2345", "window": 262_144, "events": "watched", "sessions": "changes"}),
        json!({"pub": host.key(), "ts": 1_798_180_000_000_u64, "subscription": subscription, "payload": {"title": "Hi"}}),
    ];
    let samples = greetings.iter().map(Greeting::encode).chain(others.map(|text| text.to_string()));
    Fuzzer::new("relay greetings, offers and pushes", samples, 2000).check(|input| {
        if let Ok(greeting) = Greeting::decode(&String::from_utf8_lossy(input)) {
            assert_eq!(Greeting::decode(&greeting.encode()).map(|it| it.encode()), Ok(greeting.encode()));
            // Only the version is not signed.
            if let (Greeting::Auth { key, signature, .. }, Greeting::Auth { signature: real, .. }) =
                (greeting, &greetings[1])
                && (key, signature) != (host.key(), *real)
            {
                assert!(!key.verify_proof(&nonce, &signature));
            }
        }
        drop((serde_json::from_slice::<Offer>(input), serde_json::from_slice::<PushRequest>(input)));
    });
}
