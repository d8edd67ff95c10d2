//! Where a request goes, and who sees its key.

use jucode_testkit::*;
use serde_json::json;

use crate::{Rig, request};

#[tokio::test]
async fn each_api_gets_the_key_in_its_own_header() {
    let bearer = format!("Bearer {API_KEY}");
    for (protocol, path, header, value) in [
        ("chat", "/v1/chat/completions", "authorization", bearer.as_str()),
        ("responses", "/v1/responses", "authorization", &bearer),
        ("anthropic", "/v1/messages", "x-api-key", API_KEY),
        ("azure", "/v1/responses", "api-key", API_KEY),
    ] {
        let rig = Rig::new(protocol).await;
        rig.sent(&request(&[])).await;
        let sent = rig.server.request(|_| true).await;
        let with_key = sent.headers.iter().filter(|(_, value)| value.to_str().unwrap().contains(API_KEY));
        let with_key = Vec::from_iter(with_key.map(|(name, value)| (name.as_str(), value.to_str().unwrap())));
        assert_eq!((sent.path.as_str(), with_key), (path, vec![(header, value)]));
    }
}

#[tokio::test]
async fn a_redirect_is_reported_and_not_followed() {
    let (rig, elsewhere) = (Rig::new("anthropic").await, ScriptedModel::start().await);
    let location = format!("{}/messages", elsewhere.base_url());
    assert!(rig.error(respond(307, "").header("location", &location)).await.to_string().contains(&location));
    assert!(elsewhere.requests().is_empty());
}

#[tokio::test]
async fn the_codex_protocol_is_refused_before_anything_is_sent() {
    let rig = Rig::new("codex").await;
    assert!(rig.error(say("no")).await.to_string().contains("set protocol to responses"));
    assert!(rig.server.requests().is_empty());
}

/// Proxies are set in the environment, so the test runs its second half in a process of its own.
#[tokio::test]
async fn other_hosts_go_through_the_proxy_and_loopback_does_not() {
    if std::env::var_os("BEHIND_TEST_PROXY").is_some() {
        return ask_from_behind_a_proxy().await;
    }
    let upstream = ScriptedModel::start().await;
    let proxy = ForwardProxy::start(upstream.address()).await;
    let mut child = tokio::process::Command::new(std::env::current_exe().unwrap());
    child.arg("other_hosts_go_through_the_proxy").env_clear().kill_on_drop(true);
    child.envs(["BEHIND_TEST_PROXY", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, proxy.url())));
    let output = within("the second half ends", child.output()).await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    assert_eq!(proxy.targets(), ["http://model.invalid/v1/responses", "model.invalid:443"]);
}

async fn ask_from_behind_a_proxy() {
    let remote = |base_url, key| Rig::configured(json!({"base_url": base_url, "api_key_env": key}));
    assert_eq!(Rig::new("chat").await.reply(say("near")).await.text(), "near");
    assert_eq!(remote("http://model.invalid/v1", "KEY").await.reply(say("far")).await.text(), "far");
    // The scripted model speaks no TLS, so the tunnel is as far as this gets.
    let error = remote("https://model.invalid/v1", "KEY").await.error(say("far")).await;
    assert!(error.to_string().starts_with("Cannot reach https://model.invalid"), "{error}");
    let error = remote("https://model.invalid/v1", "UNSET").await.error(say("far")).await;
    assert!(error.to_string().contains("set UNSET"), "{error}");
}
