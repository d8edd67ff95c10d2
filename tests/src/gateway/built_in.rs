//! The built-in engine on the gateway login, and its web tools.

use jucode_testkit::{Client, Daemon, ForwardProxy, Gateway, Step, contains, echo, say, text_of, tool};
use serde_json::json;

use super::{header, ledger, unconfigured};

const FETCH: &str = "/tools/v1/fetch";
const SEARCH: &str = "/tools/v1/search";

async fn result_of(client: &mut Client, session: &str, call: Step) -> String {
    text_of(&client.turn(session, &[call, echo()]).await)
}

#[tokio::test]
async fn a_login_is_the_default_and_each_request_names_its_turn_and_group() {
    let (mut daemon, gateway) = unconfigured().await;
    gateway.sign_in(&daemon, 3600);
    daemon.configure(json!({"jucode_groups": {"gpt-5.5": "g1"}}));
    let elsewhere = format!("http://{}", daemon.model.address());
    daemon.env("ANTHROPIC_BASE_URL", elsewhere).env("ANTHROPIC_API_KEY", "sk-not-the-default").start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let frames = client.turn(&session, &[tool("ls", json!({})), say("done")]).await;
    let row = ledger(&daemon).remove(0);
    assert!(contains(&row, &json!({"channel_kind": "jucode", "model": "gpt-5.5", "upload": true})), "{row}");
    let billed = json!({"type": "usage", "billing_turn": row["turn_id"], "billing_gateway": true});
    assert_eq!(frames.iter().filter(|frame| contains(frame, &billed)).count(), 2);
    // The third is for the title.
    for request in gateway.first(3, "/v1/responses").await {
        assert_eq!(header(&request, "x-jucode-turn"), row["turn_id"].as_str());
        assert_eq!(header(&request, "x-jucode-group"), Some("g1"));
    }
    assert_eq!(gateway.first(1, "/v1/oauth/agent-usage").await[0].body["turns"][0]["turn_id"], row["turn_id"]);

    client.call("command", json!({"session": session, "input": "/model claude-sonnet-5-5"})).await;
    client.turn(&session, &[say("other")]).await;
    let request = gateway.model.turn_requests().pop().unwrap();
    assert_eq!((request.path.as_str(), header(&request, "x-jucode-group")), ("/v1/messages", None));
    assert_eq!(header(&request, "x-jucode-turn"), ledger(&daemon)[1]["turn_id"].as_str());
    assert!(daemon.model.requests().is_empty());
}

#[tokio::test]
async fn the_login_goes_to_no_other_base_url() {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::signed_in(&mut daemon).await;
    daemon.configure(json!({"provider": "jucode", "api_key_env": null})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    client.turn(&session, &[say("hello")]).await;
    assert!(contains(&ledger(&daemon)[0], &json!({"channel_kind": "local", "upload": false})));
    assert_eq!(header(&daemon.model.requests()[0], "authorization"), None);
    assert!(gateway.requests("/").is_empty());
}

#[tokio::test]
async fn web_search_says_what_it_needs_what_it_found_and_what_failed() {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::of(&mut daemon).await;
    daemon.configure(json!({"web_search_engine": "brave"})).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    let search = || tool("web_search", json!({"query": "otters", "max_results": 3}));
    assert!(result_of(&mut client, &session, search()).await.contains("run `jucode login`"));
    assert!(gateway.requests("/").is_empty());

    gateway.sign_in(&daemon, 3600);
    let answers = [
        (200, json!({"results": [{"title": "Otters", "url": "https://otters.test"}]}), "title: Otters\nurl: https"),
        (200, json!({"results": []}), "Nothing was found."),
        (402, json!({"error": {"message": "no points left"}}), "HTTP 402: no points left"),
    ];
    for (status, body, told) in answers {
        gateway.reply(SEARCH, status, body);
        let result = result_of(&mut client, &session, search()).await;
        assert!(result.contains(told), "{result}");
    }
    assert_eq!(gateway.requests(SEARCH)[0].body, json!({"query": "otters", "engine": "brave", "max_results": 3}));

    gateway.hold(SEARCH);
    let turn = client.start(&session, &[search()]).await;
    gateway.first(4, SEARCH).await;
    client.call("interrupt", json!({"session": session})).await;
    client.finish(&turn, "interrupted").await;

    daemon.configure(json!({"sandbox": "workspace-write", "sandbox_network": false}));
    let offline = client.session(&daemon.project).await;
    assert!(result_of(&mut client, &offline, search()).await.contains("no network access"));
    assert_eq!(gateway.requests("/").len(), 4);
}

#[tokio::test]
async fn a_fetch_engine_reads_public_pages_alone_and_only_when_signed_in() {
    let mut daemon = Daemon::new().await;
    let gateway = Gateway::of(&mut daemon).await;
    gateway.answer("/page", |_| "read here");
    let proxy = ForwardProxy::start(gateway.url().trim_start_matches("http://").parse().unwrap()).await;
    daemon.configure(json!({"web_fetch_engine": "jina"})).env("HTTP_PROXY", proxy.url()).start().await;
    let mut client = daemon.connect().await;
    let session = client.session(&daemon.project).await;
    // No resolver is asked about a name under `.invalid`.
    let (public, fetch) = ("http://site.invalid/page", |url: &str| tool("web_fetch", json!({"url": url})));
    assert!(result_of(&mut client, &session, fetch(public)).await.contains("read here"));

    gateway.sign_in(&daemon, 3600);
    gateway.reply(FETCH, 200, json!({"url": public, "title": "Page", "content": "read there", "status": 200}));
    assert!(result_of(&mut client, &session, fetch(public)).await.contains("Page\n\nread there"));
    assert!(result_of(&mut client, &session, fetch(&format!("{}/page", gateway.url()))).await.contains("read here"));
    let asked: Vec<_> = gateway.requests(FETCH).into_iter().map(|request| request.body).collect();
    assert_eq!(asked, [json!({"url": public, "engine": "jina"})]);
    gateway.reply(FETCH, 502, json!({"error": {"message": "jina is down"}}));
    assert!(result_of(&mut client, &session, fetch(public)).await.contains("jina is down"));
}
