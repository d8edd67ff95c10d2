//! A client of the daemon that shares no code with it.

use std::net::SocketAddr;
use std::path::Path;

use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};

use crate::phone::Tunnel;
use crate::{PATIENCE, Step, script, within};

/// The code that stands for a connection that ended with no close frame.
const ABNORMAL_CLOSURE: u16 = 1006;
const SHOWN_FRAMES: usize = 6;

pub(crate) type Socket = WebSocketStream<TcpStream>;

/// Opens a WebSocket, or gives the HTTP status of the refusal.
pub(crate) async fn open(address: SocketAddr, path: &str) -> Result<Socket, u16> {
    let stream = TcpStream::connect(address).await.expect("the server listens");
    stream.set_nodelay(true).unwrap();
    let unlimited = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
    let handshake =
        tokio_tungstenite::client_async_with_config(format!("ws://{address}{path}"), stream, Some(unlimited));
    match within("the handshake", handshake).await {
        Ok((socket, _)) => Ok(socket),
        Err(Error::Http(response)) => Err(response.status().as_u16()),
        Err(error) => panic!("the handshake failed: {error}"),
    }
}

/// A WebSocket client that reads only while a test waits on it.
#[derive(Debug)]
pub struct Client {
    /// Every frame that has been read, oldest first.
    pub frames: Vec<Value>,
    /// The daemon's greeting.
    pub hello: Value,
    socket: Socket,
    tunnel: Option<Tunnel>,
    untaken: Vec<usize>,
    last_id: u64,
    close_code: Option<u16>,
}

impl Client {
    /// Connects and takes the greeting, or gives the HTTP status of the refusal.
    pub async fn connect(address: SocketAddr, token: &str, query: &str) -> Result<Self, u16> {
        let path = format!("/?token={token}&{}", query.trim_start_matches('&'));
        Ok(Self::over(open(address, path.trim_end_matches('&')).await?, None).greeted().await)
    }

    pub(crate) fn over(socket: Socket, tunnel: Option<Tunnel>) -> Self {
        let (frames, hello, untaken) = Default::default();
        Self { frames, hello, socket, tunnel, untaken, last_id: 0, close_code: None }
    }

    pub(crate) async fn greeted(mut self) -> Self {
        self.hello = self.take(json!({"type": "hello"})).await;
        self
    }

    /// Sends an op with these fields, and waits for nothing.
    pub async fn send(&mut self, op: &str, mut fields: Value) {
        fields["op"] = json!(op);
        let frame = fields.to_string();
        let sealed = self.tunnel.as_mut().map(|tunnel| tunnel.seal(frame.as_bytes()));
        for message in sealed.unwrap_or_else(|| vec![frame.into()]) {
            self.send_raw(message).await;
        }
    }

    /// Sends any text, or bytes as a binary frame; if the daemon hangs up over it, [`Client::closed`] tells.
    pub async fn send_raw(&mut self, frame: impl Into<Message>) {
        let _ = within("the daemon reads a frame", self.socket.send(frame.into())).await;
    }

    /// Sends an op with an `id`, and returns its reply, which may be an error.
    pub async fn ask(&mut self, op: &str, mut fields: Value) -> Value {
        self.last_id += 1;
        fields["id"] = json!(self.last_id);
        self.send(op, fields).await;
        self.take(json!({"id": self.last_id})).await
    }

    /// The reply to an op that must succeed.
    pub async fn call(&mut self, op: &str, fields: Value) -> Value {
        let reply = self.ask(op, fields).await;
        assert!(reply["type"] != "error", "{op} failed: {reply}");
        reply
    }

    /// The error for an op that must be refused.
    pub async fn refusal(&mut self, op: &str, fields: Value) -> Value {
        let reply = self.ask(op, fields).await;
        assert!(reply["type"] == "error", "{op} was not refused: {:.300}", reply.to_string());
        reply
    }

    /// The oldest frame that [`contains`] the pattern and has not been taken yet.
    pub async fn take(&mut self, pattern: Value) -> Value {
        let at = self.take_index(&pattern).await;
        self.frames[at].clone()
    }

    /// Drops the frames so far, which a long run would otherwise search at every [`Client::take`].
    pub fn forget_frames(&mut self) {
        self.frames.clear();
        self.untaken.clear();
    }

    /// Reads to the end of the connection and gives its close code, which is 1006 if it just dropped.
    pub async fn closed(&mut self) -> u16 {
        let deadline = Instant::now() + PATIENCE;
        loop {
            match self.close_code {
                Some(code) => return code,
                None => self.read(deadline, &"end of the connection").await,
            }
        }
    }

    async fn take_index(&mut self, pattern: &Value) -> usize {
        let (deadline, mut searched) = (Instant::now() + PATIENCE, 0);
        loop {
            if let Some(found) = self.untaken[searched..].iter().position(|&at| contains(&self.frames[at], pattern)) {
                return self.untaken.remove(searched + found);
            }
            if let Some(code) = self.close_code {
                panic!("closed with {code} before {pattern}; the last frames:{}", self.last_frames());
            }
            searched = self.untaken.len();
            self.read(deadline, pattern).await;
        }
    }

