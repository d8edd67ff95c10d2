//! Measures a terminal's echo and throughput beside ttyd's, which must be on the PATH.
//!
//! `$JUCODE` names the binary; without it, the one of this profile is built.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::{
    fs,
    net::TcpListener,
    os::unix::fs::PermissionsExt,
    process::Stdio,
    time::{Duration, Instant},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{SinkExt, StreamExt};
use jucode_testkit::measure::median;
use jucode_testkit::{Daemon, eventually};
use serde_json::{Value, json};
use tokio::{net::TcpStream, process::Child};
use tokio_tungstenite::{
    WebSocketStream, client_async,
    tungstenite::{Message, client::IntoClientRequest},
};

const RUNS: usize = 3;
const KEYS: usize = 1000;
const LINES: usize = 500_000;
/// In raw mode a key comes back from the program, as it does from a shell or an editor.
const ECHO: &str = "stty raw -echo; printf ready; exec cat";
const FLOOD: &str = "stty -echo; printf ready; read go; cat flood.txt; read end";

struct Terminal {
    socket: WebSocketStream<TcpStream>,
    /// The daemon's id for it; ttyd has none.
    term: Option<Value>,
    _ttyd: Option<Child>,
    place: Daemon,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("{:<18}{:>10}{:>10}", "median of 3 runs", "echo, µs", "MB/s");
    for name in ["jucode", "ttyd"] {
        let (mut echoes, mut speeds) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            echoes.push(echo(Terminal::open(name, ECHO).await).await);
            speeds.push(flood(Terminal::open(name, FLOOD).await).await);
        }
        println!("{name:<18}{:>10.0}{:>10.1}", median(echoes), median(speeds));
    }
}

async fn echo(mut terminal: Terminal) -> f64 {
    let mut waits = Vec::new();
    for _ in 0..KEYS {
        tokio::time::sleep(Duration::from_millis(2)).await;
        let began = Instant::now();
        terminal.write(b"x").await;
        terminal.expect(b"x").await;
        waits.push(began.elapsed().as_secs_f64() * 1e6);
    }
    median(waits)
}

async fn flood(mut terminal: Terminal) -> f64 {
    let text: String = (0..LINES).map(|line| format!("{line:x<99}\n")).collect();
    fs::write(terminal.place.project.join("flood.txt"), &text).unwrap();
    let (shown, began) = (text.replace('\n', "\r\n"), Instant::now());
    terminal.write(b"\n").await;
    terminal.expect(shown.as_bytes()).await;
    text.len() as f64 / 1e6 / began.elapsed().as_secs_f64()
}

impl Terminal {
    async fn open(name: &str, command: &str) -> Self {
        let mut place = Daemon::new().await;
        let shell = place.home.join("shell");
        fs::write(&shell, format!("#!/bin/sh\n{command}\n")).unwrap();
        fs::set_permissions(&shell, fs::Permissions::from_mode(0o755)).unwrap();
        let (address, ttyd, opening) = if name == "jucode" {
            place.env("SHELL", &shell).start().await;
            place.connect().await.call("project_add", json!({"path": place.project})).await;
            (place.address(), None, json!({"op": "term_open", "cwd": place.project, "cols": 120, "rows": 40}))
        } else {
            let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
            let mut ttyd = tokio::process::Command::new("ttyd");
            ttyd.args(["--writable", "--interface", "127.0.0.1", "--port", &address.port().to_string()]).arg(shell);
            let ttyd = ttyd.current_dir(&place.project).stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
            eventually("ttyd listens", || std::net::TcpStream::connect(address).is_ok()).await;
            (address, Some(ttyd), json!({"columns": 120, "rows": 40}))
        };
        let query = if ttyd.is_some() { String::new() } else { format!("?token={}", place.token()) };
        let mut request = format!("ws://{address}/ws{query}").into_client_request().unwrap();
        if ttyd.is_some() {
            request.headers_mut().insert("sec-websocket-protocol", "tty".parse().unwrap());
        }
        let stream = TcpStream::connect(address).await.unwrap();
        stream.set_nodelay(true).unwrap();
        let mut socket = client_async(request, stream).await.unwrap().0;
        socket.send(opening.to_string().into()).await.unwrap();
        let mut terminal = Self { socket, term: ttyd.is_none().then_some(Value::Null), _ttyd: ttyd, place };
        terminal.expect(b"ready").await;
        terminal
    }

    async fn write(&mut self, bytes: &[u8]) {
        let frame = match &self.term {
            Some(term) => {
                json!({"op": "term_input", "term": term, "data": BASE64_STANDARD.encode(bytes)}).to_string().into()
            }
            None => Message::binary([b"0", bytes].concat()),
        };
        self.socket.send(frame).await.unwrap();
    }

    async fn expect(&mut self, mut wanted: &[u8]) {
        while !wanted.is_empty() {
            let frame = self.socket.next().await.unwrap().unwrap().into_data();
            let output = match &mut self.term {
                Some(term) => {
                    let mut frame: Value = serde_json::from_slice(&frame).unwrap_or_default();
                    *term = frame["term"].take();
                    BASE64_STANDARD.decode(frame["data"].as_str().unwrap_or_default()).unwrap()
                }
                None => frame.strip_prefix(b"0").unwrap_or_default().to_vec(),
            };
            wanted = wanted.strip_prefix(&output[..]).unwrap();
        }
    }
}
