//! Starts each host in a temporary home, and speaks just enough of its protocol to run turns.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::PathBuf,
    process::Stdio,
    time::{Duration, Instant},
};

use futures_util::{SinkExt, StreamExt};
use jucode_testkit::{API_KEY, Daemon, real_engines};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines},
    net::TcpStream,
    process::{Child, Command},
};
use tokio_tungstenite::{WebSocketStream, client_async};

pub(crate) struct Host {
    link: Link,
    process: Child,
    /// Its home and its model; the daemon in it is never started.
    place: Daemon,
}

enum Link {
    Jucode(Socket),
    Codex(Socket),
    Opencode { address: SocketAddr, events: Lines<BufReader<TcpStream>> },
}

impl Host {
    /// Also returns the time from the spawn to the first answer.
    pub(crate) async fn start(name: &str) -> (Self, Duration) {
        let mut place = Daemon::new().await;
        place.configure(json!({"protocol": "responses"}));
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = match name {
            "jucode" => place.command(&["daemon", "--no-relay", "--listen", &address.to_string()]),
            "codex" => codex(&place, address),
            _ => opencode(&place, address),
        };
        let began = Instant::now();
        let mut process = command.stderr(Stdio::null()).kill_on_drop(true).spawn().unwrap();
        let link = match name {
            "jucode" => {
                let stream = dial(address).await;
                let mut socket = Socket::open(stream, format!("ws://{address}/?token={}", place.token())).await;
                socket.next().await;
                Link::Jucode(socket)
            }
            "codex" => {
                let mut socket = Socket::open(dial(address).await, format!("ws://{address}")).await;
                socket
                    .call(json!({"method": "initialize", "params": {"clientInfo": {"name": "bench", "version": "0"}}}))
                    .await;
                socket.send(json!({"method": "initialized"})).await;
                Link::Codex(socket)
            }
            _ => {
                // It accepts a request before it can answer one, and then never does.
                let mut output = BufReader::new(process.stdout.as_mut().unwrap()).lines();
                while !output.next_line().await.unwrap().unwrap().contains("listening") {}
                let mut events = BufReader::new(request(address, "GET /event", "").await).lines();
                while !events.next_line().await.unwrap().unwrap().starts_with("data:") {}
                Link::Opencode { address, events }
            }
        };
        (Self { link, process, place }, began.elapsed())
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id().unwrap()
    }

    /// Each is given a title, so that no host asks the model for one.
    pub(crate) async fn new_session(&mut self) -> String {
        let cwd = &self.place.project;
        let id = match &mut self.link {
            Link::Jucode(socket) => {
                let session = socket.call(json!({"op": "session_create", "cwd": cwd})).await["session"].take();
                socket.call(json!({"op": "session_meta", "session": session, "title": "bench"})).await;
                session
            }
            Link::Codex(socket) => {
                socket.call(json!({"method": "thread/start", "params": {"cwd": cwd}})).await["result"]["thread"]["id"]
                    .take()
            }
            Link::Opencode { address, .. } => {
                let answer = post(*address, "/session", json!({"title": "bench"})).await;
                let object = &answer[answer.find('{').unwrap()..=answer.rfind('}').unwrap()];
                serde_json::from_str::<Value>(object).unwrap()["id"].take()
            }
        };
        id.as_str().unwrap().to_owned()
    }

    pub(crate) async fn send(&mut self, session: &str, text: &str) {
        let parts = json!([{"type": "text", "text": text}]);
        match &mut self.link {
            Link::Jucode(socket) => {
                socket.send(json!({"op": "user_message", "session": session, "content": text})).await
            }
            Link::Codex(socket) => {
                socket
                    .send(
                        json!({"id": "turn", "method": "turn/start", "params": {"threadId": session, "input": parts}}),
                    )
                    .await;
            }
            Link::Opencode { address, .. } => {
                post(*address, &format!("/session/{session}/prompt_async"), json!({"parts": parts})).await;
            }
        }
    }

