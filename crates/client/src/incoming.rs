//! Frames that answer no request.

use jucode_protocol::{
    Actions, DaemonRestarting, Event, Gap, MessageDelivered, ReplayBegin, ReplayEnd, SessionClosed, SessionId,
    SessionRemoved, SessionUpdated, Sessions,
};
use serde::Deserialize;
use serde_json::Value;

/// A frame that the daemon sent by itself, or after a `watch`.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Incoming {
    /// The newest sessions.
    Sessions(Sessions),
    /// A row of the list was added or changed.
    SessionUpdated(SessionUpdated),
    /// A row left the list.
    SessionRemoved(SessionRemoved),
    /// A session's engine has stopped.
    SessionClosed(SessionClosed),
    /// The deferred actions.
    Actions(Actions),
    /// A message to an agent has entered a session's queue.
    MessageDelivered(MessageDelivered),
    /// The events that were missed follow.
    ReplayBegin(ReplayBegin),
    /// Live events follow.
    ReplayEnd(ReplayEnd),
    /// A snapshot follows in place of a replay.
    Gap(Gap),
    /// The daemon is about to exit.
    DaemonRestarting(DaemonRestarting),
    /// A session's event, which has no `seq` in a snapshot.
    #[serde(skip)]
    Event { session: SessionId, seq: Option<u64>, event: Event },
}

impl Incoming {
    /// Reads a frame, unless this version does not know it.
    pub(crate) fn read(mut frame: Value) -> Option<Self> {
        if let Some(items) = frame.get_mut("items").and_then(Value::as_array_mut) {
            // An item of a newer kind must not cost the whole conversation.
            items.retain(|item| jucode_protocol::Item::deserialize(item).is_ok());
        }
        match Event::deserialize(&frame) {
            Ok(event) => {
                let session = frame["session"].as_str()?.parse().ok()?;
                Some(Self::Event { session, seq: frame["seq"].as_u64(), event })
            }
            Err(_) => Self::deserialize(frame).ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn unknown_frames_and_items_are_skipped() {
        for unknown in [json!({"type": "weather", "session": "s1", "seq": 1}), json!([1]), json!(null)] {
            assert_eq!(Incoming::read(unknown), None);
        }
        let transcript = json!({"type": "transcript", "session": "s1", "items": [{"role": "oracle"}]});
        let event = Event::Transcript { items: Vec::new(), before: None };
        let session = "s1".parse().unwrap();
        assert_eq!(Incoming::read(transcript), Some(Incoming::Event { session, seq: None, event }));
    }
}
