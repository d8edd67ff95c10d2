//! The daemon's link to a relay, and the phones that come in through it.

mod faults;
mod notifications;
mod switch;

use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_testkit::*;
use serde_json::{Value, json};

use crate::sessions::paging::{fill, whole_output};
use crate::terminals::term::Term;

/// The relay's close code for a stream that the host ended.
const HOST_CLOSED: u16 = 4410;

/// A daemon that is linked to a real relay, and a local client.
struct Linked {
    relay: Relay,
    daemon: Daemon,
    local: Client,
}

impl Linked {
    async fn start() -> Self {
        Self::to(Relay::started(&[]).await).await
    }

    async fn to(relay: Relay) -> Self {
        let url = relay.url();
        Self::by(relay, Daemon::new().await, &url).await
    }

    /// `url` leads to the relay, perhaps by a proxy.
    async fn by(relay: Relay, mut daemon: Daemon, url: &str) -> Self {
        daemon.flags(&["--relay", url]).start().await;
        let mut local = daemon.connect().await;
        local.call("relay_set", json!({"enabled": true})).await;
        link_is(&mut local, true).await;
        Self { relay, daemon, local }
    }

    async fn scan(&mut self) -> Phone {
        Phone::scanning(self.local.call("pair_link", json!({})).await["link"].as_str().unwrap())
    }

    async fn paired(&mut self) -> (Phone, Client) {
        let mut phone = self.scan().await;
        let client = phone.pair(self.relay.address()).await.unwrap();
        (phone, client)
    }

    async fn restart_daemon(&mut self) {
        self.daemon.crash().await;
        self.daemon.start().await;
        self.local = self.daemon.connect().await;
        link_is(&mut self.local, true).await;
    }
}

/// Waits until the link is up, or is down for a reason, and gives that status.
pub(crate) async fn link_is(local: &mut Client, connected: bool) -> Value {
    loop {
        let status = local.call("relay_status", json!({})).await;
        if status["connected"] == connected && status["error"].is_null() == connected {
            return status;
        }
        local.take(json!({"type": "relay_status", "id": null})).await;
    }
}

#[tokio::test]
async fn a_phone_pairs_once_works_with_a_devices_rights_and_is_revoked() {
    let mut linked = Linked::start().await;
    let (address, link) = (linked.relay.address(), linked.local.call("pair_link", json!({})).await["link"].take());
    let link = link.as_str().unwrap();
    assert!(link.starts_with(&format!("http://{address}/remote#pair=")), "{link}");
    let mut phone = Phone::scanning(link);
    assert_eq!(phone.connect(address).await.unwrap_err()["code"], "forbidden");
    phone.pair(address).await.unwrap();
    assert_eq!(Phone::scanning(link).pair(address).await.unwrap_err()["ok"], false);
    // As if the answer had been lost.
    phone.pair(address).await.unwrap();
    let devices = linked.local.call("device_list", json!({})).await;
    assert!(contains(&devices["devices"], &json!([{"id": phone.device, "name": "Test phone"}])), "{devices}");
    let hash = hex::encode(ring::digest::digest(&ring::digest::SHA256, phone.key()));
    assert!(fs::read_to_string(linked.daemon.state().join("devices.jsonl")).unwrap().contains(&hash));

    let mut client = phone.connect(address).await.unwrap();
    assert_eq!(client.frames[0]["type"], "hello");
    let (session, long) = (client.session(&linked.daemon.project).await, "长".repeat(50_000));
    assert!(text_of(&client.turn(&session, &[say(&long)]).await) == long);
    for op in ["relay_status", "relay_set", "pair_link", "pair_start", "device_list"] {
        assert_eq!(client.refusal(op, json!({})).await["code"], "forbidden", "{op}");
    }

    linked.local.call("device_revoke", json!({"device": phone.device})).await;
    assert_eq!(client.closed().await, HOST_CLOSED);
    assert_eq!(phone.connect(address).await.unwrap_err()["ok"], false);
    let code = link.rsplit('.').next().unwrap();
    assert!(!linked.daemon.log().contains(code) && !linked.relay.log().contains(code));
}

#[tokio::test]
async fn a_phone_can_ask_for_only_the_sessions_that_it_watches() {
    let mut linked = Linked::start().await;
    let (mut phone, mut hearing_all) = linked.paired().await;
    let mut client = phone.offer(linked.relay.address(), json!({"events": "watched"})).await.unwrap();
    let session = linked.local.session(&linked.daemon.project).await;
    linked.local.turn(&session, &[say("hello")]).await;
    hearing_all.take(json!({"type": "assistant_delta"})).await;
    client.call("ping", json!({})).await;
    assert_eq!(text_of(&client.frames), "");
}