    async fn read(&mut self, deadline: Instant, awaited: &(impl std::fmt::Display + Sync)) {
        let Ok(message) = timeout_at(deadline, self.socket.next()).await else {
            panic!("no {awaited} within {PATIENCE:?}; the last frames:{}", self.last_frames());
        };
        match message {
            Some(Ok(Message::Text(text))) => self.keep(text.as_bytes()),
            Some(Ok(Message::Binary(piece))) => {
                let tunnel = self.tunnel.as_mut().expect("only a relay's stream is binary");
                let (frame, receipt) = (tunnel.open(&piece), tunnel.receipt());
                frame.iter().for_each(|frame| self.keep(frame));
                if let Some(receipt) = receipt {
                    self.send_raw(receipt).await;
                }
            }
            Some(Ok(Message::Close(Some(close)))) => self.close_code = Some(close.code.into()),
            Some(Ok(_)) => {}
            Some(Err(_)) | None => self.close_code = Some(ABNORMAL_CLOSURE),
        }
    }

    fn keep(&mut self, frame: &[u8]) {
        self.untaken.push(self.frames.len());
        self.frames.push(serde_json::from_slice(frame).expect("a frame is JSON"));
    }

    fn last_frames(&self) -> String {
        let last = &self.frames[self.frames.len().saturating_sub(SHOWN_FRAMES)..];
        last.iter().map(|frame| format!("\n  {:.400}", frame.to_string())).collect()
    }

    /// Creates a session in this folder, watches it, and gives it full access.
    pub async fn session(&mut self, cwd: &Path) -> String {
        self.session_in_mode(cwd, "full-access").await
    }

    /// Creates a session in this folder, watches it, and sets its approval mode.
    pub async fn session_in_mode(&mut self, cwd: &Path, mode: &str) -> String {
        let created = self.call("session_create", json!({"cwd": cwd})).await;
        let session = created["session"].as_str().unwrap().to_owned();
        self.transcript(&session).await;
        self.send("set_approval_mode", json!({"session": session, "mode": mode})).await;
        self.take(json!({"type": "approval_mode", "session": session, "mode": mode})).await;
        session
    }

    /// Watches a session, and returns the items of its snapshot.
    pub async fn transcript(&mut self, session: &str) -> Vec<Value> {
        self.call("watch", json!({"session": session})).await;
        let snapshot = self.take(json!({"type": "transcript", "session": session, "seq": null})).await;
        snapshot["items"].as_array().unwrap().clone()
    }

    /// Sends a message that makes the model take these steps, and returns its execution id.
    pub async fn start(&mut self, session: &str, steps: &[Step]) -> String {
        let admitted = self.call("user_message", json!({"session": session, "content": script("please", steps)})).await;
        admitted["execution_id"].as_str().unwrap().to_owned()
    }

    /// Waits for a turn to end in this outcome, and returns its session's frames from `turn_started` to `turn_ended`.
    pub async fn finish(&mut self, execution: &str, outcome: &str) -> Vec<Value> {
        let last = self.take_index(&json!({"type": "turn_ended", "execution_id": execution})).await;
        let ended = &self.frames[last];
        assert!(ended["outcome"] == outcome, "the turn is not {outcome}; the last frames:{}", self.last_frames());
        let started = json!({"type": "turn_started", "execution_id": execution});
        let first = self.frames[..last].iter().rposition(|frame| contains(frame, &started)).unwrap_or(0);
        self.frames[first..=last].iter().filter(|frame| frame["session"] == ended["session"]).cloned().collect()
    }

    /// Runs a scripted turn that must complete, and returns its frames.
    pub async fn turn(&mut self, session: &str, steps: &[Step]) -> Vec<Value> {
        let execution = self.start(session, steps).await;
        self.finish(&execution, "completed").await
    }

    /// A session's row in the list of sessions.
    pub async fn row(&mut self, session: &str) -> Value {
        let list = self.call("session_list", json!({})).await;
        let row = list["sessions"].as_array().unwrap().iter().find(|row| row["session"] == session);
        row.unwrap_or_else(|| panic!("{session} is not listed")).clone()
    }
}

/// Whether a value has all that the pattern has, at any depth; null matches a missing key, and lists match item by item.
pub fn contains(value: &Value, pattern: &Value) -> bool {
    match (value, pattern) {
        (Value::Object(_), Value::Object(wanted)) => wanted.iter().all(|(key, part)| contains(&value[key], part)),
        (Value::Array(items), Value::Array(wanted)) => {
            items.len() == wanted.len() && items.iter().zip(wanted).all(|(item, part)| contains(item, part))
        }
        _ => value == pattern,
    }
}

/// The reply that these frames stream.
pub fn text_of(frames: &[Value]) -> String {
    let deltas = frames.iter().filter(|frame| frame["type"] == "assistant_delta");
    deltas.filter_map(|frame| frame["delta"].as_str()).collect()
}
