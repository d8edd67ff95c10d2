//! Turning the link on and off.

use std::{fs, os::unix::fs::PermissionsExt};

use jucode_testkit::*;
use serde_json::{Value, json};

use super::{Linked, link_is};

async fn printed(daemon: &Daemon, arguments: &[&str]) -> String {
    let output = daemon.cli(arguments).await;
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn nothing_is_dialled_until_asked_for_and_the_choice_outlasts_a_restart() {
    let relay = Relay::started(&[]).await;
    let (proxy, mut daemon) = (ForwardProxy::start(relay.address()).await, Daemon::new().await);
    daemon.env("HTTP_PROXY", proxy.url()).flags(&["--relay", "ws://relay.invalid"]).start().await;
    let mut local = daemon.connect().await;
    let status = local.call("relay_status", json!({})).await;
    assert!(contains(&status, &json!({"enabled": false, "connected": false, "url": "ws://relay.invalid/relay/v1"})));
    for op in ["pair_link", "push_key"] {
        assert!(local.refusal(op, json!({})).await["message"].as_str().unwrap().contains("the relay is off"));
    }
    assert_eq!(proxy.targets(), [""; 0]);

    let mut linked = Linked::to(relay).await;
    let settings = linked.daemon.state().join("settings.json");
    fs::write(&settings, r#"{"relay": true, "usage_legacy_imported": true}"#).unwrap();
    let (mut phone, _) = linked.paired().await;
    linked.restart_daemon().await;
    let mut client = phone.connect(linked.relay.address()).await.unwrap();

    assert_eq!(linked.local.call("relay_set", json!({"enabled": false})).await["connected"], false);
    client.closed().await;
    let saved: Value = serde_json::from_slice(&fs::read(settings).unwrap()).unwrap();
    assert_eq!(saved, json!({"relay": false, "usage_legacy_imported": true}));
    assert_eq!(printed(&linked.daemon, &["devices", "relay"]).await, "Off.\n");
}

#[tokio::test]
async fn no_relay_holds_whatever_the_setting_says() {
    let mut daemon = Daemon::new().await;
    fs::create_dir(daemon.state()).unwrap();
    fs::write(daemon.state().join("settings.json"), r#"{"relay": true}"#).unwrap();
    daemon.start().await;
    let mut local = daemon.connect().await;
    let status = local.call("relay_status", json!({})).await;
    assert!(status["enabled"] == false && status.get("url") == Some(&Value::Null), "{status}");
    let refusal = local.refusal("relay_set", json!({"enabled": true})).await;
    assert!(refusal["message"].as_str().unwrap().contains("--no-relay"));
}

#[tokio::test]
async fn pair_with_relay_turns_it_on_and_prints_a_link_that_works() {
    let (mut relay, mut daemon) = (Relay::started(&[]).await, Daemon::new().await);
    daemon.flags(&["--relay", &relay.url()]).start().await;
    let text = printed(&daemon, &["pair", "--relay"]).await;
    let link = text.lines().find(|line| line.starts_with("http")).unwrap();
    Phone::scanning(link).pair(relay.address()).await.unwrap();
    assert_eq!(printed(&daemon, &["devices", "relay"]).await, format!("Connected to {}.\n", relay.url()));

    relay.crash().await;
    link_is(&mut daemon.connect().await, false).await;
    let failed = daemon.cli(&["pair", "--relay"]).await;
    let said = String::from_utf8_lossy(&failed.stderr);
    assert!(!failed.status.success() && said.contains(&format!("can't reach {}", relay.url())), "{said}");
    assert_eq!(printed(&daemon, &["devices", "relay", "off"]).await, "Off.\n");
}

#[tokio::test]
async fn the_keys_are_private_and_a_damaged_file_is_never_replaced() {
    let mut linked = Linked::start().await;
    let (mut phone, _) = linked.paired().await;
    let file = linked.daemon.state().join("relay-identity.json");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    let keys = fs::read_to_string(&file).unwrap();
    let parsed: Value = serde_json::from_str(&keys).unwrap();
    assert!(["identity", "static", "static_pub"].iter().all(|key| parsed[key].as_str().unwrap().len() == 43));

    linked.daemon.crash().await;
    fs::write(&file, &keys[..40]).unwrap();
    linked.daemon.start().await;
    let mut local = linked.daemon.connect().await;
    let status = link_is(&mut local, false).await;
    assert!(status["error"].as_str().unwrap().contains("relay-identity.json is damaged"), "{status}");
    assert_eq!(fs::read_to_string(&file).unwrap(), keys[..40]);

    fs::write(&file, &keys).unwrap();
    local.call("relay_set", json!({"enabled": true})).await;
    link_is(&mut local, true).await;
    phone.connect(linked.relay.address()).await.unwrap();
    assert!(!linked.daemon.log().contains(parsed["identity"].as_str().unwrap()));
}
