//! What needs a paused clock or an exact view of a client's queue. The rest is tested through the daemon.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use jucode_outbox::{Client, Clients, Reply};
use jucode_protocol::limits::{PERSISTENT_TERMINALS, TERMINAL_INPUT_BYTES};
use jucode_protocol::*;
use portable_pty::CommandBuilder;
use serde_json::Value;

use crate::Terminals;
use crate::terminal::DETACHED_LIFE;

#[derive(Default)]
struct Fixture {
    clients: Clients,
    terminals: Terminals,
}

impl Fixture {
    fn join(&self) -> Arc<Client> {
        self.clients.join(None, &Subscribe::default())
    }

    async fn open(&self, client: &Arc<Client>, script: &'static str) -> Result<String> {
        let (reply, opened) = Reply::channel();
        let op = TermOpen { persist: Some(true), ..TermOpen::default() };
        let command = move || CommandBuilder::from_argv(["/bin/sh", "-c", script].map(Into::into).to_vec());
        self.terminals.run(client, op, "/".into(), command, (), reply).await;
        Ok(opened.await?.term)
    }

    async fn attach(&self, client: &Arc<Client>, term: &str) -> Result<TermOpened> {
        let (reply, opened) = Reply::channel();
        self.terminals.attach(client, &TermAttach { term: term.into(), cols: None, rows: None }, reply);
        opened.await
    }

    fn detach(&self, client: &Client, term: &str) {
        self.terminals.detach(client, &TermDetach { term: term.into() }).unwrap();
    }

    fn input(&self, client: &Client, term: &str, bytes: &[u8]) -> Result<Done> {
        self.terminals.input(client, &TermInput { term: term.into(), data: BASE64_STANDARD.encode(bytes) })
    }
}

async fn read_until(client: &Client, wanted: &str) {
    let mut output = Vec::new();
    while memchr::memmem::find(&output, wanted.as_bytes()).is_none() {
        output.drain(..output.len().saturating_sub(wanted.len()));
        let mut batch = Vec::new();
        tokio::time::timeout(Duration::from_secs(30), client.next(&mut batch)).await.unwrap().unwrap();
        for frame in batch {
            let frame: Value = serde_json::from_slice(&Bytes::from(frame)).unwrap();
            output.extend(BASE64_STANDARD.decode(frame["data"].as_str().unwrap_or_default()).unwrap());
        }
    }
}

async fn pass(time: Duration) {
    tokio::time::pause();
    tokio::time::sleep(time).await;
    tokio::time::resume();
}

#[tokio::test]
async fn a_terminal_ends_after_a_day_detached() {
    let fixture = Fixture::default();
    let client = fixture.join();
    let term = fixture.open(&client, "exec cat").await.unwrap();
    let minute = Duration::from_secs(60);

    pass(2 * DETACHED_LIFE).await;
    for _ in 0..2 {
        fixture.detach(&client, &term);
        pass(DETACHED_LIFE - minute).await;
        fixture.attach(&client, &term).await.unwrap();
    }
    fixture.detach(&client, &term);
    pass(DETACHED_LIFE + minute).await;
    assert_eq!(fixture.terminals.list(&client).terms, []);
    assert_eq!(fixture.attach(&client, &term).await.unwrap_err().code, ErrorCode::NotFound);
    fixture.terminals.shutdown().await;
}

#[tokio::test]
async fn persistent_terminals_are_limited_and_none_opens_after_shutdown() {
    let fixture = Fixture::default();
    let client = fixture.join();
    for _ in 0..PERSISTENT_TERMINALS {
        fixture.detach(&client, &fixture.open(&client, "exec cat").await.unwrap());
    }
    assert_eq!(fixture.open(&fixture.join(), "exec cat").await.unwrap_err().code, ErrorCode::RateLimited);
    let phone = fixture.clients.join(Some("phone".into()), &Subscribe::default());
    fixture.open(&phone, "exec cat").await.unwrap();

    fixture.terminals.shutdown().await;
    assert_eq!(fixture.open(&client, "exec cat").await.unwrap_err().code, ErrorCode::Unavailable);
}

#[tokio::test]
async fn a_flood_that_a_stalled_client_holds_up_goes_on_for_the_next() {
    let fixture = Fixture::default();
    let (stalled, next) = (fixture.join(), fixture.join());
    let term = fixture.open(&stalled, "seq 100000; echo the end; exec cat").await.unwrap();
    read_until(&stalled, "1\r\n").await;
    fixture.attach(&next, &term).await.unwrap();
    fixture.clients.leave(&stalled);
    fixture.terminals.client_left(&stalled);
    read_until(&next, "the end").await;
    assert!(fixture.terminals.list(&next).terms[0].attached);
    fixture.terminals.shutdown().await;
}

#[tokio::test]
async fn input_that_nobody_reads_is_refused_at_the_limit() {
    let fixture = Fixture::default();
    let client = fixture.join();
    let term = fixture.open(&client, "stty raw -echo; echo ready; exec sleep 600").await.unwrap();
    read_until(&client, "ready").await;
    let half = vec![b'x'; TERMINAL_INPUT_BYTES / 2];
    let answers = [(); 3].map(|()| fixture.input(&client, &term, &half).map_err(|error| error.code));
    assert_eq!(answers, [Ok(Done {}), Ok(Done {}), Err(ErrorCode::TooLarge)]);
    fixture.terminals.shutdown().await;
}
