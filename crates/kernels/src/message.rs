//! Jupyter's signed messages, version 5.3.

use jucode_protocol::text::mend_json;
use jucode_store::random_hex;
use ring::hmac;
use serde_json::{Value, json};

use crate::zmtp::{Frames, Socket};

const DELIMITER: &[u8] = b"<IDS|MSG>";

/// What a kernel said.
pub(crate) struct Message {
    pub(crate) kind: String,
    /// The id of the request that caused it.
    pub(crate) parent: String,
    /// Or the size of one that was too large to read.
    pub(crate) content: Result<Value, u64>,
}

/// Signs requests to one kernel, and checks what it says.
pub(crate) struct Signer {
    key: hmac::Key,
    session: String,
    sent: u64,
}

impl Signer {
    pub(crate) fn new(key: &str) -> Self {
        Self { key: hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes()), session: random_hex(8), sent: 0 }
    }

    /// Sends a request, and gives its id.
    pub(crate) fn send(&mut self, socket: &mut Socket, kind: &str, content: &Value) -> String {
        self.sent += 1;
        let id = format!("{}-{}", self.session, self.sent);
        let header = json!({
            "msg_id": id, "msg_type": kind, "session": self.session, "username": "jucode", "version": "5.3",
            "date": format!("{:.6}", jiff::Timestamp::now()),
        });
        let (header, content) = (header.to_string(), content.to_string());
        let signature = self.sign(&[header.as_bytes(), b"{}", b"{}", content.as_bytes()]);
        socket.send(&[DELIMITER, signature.as_bytes(), header.as_bytes(), b"{}", b"{}", content.as_bytes()]);
        id
    }

    /// `None` for what is malformed or not signed with the kernel's key.
    pub(crate) fn open(&self, frames: &Frames) -> Option<Message> {
        let start = frames.kept.iter().position(|frame| frame == DELIMITER)?;
        let [signature, header, parent, rest @ ..] = &frames.kept[start + 1..] else { return None };
        let content = match rest {
            [metadata, content, ..] => {
                let signed = [header.as_slice(), parent, metadata, content].concat();
                hmac::verify(&self.key, &signed, &hex::decode(signature).ok()?).ok()?;
                Ok(parse(content)?)
            }
            _ if frames.dropped_bytes > 0 => Err(frames.dropped_bytes),
            _ => return None,
        };
        let field = |json, name: &str| Some(parse(json)?[name].as_str()?.to_owned());
        Some(Message { kind: field(header, "msg_type")?, parent: field(parent, "msg_id")?, content })
    }

    fn sign(&self, parts: &[&[u8]]) -> String {
        hex::encode(hmac::sign(&self.key, &parts.concat()))
    }
}

/// Python lets a cell print bytes that are not UTF-8, and halves of surrogate pairs.
fn parse(json: &[u8]) -> Option<Value> {
    serde_json::from_str(&mend_json(&String::from_utf8_lossy(json))).ok()
}
