//! Plain HTTP, written by hand so that nothing tidies a path before the daemon sees it.

use std::net::SocketAddr;

use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{Client, Daemon, within};

/// A server's answer to an HTTP request.
#[derive(Debug)]
pub struct Response {
    pub status: u16,
    head: String,
    pub body: String,
}

impl Response {
    /// The value of a header, whose name is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The body as JSON.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

pub(crate) async fn exchange(server: SocketAddr, request: &str, headers: &[&str], body: &str) -> Response {
    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
    let request = format!("{request} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len());
    let (mut stream, mut answer) = (TcpStream::connect(server).await.unwrap(), Vec::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    within("an HTTP response", stream.read_to_end(&mut answer)).await.unwrap();
    let answer = String::from_utf8_lossy(&answer);
    let (head, body) = answer.split_once("\r\n\r\n").expect("a whole response");
    Response { status: head[9..12].parse().unwrap(), head: head.to_owned(), body: body.to_owned() }
}

impl Daemon {
    /// Sends a request such as `GET /remote`, with these header lines.
    pub async fn http(&self, request: &str, headers: &[&str], body: &str) -> Response {
        exchange(self.address(), request, headers, body).await
    }

    /// Pairs a device, and returns its `device`, `name` and `token`.
    pub async fn pair(&self, local: &mut Client, name: &str) -> Value {
        let code = local.call("pair_start", json!({})).await["code"].take();
        let paired = self.http("POST /api/pair", &[], &json!({"code": code, "name": name}).to_string()).await;
        assert_eq!(paired.status, 200, "{paired:?}");
        paired.json()
    }

    /// A client with a device's token, or the HTTP status of its refusal.
    pub async fn connect_as(&self, device: &Value) -> Result<Client, u16> {
        Client::connect(self.address(), device["token"].as_str().unwrap(), "").await
    }
}
