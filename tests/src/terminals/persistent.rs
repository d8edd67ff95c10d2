//! Terminals that outlive a connection.

use std::fs;

use jucode_testkit::{Daemon, FaultProxy, contains, eventually, within};
use serde_json::{Value, json};

use super::{Term, daemon_running};

#[tokio::test]
async fn a_terminal_belongs_to_its_device_and_ends_when_that_is_revoked() {
    let daemon = daemon_running("exec sleep 606").await;
    let local = &mut daemon.connect().await;
    let (phone, tablet) = (daemon.pair(local, "phone").await, daemon.pair(local, "tablet").await);
    let connect = async |device: &Value| daemon.connect_as(device).await.unwrap();
    let term = Term::open(&mut connect(&phone).await, json!({"persist": true})).await;
    for stranger in [&mut *local, &mut connect(&tablet).await] {
        assert_eq!(stranger.call("term_list", json!({})).await["terms"], json!([]));
        for op in ["term_attach", "term_close"] {
            assert_eq!(stranger.refusal(op, term.named()).await["code"], "forbidden");
        }
        Term::open(stranger, json!({"persist": true})).await;
    }

    let back = &mut connect(&phone).await;
    term.attach(back).await;
    back.call("term_detach", term.named()).await;
    Term::open(back, json!({"persist": true})).await;
    eventually("all four run", || daemon.running("606") == 4).await;
    local.call("device_revoke", json!({"device": phone["device"]})).await;
    eventually("the phone's two end", || daemon.running("606") == 2).await;
    assert_eq!(connect(&tablet).await.call("term_list", json!({})).await["terms"][0]["exited"], false);
}

#[tokio::test]
async fn rotating_the_token_ends_the_terminals_that_it_opened() {
    let daemon = daemon_running("exec sleep 607").await;
    let local = &mut daemon.connect().await;
    let phone = &mut daemon.connect_as(&daemon.pair(local, "phone").await).await.unwrap();
    let detached = Term::open(local, json!({"persist": true})).await;
    local.call("term_detach", detached.named()).await;
    Term::open(local, json!({"persist": true})).await;
    Term::open(phone, json!({"persist": true})).await;
    eventually("all three run", || daemon.running("607") == 3).await;

    local.call("token_rotate", json!({})).await;
    assert_eq!(daemon.connect().await.call("term_list", json!({})).await["terms"], json!([]));
    eventually("the local two end", || daemon.running("607") == 1).await;
    assert_eq!(phone.call("term_list", json!({})).await["terms"][0]["exited"], false);
}

#[tokio::test]
async fn a_new_connection_takes_over_from_a_stalled_one() {
    let daemon = Daemon::started().await;
    let proxy = FaultProxy::start(daemon.address()).await;
    let mut old = daemon.connect_through(&proxy, "").await;
    let mut term = Term::open(&mut old, json!({"persist": true})).await;
    let count = "kept=$$; echo on-$((1 + 1)); until [ -e go ]; do sleep 0.01; done; seq -f tick-%g 50; touch counted";
    term.run(&mut old, count, "on-2").await;
    proxy.stall();
    fs::write(daemon.home.join("go"), "").unwrap();
    eventually("the counter runs on", || daemon.home.join("counted").exists()).await;

    let new = &mut daemon.connect().await;
    let mut term = term.attach(new).await;
    for tick in 1..=50 {
        term.expect(new, &format!("tick-{tick}")).await;
    }
    proxy.resume();
    old.take(json!({"type": "term_taken", "term": term.id})).await;
    assert_eq!(old.refusal("term_close", term.named()).await["code"], "conflict");
    Term::open(&mut old, json!({})).await;
    drop(old);
    eventually("the old connection's own shell ends", || daemon.running("-l") == 1).await;
    term.run(new, "echo same-$((kept == $$))", "same-1").await;
}

#[tokio::test]
async fn attaching_inside_a_full_screen_program_restores_both_screens() {
    let daemon = Daemon::started().await;
    let text: String = (1..=100).map(|line| format!("第{line}行\n")).collect();
    fs::write(daemon.home.join("text"), text).unwrap();
    let (first, second) = (&mut daemon.connect().await, &mut daemon.connect().await);
    let mut before = Term::open(first, json!({"persist": true})).await;
    before
        .run(first, "echo shell-$((6 * 7)); LESSCHARSET=utf-8 less -Pprompt-$((1 + 1)) text; echo left-$?", "prompt-2")
        .await;

    let mut after = before.attach(second).await;
    after.until_shown(second, "prompt-2").await;
    assert!(after.screen().alternate_screen() && after.screen().application_cursor());
    assert_eq!(after.screen().contents(), before.screen().contents());

    after.press(second, "q").await;
    after.until_shown(second, "left-0").await;
    assert!(after.screen().contents().contains("shell-42\nleft-0"), "{}", after.screen().contents());
}

#[tokio::test]
async fn a_detached_terminal_runs_on_and_keeps_its_end_for_the_next_client() {
    let daemon = daemon_running("until [ -e go ]; do sleep 0.01; done; seq 100000; exit 5").await;
    let client = &mut daemon.connect().await;
    let term = Term::open(client, json!({"persist": true})).await;
    client.call("term_detach", term.named()).await;
    fs::write(daemon.home.join("go"), "").unwrap();
    let exited = async { while client.call("term_list", json!({})).await["terms"][0]["exited"] == false {} };
    within("the shell exits", exited).await;

    let mut term = term.attach(client).await;
    term.expect(client, "99500\r\n").await;
    term.until_shown(client, "100000").await;
    assert_eq!(term.exit_code(client).await, 5);
    assert_eq!(client.call("term_list", json!({})).await["terms"], json!([]));
}

#[tokio::test]
async fn a_detached_terminal_is_listed_resized_by_attaching_and_closed() {
    let daemon = Daemon::started().await;
    let client = &mut daemon.connect().await;
    let mut term = Term::open(client, json!({"persist": true})).await;
    client.call("term_detach", term.named()).await;
    let row = json!({"term": term.id, "cwd": daemon.home, "cols": 80, "rows": 24, "persist": true, "attached": false});
    assert!(contains(&client.call("term_list", json!({})).await["terms"], &json!([row])));

    let opened = client.call("term_attach", json!({"term": term.id, "cols": 50})).await;
    assert_eq!((&opened["cols"], &opened["rows"]), (&json!(50), &json!(24)));
    term.run(client, "stty size", "24 50").await;
    client.call("term_detach", term.named()).await;
    client.call("term_close", term.named()).await;
    term.exit_code(client).await;
    assert_eq!(daemon.running("-l"), 0);
}
