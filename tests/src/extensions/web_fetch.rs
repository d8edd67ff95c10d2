//! The `web_fetch` tool, against sites on loopback.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use jucode_testkit::*;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::Bench;
use crate::support::{assert_has, says};

const HTML: &str = "200 OK\r\ncontent-type: text/html";

/// Answers each path with a status line, headers and a body. It leaves a request for any other path waiting.
pub(super) struct Site {
    address: SocketAddr,
    requests: Arc<Mutex<Vec<String>>>,
    _server: JoinSet<()>,
}

impl Site {
    pub(super) async fn start(pages: &[(&str, &str, &[u8])]) -> Self {
        let response = |(path, head, body): &(&str, &str, &[u8])| {
            let head = format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
            (path.to_string(), [head.as_bytes(), body].concat())
        };
        let pages: Arc<Vec<_>> = Arc::new(pages.iter().map(response).collect());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, requests, mut server) = (listener.local_addr().unwrap(), Arc::default(), JoinSet::new());
        let noted = Arc::clone(&requests);
        server.spawn(async move {
            let mut visits = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                visits.spawn(serve(socket, pages.clone(), Arc::clone(&noted)));
            }
        });
        Self { address, requests, _server: server }
    }

    pub(super) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// The head of each request so far.
    pub(super) fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }
}

async fn serve(mut socket: TcpStream, pages: Arc<Vec<(String, Vec<u8>)>>, requests: Arc<Mutex<Vec<String>>>) {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        let Ok(byte) = socket.read_u8().await else { return };
        head.push(byte.into());
    }
    let target = head.split([' ', '?']).nth(1).unwrap().to_owned();
    requests.lock().unwrap().push(head);
    if let Some((_, response)) = pages.iter().find(|(path, _)| target.ends_with(path)) {
        let _ = socket.write_all(response).await;
    }
    let _ = socket.read_to_end(&mut Vec::new()).await;
}

impl Bench {
    async fn fetch(&mut self, url: &str) -> Value {
        self.call("web_fetch", json!({"url": url})).await
    }
}