    /// `None` at the end of the session's turn.
    pub(crate) async fn next_delta(&mut self, session: &str) -> Option<String> {
        loop {
            let (event, kind, fields, id) = match &mut self.link {
                Link::Jucode(socket) => (socket.next().await, "type", "", "session"),
                Link::Codex(socket) => (socket.next().await, "method", "/params", "threadId"),
                Link::Opencode { events, .. } => {
                    let line = events.next_line().await.unwrap().unwrap();
                    let event = line.strip_prefix("data:").and_then(|json| serde_json::from_str(json).ok());
                    (event.unwrap_or_default(), "type", "/properties", "sessionID")
                }
            };
            let Some(fields) = event.pointer(fields).filter(|fields| fields[id] == session) else { continue };
            match event[kind].as_str() {
                Some("assistant_delta" | "item/agentMessage/delta" | "message.part.delta") => {
                    return fields["delta"].as_str().map(str::to_owned);
                }
                Some("turn_ended" | "turn/completed" | "session.idle") => return None,
                _ => {}
            }
        }
    }
}

fn peer(place: &Daemon, program: PathBuf) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", &place.home).env("PATH", "/usr/bin:/bin").env("SCRIPTED_KEY", API_KEY);
    command.current_dir(&place.project).stdin(Stdio::null()).stdout(Stdio::piped());
    command
}

fn codex(place: &Daemon, address: SocketAddr) -> Command {
    let config = include_str!("../../src/engines/codex/config.toml").replace("BASE_URL", &place.model.base_url());
    fs::create_dir(place.home.join(".codex")).unwrap();
    let unrestricted = "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\n";
    fs::write(place.home.join(".codex/config.toml"), format!("{unrestricted}{config}")).unwrap();
    // The program itself, without its Node launcher.
    let arch = std::env::consts::ARCH;
    let package = if arch == "x86_64" { "x64" } else { "arm64" };
    let native = format!("../@openai/codex-linux-{package}/vendor/{arch}-unknown-linux-musl/bin/codex");
    let mut command = peer(place, real_engines().join(native));
    command.args(["app-server", "--listen", &format!("ws://{address}")]);
    command
}

fn opencode(place: &Daemon, address: SocketAddr) -> Command {
    let options = json!({"baseURL": place.model.base_url(), "apiKey": API_KEY});
    let provider = json!({"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}});
    let config =
        json!({"model": "s/scripted", "provider": {"s": provider}, "permission": "allow", "share": "disabled"});
    let mut command = peer(place, real_engines().join("opencode"));
    command.args(["serve", "--pure", "--port", &address.port().to_string()]);
    command.env("OPENCODE_CONFIG_CONTENT", config.to_string()).env("npm_config_offline", "true");
    command.envs(
        ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"]
            .map(|it| (format!("OPENCODE_DISABLE_{it}"), "1")),
    );
    command
}

async fn dial(address: SocketAddr) -> TcpStream {
    jucode_testkit::within("the host listens", async {
        loop {
            match TcpStream::connect(address).await {
                Ok(stream) => return stream.set_nodelay(true).map(|()| stream).unwrap(),
                Err(_) => tokio::time::sleep(Duration::from_millis(1)).await,
            }
        }
    })
    .await
}

/// An event is one line of one chunk, so the chunks' own lines can simply be skipped.
async fn request(address: SocketAddr, line: &str, body: &str) -> TcpStream {
    let close = if body.is_empty() { "" } else { "connection: close\r\n" };
    let head = format!("host: {address}\r\n{close}content-type: application/json\r\ncontent-length: {}", body.len());
    let mut stream = dial(address).await;
    stream.write_all(format!("{line} HTTP/1.1\r\n{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
    stream
}

async fn post(address: SocketAddr, path: &str, body: Value) -> String {
    let mut answer = String::new();
    request(address, &format!("POST {path}"), &body.to_string()).await.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 2"), "{answer}");
    answer
}

struct Socket(Box<WebSocketStream<TcpStream>>);

impl Socket {
    async fn open(stream: TcpStream, url: String) -> Self {
        Self(Box::new(client_async(url, stream).await.unwrap().0))
    }

    async fn send(&mut self, frame: Value) {
        self.0.send(frame.to_string().into()).await.unwrap();
    }

    async fn next(&mut self) -> Value {
        serde_json::from_slice(&self.0.next().await.unwrap().unwrap().into_data()).unwrap_or_default()
    }

    async fn call(&mut self, mut frame: Value) -> Value {
        frame["id"] = json!("call");
        self.send(frame).await;
        loop {
            let answer = self.next().await;
            if answer["id"] == "call" {
                return answer;
            }
        }
    }
}
