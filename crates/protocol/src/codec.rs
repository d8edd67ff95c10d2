//! Frames to and from text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{ApprovePlan, Error, Event, Frame, Op, Request, Result, Role, SessionId, limits, table, text};

/// A client's frame. What the reply must echo is kept even when the request is refused.
#[derive(Debug, PartialEq)]
pub struct Envelope {
    /// The frame's `id`, unless that is absent or null.
    pub id: Option<Value>,
    /// The session that the frame names.
    pub session: Option<SessionId>,
    /// The op, or why it is refused.
    pub request: Result<Request>,
}

impl Envelope {
    /// Reads a frame that a client in this role sent.
    pub fn read(frame: &str, role: Role) -> Self {
        Self::of(parse(frame, "frame"), role)
    }

    /// Reads a local client's frame, which is for this session unless it names another.
    pub fn read_for(frame: &str, session: &SessionId) -> Self {
        let mut fields = parse(frame, "frame");
        if let Some(fields) = fields.as_mut().ok().filter(|it| it.is_object() && it["session"].is_null()) {
            fields["session"] = session.as_str().into();
        }
        Self::of(fields, Role::Local)
    }

    /// Reads the body that a client in this role posted to an op's route. An empty one has no fields.
    pub fn read_posted(name: &str, body: &str, role: Role) -> Self {
        let fields = match if body.trim().is_empty() { Ok(Value::Object(Map::new())) } else { parse(body, "body") } {
            _ if table::needs_socket(name) => {
                Err(Error::bad_request(format!("`{name}` needs a connection that stays open: send it on a WebSocket")))
            }
            Ok(Value::Object(mut fields)) => {
                fields.insert("op".to_owned(), name.into());
                Ok(fields.into())
            }
            Ok(_) => Err(Error::bad_request("the body must be a JSON object of the op's fields")),
            Err(error) => Err(error),
        };
        Self::of(fields, role)
    }

    fn of(fields: Result<Value>, role: Role) -> Self {
        let mut fields = match fields {
            Ok(fields) => fields,
            Err(error) => return Self { id: None, session: None, request: Err(error) },
        };
        let id = fields.get("id").filter(|id| !id.is_null()).cloned();
        let session = fields["session"].as_str().and_then(|session| session.parse().ok());
        if fields["op"] == ApprovePlan::NAME && fields["plan"].is_null() && fields["id"].is_string() {
            fields["plan"] = fields["id"].clone();
        }
        let request = match fields["op"].as_str().map(str::to_owned) {
            Some(name) => Request::read(&name, role, fields),
            None => Err(Error::bad_request("a frame is a JSON object whose `op` is a string")),
        };
        Self { id, session, request }
    }
}

fn parse(frame: &str, what: &str) -> Result<Value> {
    if depth(frame) > limits::FRAME_DEPTH {
        return Err(Error::too_large(format!("a {what} may be nested at most {} deep", limits::FRAME_DEPTH)));
    }
    let mended = text::mend_json(frame);
    let mut parser = serde_json::Deserializer::from_str(&mended);
    parser.disable_recursion_limit();
    Value::deserialize(&mut parser)
        .and_then(|value| parser.end().map(|()| value))
        .map_err(|error| Error::bad_request(format!("the {what} is not JSON: {error}")))
}

fn depth(json: &str) -> usize {
    let (mut level, mut deepest, mut in_string) = (0_usize, 0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' if in_string => drop(bytes.next()),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => level += 1,
            b']' | b'}' if !in_string => level = level.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(level);
    }
    deepest
}

/// A daemon's frame as text, echoing the request's `id`.
pub fn encode<F: Frame>(frame: &F, id: Option<&Value>) -> String {
    #[derive(Serialize)]
    struct Tagged<'a, F> {
        r#type: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a Value>,
        #[serde(flatten)]
        frame: &'a F,
    }
    json(&Tagged { r#type: F::TYPE, id, frame })
}

/// A session's event as text. One that is part of a snapshot has no `seq`.
pub fn encode_event(session: &SessionId, seq: Option<u64>, event: &Event) -> String {
    #[derive(Serialize)]
    struct Numbered<'a> {
        #[serde(flatten)]
        event: &'a Event,
        session: &'a SessionId,
        #[serde(skip_serializing_if = "Option::is_none")]
        seq: Option<u64>,
    }
    json(&Numbered { event, session, seq })
}

/// A client's frame as text.
pub fn encode_op<O: Op>(op: &O, id: u64) -> String {
    #[derive(Serialize)]
    struct Named<'a, O> {
        op: &'static str,
        id: u64,
        #[serde(flatten)]
        fields: &'a O,
    }
    json(&Named { op: O::NAME, id, fields: op })
}

#[expect(clippy::expect_used, reason = "wire types are structs with text keys, which always serialize")]
fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("a wire type serializes")
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;
    use crate::{ErrorCode, Pong, UserMessage};

    fn refusal(frame: &str, role: Role) -> Error {
        Envelope::read(frame, role).request.unwrap_err()
    }

    #[test]
    fn frames_have_these_bytes() {
        assert_eq!(encode(&Pong {}, Some(&json!({"n": 1}))), r#"{"type":"pong","id":{"n":1}}"#);
        assert_eq!(
            encode_event(&"s1".parse().unwrap(), Some(7), &Event::AssistantDelta { delta: "hi".into() }),
            r#"{"type":"assistant_delta","delta":"hi","session":"s1","seq":7}"#
        );
    }

    #[test]
    fn a_refusal_names_the_field_and_keeps_id_and_session() {
        let envelope = Envelope::read(r#"{"op":"user_message","id":"a","session":"s1","content":7}"#, Role::Local);
        assert_eq!((envelope.id, envelope.session), (Some(json!("a")), "s1".parse().ok()));
        assert!(envelope.request.unwrap_err().message.starts_with("user_message: content: invalid type"));
    }

    #[test]
    fn a_device_is_refused_a_local_op() {
        assert_eq!(refusal(r#"{"op":"restart_when_idle"}"#, Role::Device).code, ErrorCode::Forbidden);
    }

    #[test]
    fn nesting_stops_at_the_limit() {
        let nested =
            |depth: usize| format!(r#"{{"op":"ping","a":"[\"[","b":{}{}}}"#, "[".repeat(depth), "]".repeat(depth));
        assert!(Envelope::read(&nested(127), Role::Local).request.is_ok());
        assert_eq!(refusal(&nested(128), Role::Local).code, ErrorCode::TooLarge);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_op_survives_the_round_trip(content: String, dedupe_key: Option<String>) {
            let op = UserMessage { dedupe_key, ..UserMessage::new("s1".parse().unwrap(), content) };
            prop_assert_eq!(Envelope::read(&encode_op(&op, 1), Role::Device).request, Ok(Request::UserMessage(op)));
        }

        #[test]
        fn a_damaged_frame_is_refused(junk in r#"(\\ud8|\\|"|\[|\{|\}|:|项|00)*"#) {
            let frame = format!(r#"{{"op":"watch","x":"{junk}"#);
            prop_assert_eq!(refusal(&frame, Role::Local).code, ErrorCode::BadRequest);
        }
    }
}