#[tokio::test]
async fn a_huge_session_and_image_pass_in_pieces_while_another_phone_is_served() {
    let mut linked = Linked::start().await;
    let ((_, mut client), (_, mut other)) = (linked.paired().await, linked.paired().await);
    let session = linked.local.session(&linked.daemon.project).await;
    linked.local.turn(&session, &[bash("yes 0123456789a | head -c 12582912")]).await;
    fill(&linked.daemon, &mut linked.local, &session, 20_000, 8).await;
    let mut image = b"\xff\xd8\xff".to_vec();
    image.resize(16 << 20, 7);
    fs::write(linked.daemon.project.join("photo"), &image).unwrap();

    // It reads nothing until the other has been answered.
    client.send("fs_image", json!({"path": linked.daemon.project.join("photo"), "id": "image"})).await;
    other.call("watch", json!({"session": session, "tail": 100})).await;
    let mut page = other.take(json!({"type": "transcript"})).await;
    assert_eq!(page["items"][99]["content"].as_str().unwrap().trim(), "19999");
    while !page["before"].is_null() {
        page =
            other.call("transcript_page", json!({"session": session, "before": page["before"], "limit": 1000})).await;
        assert!(page.to_string().len() <= 64 << 10);
    }
    let mut items = other.frames.iter().filter_map(|frame| frame["items"].as_array()).flatten();
    let big = items.find(|item| item["role"] == "tool").unwrap().clone();
    assert!(whole_output(&mut other, &session, &big).await.contains(&"0123456789a\n".repeat(1 << 20)));

    let reply = client.take(json!({"id": "image"})).await;
    assert!(reply["data"] == format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(image)));
    client.call("ping", json!({})).await;
}

#[tokio::test]
async fn a_phone_that_sends_receipts_paces_a_flood_and_never_falls_behind() {
    let mut linked = Linked::to(Relay::started(&["--stream-backlog-bytes", "500000"]).await).await;
    let (mut phone, _) = linked.paired().await;
    let mut client = phone.offer(linked.relay.address(), json!({"window": 100_000})).await.unwrap();
    let mut term = Term::open(&mut client, json!({})).await;
    let written = term.flood(&mut client, &linked.daemon, "606").await;
    assert!(written < 1 << 20, "{written} bytes were taken");
    term.press(&mut client, "\x03").await;
    eventually("Ctrl-C ends the flood", || linked.daemon.running("606") == 0).await;
    term.run(&mut client, "echo calm-$((6 * 7))", "calm-42").await;

    // The ping waits for the reply to leave, and the receipts behind it must not.
    client.call("project_add", json!({"path": linked.daemon.project})).await;
    fs::write(linked.daemon.project.join("long"), "x".repeat(1 << 20)).unwrap();
    let read = json!({"path": linked.daemon.project.join("long")});
    client.send("fs_read", read.clone()).await;
    client.send("ping", json!({})).await;
    assert_eq!(client.call("fs_read", read).await["text"].as_str().unwrap().len(), 1 << 20);
}

/// Only Linux takes its trusted certificates from a variable.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_link_goes_through_the_companys_proxy_unless_the_relay_is_on_loopback() {
    let relay = Relay::started(&[]).await;
    let front = TlsFront::start("relay.invalid", relay.address()).await;
    let proxy = ForwardProxy::start(front.address).await;
    let proxied = async || {
        let mut daemon = Daemon::new().await;
        let trusted = daemon.home.join("trusted.pem");
        fs::write(&trusted, &front.certificate).unwrap();
        daemon.env("HTTPS_PROXY", proxy.url()).env("HTTP_PROXY", proxy.url()).env("SSL_CERT_FILE", trusted);
        daemon
    };
    let url = relay.url();
    let near = Linked::by(relay, proxied().await, &url).await;
    assert_eq!(proxy.targets(), [""; 0]);

    let mut far = Linked::by(near.relay, proxied().await, "wss://relay.invalid").await;
    assert_eq!(proxy.targets(), ["relay.invalid:443"]);
    let link = far.local.call("pair_link", json!({})).await;
    assert!(link["link"].as_str().unwrap().starts_with("https://relay.invalid/remote#pair="));
    far.paired().await.1.call("ping", json!({})).await;
}
