//! The refresh token is spent once, whoever needs a new pair and whatever becomes of them.

use futures_util::future::join_all;
use jucode_testkit::{Signal, eventually, say, script, text_of};
use serde_json::json;

use super::{TOKEN, auth, error_in, header, unconfigured, write_auth};

#[tokio::test]
async fn processes_and_sessions_share_one_refresh() {
    let (mut daemon, gateway) = unconfigured().await;
    let mut login = gateway.sign_in(&daemon, 60);
    login["plan"] = json!("pro");
    write_auth(&daemon, &json!({"jucode": login, "later": true}));
    gateway.hold(TOKEN);
    daemon.start().await;
    let (mut client, mut turns) = (daemon.connect().await, Vec::new());
    let task = ["run", &script("go", &[say("ran")])];
    let runs = [(); 2].map(|()| daemon.command(&task).spawn().unwrap());
    for _ in 0..3 {
        let session = client.session(&daemon.project).await;
        turns.push(client.start(&session, &[say("hi")]).await);
    }
    gateway.first(1, TOKEN).await;
    gateway.release(TOKEN);
    for turn in turns {
        client.finish(&turn, "completed").await;
    }
    assert!(
        join_all(runs.map(|run| run.wait_with_output())).await.into_iter().all(|run| run.unwrap().status.success())
    );
    assert_eq!(gateway.requests(TOKEN).len(), 1);
    let saved = auth(&daemon);
    assert_eq!(
        json!([saved["jucode"]["refresh_token"], saved["jucode"]["plan"], saved["later"]]),
        json!(["mock-refresh-token-0002", "pro", true])
    );
}

#[tokio::test]
async fn a_refresh_outlasts_an_interrupt_and_the_daemons_stop() {
    let (mut daemon, gateway) = unconfigured().await;
    gateway.sign_in(&daemon, -5);
    gateway.hold(TOKEN);
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let turn = client.start(&session, &[say("hi")]).await;
    gateway.first(1, TOKEN).await;
    client.call("interrupt", json!({"session": session})).await;
    client.finish(&turn, "interrupted").await;
    let address = daemon.state().join("address");
    let answered_late = async {
        eventually("the daemon has stopped serving", || !address.exists()).await;
        gateway.release(TOKEN);
    };
    tokio::join!(daemon.signal(Signal::TERM), answered_late);
    assert_eq!(auth(&daemon)["jucode"]["refresh_token"], "mock-refresh-token-0002");
}

#[tokio::test]
async fn a_crash_in_a_refresh_leaves_the_lock_free_and_the_login_whole() {
    let (mut daemon, gateway) = unconfigured().await;
    let login = gateway.sign_in(&daemon, -5);
    gateway.hold(TOKEN);
    daemon.start().await;
    daemon.connect().await.send("gateway_catalog", json!({})).await;
    gateway.first(1, TOKEN).await;
    daemon.crash().await;
    assert_eq!(auth(&daemon)["jucode"]["refresh_token"], login["refresh_token"]);
    assert!(daemon.cli(&["logout"]).await.status.success());
}

#[tokio::test]
async fn a_long_session_goes_through_a_refusal_an_outage_and_the_logins_end() {
    let (mut daemon, gateway) = unconfigured().await;
    gateway.sign_in(&daemon, 3600);
    daemon.configure(json!({"retry_attempts": 0})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    // Neither a title nor an upload is to meet the changes below.
    client.call("session_meta", json!({"session": session, "title": "Named"})).await;
    gateway.hold("/v1/oauth/agent-usage");
    gateway.expire_access_tokens();
    assert_eq!(text_of(&client.turn(&session, &[say("one")]).await), "one");
    assert_eq!(header(&gateway.model.turn_requests()[0], "authorization"), Some("Bearer mock-access-token-0002"));
    gateway.first(1, "/v1/oauth/agent-usage").await;

    gateway.reply(TOKEN, 503, json!({}));
    gateway.sign_in(&daemon, 100);
    assert_eq!(text_of(&client.turn(&session, &[say("two")]).await), "two");
    let login = gateway.sign_in(&daemon, -5);
    let turn = client.start(&session, &[say("three")]).await;
    assert!(error_in(&client.finish(&turn, "failed").await).contains("HTTP 503"));
    assert_eq!(auth(&daemon)["jucode"]["refresh_token"], login["refresh_token"]);

    gateway.reply(TOKEN, 400, json!({"error": "invalid_grant"}));
    let turn = client.start(&session, &[say("four")]).await;
    assert!(error_in(&client.finish(&turn, "failed").await).contains("run `jucode login`"));
    assert_eq!(auth(&daemon), json!({}));
    gateway.sign_in(&daemon, 3600);
    assert_eq!(text_of(&client.turn(&session, &[say("five")]).await), "five");
    assert!(!daemon.log().contains("-token-0"));
}
