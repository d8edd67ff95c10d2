//! JSON-RPC in lines, as Codex and ACP agents speak it. Codex omits `jsonrpc` from its own lines, and ignores ours.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Deserializer};
use serde_json::{Value, json, value::RawValue};

/// The error code for a method that is not known.
pub const METHOD_NOT_FOUND: i64 = -32601;
/// The error code for parameters that can't be read.
pub const INVALID_PARAMS: i64 = -32602;

/// A line from the process. What is missing of `params` and `result` is `null`.
#[derive(Debug)]
pub enum Message<'a> {
    /// It waits for an answer under this `id`, which may equal one of ours.
    Request { id: Value, method: Cow<'a, str>, params: &'a RawValue },
    /// It waits for nothing.
    Notification { method: Cow<'a, str>, params: &'a RawValue },
    /// It answers one of our requests: see [`Pending::take`].
    Response { id: Value, result: Result<&'a RawValue, Failure> },
}

/// The error in a response.
#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    /// Zero if there was none.
    pub code: i64,
    /// The whole error as JSON, if it had no message.
    pub message: String,
    /// `null` if there was none.
    pub data: Value,
}

#[derive(Deserialize)]
struct Envelope<'a> {
    id: Option<Value>,
    #[serde(borrow)]
    method: Option<Method<'a>>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    error: Option<Value>,
}

/// serde borrows a `Cow` only when it is the field's own type.
#[derive(Deserialize)]
struct Method<'a>(#[serde(borrow)] Cow<'a, str>);

/// Tells a `null` result from none.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(deserializer).map(Some)
}

impl<'a> Message<'a> {
    /// `None` if the line is not JSON-RPC. The parameters are not parsed.
    pub fn parse(line: &'a str) -> Option<Self> {
        let envelope: Envelope = serde_json::from_str(line).ok().filter(|_| line.trim_start().starts_with('{'))?;
        let params = envelope.params.unwrap_or(RawValue::NULL);
        Some(match (envelope.method, envelope.id, envelope.error) {
            (Some(Method(method)), Some(id), _) => Self::Request { id, method, params },
            (Some(Method(method)), None, _) => Self::Notification { method, params },
            (None, Some(id), Some(error)) => Self::Response { id, result: Err(Failure::of(error)) },
            (None, Some(id), None) => Self::Response { id, result: Ok(envelope.result?) },
            (None, None, _) => return None,
        })
    }
}

impl Failure {
    fn of(error: Value) -> Self {
        let message = error["message"].as_str().or(error.as_str()).map_or_else(|| error.to_string(), str::to_owned);
        Self { code: error["code"].as_i64().unwrap_or(0), message, data: error["data"].clone() }
    }
}

/// Reads parameters or a result as a type.
pub fn read<'a, T: Deserialize<'a>>(raw: &'a RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// The line of a notification.
pub fn notification(method: &str, params: Value) -> String {
    json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string()
}

/// The line that answers a request.
pub fn response(id: &Value, result: Value) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "result": result }).to_string()
}

/// The line that refuses a request.
pub fn error(id: &Value, code: i64, message: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }).to_string()
}

/// Our requests that are unanswered, each with what it was for.
#[derive(Debug)]
pub struct Pending<T> {
    last_id: u64,
    purposes: BTreeMap<u64, T>,
}

impl<T> Default for Pending<T> {
    fn default() -> Self {
        Self { last_id: 0, purposes: BTreeMap::new() }
    }
}

impl<T> Pending<T> {
    /// Past this many, the oldest is forgotten: a process that never answers must not fill our memory.
    const MOST: usize = 1024;

    /// Notes a request, and returns its line. Ids count from 1.
    pub fn request(&mut self, method: &str, params: Value, purpose: T) -> String {
        if self.purposes.len() >= Self::MOST {
            self.purposes.pop_first();
        }
        self.last_id += 1;
        self.purposes.insert(self.last_id, purpose);
        json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }).to_string()
    }

    /// What the request with this id was for; `None` if there is none, or it was answered before.
    pub fn take(&mut self, id: &Value) -> Option<T> {
        self.purposes.remove(&id.as_u64()?)
    }

    /// Forgets the oldest request that is for this, and returns its id.
    pub fn withdraw(&mut self, is_for: impl Fn(&T) -> bool) -> Option<u64> {
        self.purposes.extract_if(.., |_, purpose| is_for(purpose)).next().map(|(id, _)| id)
    }

    /// What the unanswered requests are for, oldest first.
    pub fn purposes(&self) -> impl Iterator<Item = &T> {
        self.purposes.values()
    }

    /// Whether every request has been answered.
    pub fn is_empty(&self) -> bool {
        self.purposes.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_with_one_of_our_ids_is_not_a_response() {
        let message = Message::parse(r#"{"id":1,"method":"fs\/read","params":{"a":1}}"#);
        assert!(matches!(message, Some(Message::Request { method, .. }) if method == "fs/read"));
    }

    #[test]
    fn a_null_result_answers_a_request_once() {
        let mut pending = Pending::default();
        pending.request("ping", json!({}), "why");
        let Some(Message::Response { id, result: Ok(_) }) = Message::parse(r#"{"id":1,"result":null}"#) else {
            panic!("not a response")
        };
        assert_eq!((pending.take(&id), pending.take(&id)), (Some("why"), None));
    }

    #[test]
    fn an_error_of_any_shape_has_a_message() {
        let Some(Message::Response { result: Err(failure), .. }) = Message::parse(r#"{"id":1,"error":"no"}"#) else {
            panic!("not an error")
        };
        assert_eq!(failure.message, "no");
    }

    #[test]
    fn other_lines_are_not_messages() {
        for line in ["hello", "{", "{}", "7", r#"{"id":1}"#, r#"[1,"m",{},{},null]"#] {
            assert!(Message::parse(line).is_none(), "{line}");
        }
    }
}