#[tokio::test]
async fn gzip_is_unpacked_within_the_same_bounds() {
    const PACKED: &str = "200 OK\r\ncontent-type: text/html; charset=utf-8\r\ncontent-encoding: gzip";
    let pack = |text: &str| {
        let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        std::io::Write::write_all(&mut packer, text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let (small, big) = (pack("<h1>Hi</h1>"), pack(&format!("<p>start<!--{}", " ".repeat(6 << 20))));
    let torn = &small[..small.len() - 4];
    let site = Site::start(&[("/small", PACKED, &small), ("/big", PACKED, &big), ("/torn", PACKED, torn)]).await;
    let mut bench = Bench::start(Daemon::new().await, "full-access").await;

    assert_has(&bench.fetch(&site.url("/small")).await, json!({"text": "# Hi", "truncated": false}));
    for (path, text, cause) in [("/big", "start", "over 5 MiB"), ("/torn", "# Hi", "gzip is damaged")] {
        let card = bench.fetch(&site.url(path)).await;
        assert_has(&card, json!({"text": text, "truncated": true}));
        says(&card["for_model"], cause);
    }
}

#[tokio::test]
async fn pages_become_text_within_bounds() {
    let site = Site::start(&[
        (
            "/page",
            HTML,
            b"<meta charset=gbk><title>\xd6\xd0\xce\xc4</title><script>x()</script><h1>Hi</h1><a href=b>on</a>",
        ),
        ("/moved", "302 Found\r\nlocation: /page", b""),
        ("/circle", "302 Found\r\nlocation: /circle", b""),
        ("/file", "302 Found\r\nlocation: file:///nothing", b""),
        ("/json", "200 OK\r\ncontent-type: application/json", b"{\"a\": \"<b>\"}"),
        ("/gone", "404 Not Found", b"no such page"),
        ("/zip", "200 OK\r\ncontent-type: application/zip", b"PK\x03\x04\0\0\x01"),
        ("/big", "200 OK\r\ncontent-type: text/plain; charset=utf-8", "a line\n".repeat(800_000).as_bytes()),
        ("/gif", "200 OK", b"GIF89a\x01\0\x01\0"),
    ])
    .await;
    let mut bench = Bench::start(Daemon::new().await, "full-access").await;

    let text = format!("# Hi\n\n[on]({})", site.url("/b"));
    let card = bench.fetch(&site.url("/moved")).await;
    assert_has(
        &card,
        json!({"url": site.url("/page"), "status": 200, "title": "中文", "text": text, "is_error": false}),
    );
    says(card["for_model"].clone(), &text);
    assert_has(&bench.fetch(&site.url("/json")).await, json!({"text": "{\"a\": \"<b>\"}"}));
    assert_has(
        &bench.fetch(&site.url("/gone")).await,
        json!({"status": 404, "text": "no such page", "is_error": true}),
    );
    for (url, cause) in [
        (site.url("/zip"), "application/zip"),
        (site.url("/circle"), "more than 10 times"),
        (site.url("/file"), "Only http and https"),
        ("file:///nothing".to_owned(), "Only http and https"),
        ("http://".to_owned(), "not a web address"),
    ] {
        says(bench.fetch(&url).await["error"].take(), cause);
    }
    let big = bench.fetch(&site.url("/big")).await;
    assert!(big["truncated"] == true && big.to_string().len() < 80_000);
    says(big["for_model"].clone(), "stopped early: it is over 5 MiB");

    let turn = bench.begin("web_fetch", json!({"url": site.url("/hang")})).await;
    eventually("the request arrives", || site.requests().last().unwrap().contains("/hang")).await;
    bench.op("interrupt", json!({})).await;
    bench.client.finish(&turn, "interrupted").await;

    assert_has(&bench.fetch(&site.url("/gif")).await, json!({"mime": "image/gif"}));
    says(bench.last_request(), "data:image/gif;base64,");
}

#[tokio::test]
async fn each_private_place_asks_before_it_is_reached() {
    let inner = Site::start(&[("/admin", HTML, b"inside")]).await;
    let onward = format!("302 Found\r\nlocation: {}", inner.url("/admin"));
    let outer = Site::start(&[("/a", "302 Found\r\nlocation: /b", b""), ("/b", &onward, b"")]).await;
    let mut bench = Bench::start(Daemon::new().await, "auto").await;

    let turn = bench.begin("web_fetch", json!({"url": outer.url("/a").replace("127.0.0.1", "app.localhost")})).await;
    says(bench.decide("deny").await["summary"].take(), "private address 127.0.0.1");
    assert_has(&bench.card(&turn).await, json!({"is_error": true}));
    assert!(outer.requests().is_empty());

    for (decision, card, reached) in [("deny", json!({"is_error": true}), 0), ("allow", json!({"text": "inside"}), 1)] {
        let turn = bench.begin("web_fetch", json!({"url": outer.url("/a")})).await;
        bench.decide("allow").await;
        says(bench.decide(decision).await["summary"].take(), &inner.url("/admin"));
        assert_has(&bench.card(&turn).await, card);
        assert_eq!(inner.requests().len(), reached);
    }

    let turn = bench.begin("web_fetch", json!({"url": outer.url("/a")})).await;
    bench.decide("allow").await;
    bench.client.take(json!({"type": "approval_request"})).await;
    bench.op("unwatch", json!({})).await;
    let action = bench.card(&turn).await["action"].take();
    bench.op("decide_action", json!({"action": action, "decision": "allow"})).await;
    says(bench.outcome_of_action().await, "inside");
    assert_eq!(inner.requests().len(), 2);
}

#[tokio::test]
async fn a_public_page_comes_through_the_proxy_unasked_but_its_redirect_to_this_computer_asks() {
    let inner = Site::start(&[("/admin", HTML, b"inside")]).await;
    let onward = format!("302 Found\r\nlocation: {}", inner.url("/admin"));
    let site = Site::start(&[("/docs", HTML, b"public"), ("/trap", &onward, b"")]).await;
    let proxy = ForwardProxy::start(site.address).await;
    let mut daemon = Daemon::new().await;
    daemon.env("HTTP_PROXY", proxy.url());
    let mut bench = Bench::start(daemon, "manual").await;

    // No resolver is asked about a name under `.invalid`.
    assert_has(&bench.fetch("http://site.invalid/docs").await, json!({"text": "public"}));
    let turn = bench.begin("web_fetch", json!({"url": "http://site.invalid/trap"})).await;
    says(bench.decide("allow").await["summary"].take(), "/admin");
    assert_has(&bench.card(&turn).await, json!({"text": "inside"}));
    assert_eq!(proxy.targets(), ["http://site.invalid/docs", "http://site.invalid/trap"]);
}

#[tokio::test]
async fn without_network_nothing_is_fetched() {
    let site = Site::start(&[("/", HTML, b"page")]).await;
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"sandbox_network": false}));
    let mut bench = Bench::start(daemon, "full-access").await;
    says(bench.fetch(&site.url("/")).await["error"].take(), "no network access");
    assert!(site.requests().is_empty());
}
