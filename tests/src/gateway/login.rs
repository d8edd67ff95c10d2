//! `jucode login` and `jucode logout`.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use jucode_testkit::{Daemon, Gateway, within};
use ring::digest::{SHA256, digest};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
    process::Child,
};

use super::{TOKEN, auth, unconfigured, write_auth};

/// The running command, and the address that a browser is sent to once the user has agreed.
async fn begin(daemon: &Daemon, gateway: &Gateway) -> (Child, String) {
    let (mut child, mut page) = (daemon.command(&["login"]).stdin(Stdio::piped()).spawn().unwrap(), String::new());
    within("the page", BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut page)).await.unwrap();
    (child, gateway.approve(page.trim()))
}

async fn visit(address: &str) -> String {
    let (host, target) = address.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let (mut browser, mut page) = (TcpStream::connect(host).await.unwrap(), String::new());
    browser.write_all(format!("GET /{target} HTTP/1.1\r\nhost: {host}\r\n\r\n").as_bytes()).await.unwrap();
    within("the answer", browser.read_to_string(&mut page)).await.unwrap();
    page
}

async fn end(child: Child) -> (bool, String) {
    let output = within("the command ends", child.wait_with_output()).await.unwrap();
    (output.status.success(), String::from_utf8(output.stderr).unwrap())
}

#[tokio::test]
async fn a_browser_signs_in_and_only_with_the_right_state() {
    let (mut daemon, gateway) = unconfigured().await;
    let models = json!([{"id": "gpt-5.5", "context_window": 400_000}, {"id": "small", "context_window": -1}, {}]);
    gateway.reply("/v1/models", 200, json!({"data": models}));
    let groups = json!([{"id": "g1", "name": "Plan", "rate_multiplier": 0.5, "models": ["gpt-5.5"], "new": 1}]);
    gateway.reply("/v1/open/groups", 200, json!({"groups": groups}));
    daemon.env("JUCODE_MACHINE_ID", "one").start().await;
    let mut client = daemon.connect().await;
    let catalog = client.call("gateway_catalog", json!({})).await;
    assert_eq!(json!([catalog["signed_in"], catalog["models"], catalog["groups"]]), json!([false, [], []]));

    let (child, address) = begin(&daemon, &gateway).await;
    assert!(visit(&format!("{address}0")).await.starts_with("HTTP/1.1 400"));
    assert!(gateway.requests("/").is_empty());
    assert!(visit(&address).await.contains("Signed in"));
    assert!(end(child).await.0);
    let machine = hex::encode(&digest(&SHA256, b"jucode-machine:one").as_ref()[..16]);
    assert_eq!(auth(&daemon)["jucode"]["machine"], machine);
    assert_eq!(fs::metadata(daemon.home.join(".jucode/auth.json")).unwrap().permissions().mode() & 0o777, 0o600);

    let catalog = client.call("gateway_catalog", json!({})).await;
    let shown = |name, window| json!({"name": name, "display_name": null, "context_window": window});
    assert_eq!(catalog["models"], json!([shown("gpt-5.5", 400_000), shown("small", 0)]));
    assert_eq!((&catalog["signed_in"], &catalog["groups"]), (&json!(true), &groups));
    gateway.reply("/v1/open/groups", 503, json!({"error": {"message": "down"}}));
    let catalog = client.call("gateway_catalog", json!({})).await;
    assert_eq!(json!([catalog["signed_in"], catalog["models"], catalog["groups"]]), json!([true, [], []]));
    assert_eq!(catalog["error"], "The JuCode gateway answered HTTP 503: down");

    gateway.hold("/v1/open/groups");
    client.send("gateway_catalog", json!({})).await;
    gateway.first(3, "/v1/open/groups").await;
    client.call("ping", json!({})).await;
}

#[tokio::test]
async fn a_pasted_address_signs_in_encrypted_and_logout_leaves_the_rest() {
    let (mut daemon, gateway) = unconfigured().await;
    daemon.configure(json!({"encrypt_secrets": true}));
    let others = json!({"providers": {"acme": "key"}, "oauth": {"a": [1]}});
    write_auth(&daemon, &others);
    let (mut child, address) = begin(&daemon, &gateway).await;
    child.stdin.as_mut().unwrap().write_all(format!("nonsense\n {address} \n").as_bytes()).await.unwrap();
    let (has_worked, said) = end(child).await;
    assert!(has_worked && said.contains("does not answer this sign-in"), "{said}");
    for token in ["access_token", "refresh_token"] {
        assert!(auth(&daemon)["jucode"][token].as_str().unwrap().starts_with("jcenc1:"));
    }

    assert_eq!(daemon.cli(&["logout"]).await.stderr, b"Signed out.\n");
    assert_eq!(gateway.requests("/v1/oauth/revoke")[0].body, json!({"refresh_token": "mock-refresh-token-0001"}));
    assert_eq!(auth(&daemon), others);
    assert_eq!(daemon.cli(&["logout"]).await.stderr, b"This computer was not signed in.\n");
}

#[tokio::test]
async fn a_failed_sign_in_keeps_the_login_and_a_failed_revocation_does_not() {
    let (daemon, gateway) = unconfigured().await;
    let login = gateway.sign_in(&daemon, 3600);
    let (child, address) = begin(&daemon, &gateway).await;
    visit(&address.replace("?code=", "?error=access_denied&was=")).await;
    let (has_worked, said) = end(child).await;
    assert!(!has_worked && said.contains("turned down: access_denied"), "{said}");

    gateway.reply(TOKEN, 200, json!({}));
    let (child, address) = begin(&daemon, &gateway).await;
    assert!(visit(&address).await.contains("can't be read"));
    assert!(!end(child).await.0);
    assert_eq!(auth(&daemon)["jucode"], login);

    gateway.reply("/v1/oauth/revoke", 500, json!({}));
    assert!(String::from_utf8(daemon.cli(&["logout"]).await.stderr).unwrap().contains("has not revoked"));
    assert_eq!(auth(&daemon), json!({}));
}

#[tokio::test]
async fn another_computers_login_is_neither_used_nor_revoked() {
    let (mut daemon, gateway) = unconfigured().await;
    let mut login = gateway.sign_in(&daemon, 0);
    login["machine"] = json!("0".repeat(32));
    write_auth(&daemon, &json!({"jucode": login}));
    daemon.configure(json!({"provider": "jucode"})).env("JUCODE_MACHINE_ID", "one");
    let run = daemon.cli(&["run", "hello"]).await;
    assert!(!run.status.success() && String::from_utf8_lossy(&run.stderr).contains("another computer"), "{run:?}");
    assert!(daemon.cli(&["logout"]).await.status.success());
    assert!(gateway.requests("/").is_empty());
}
