//! Numbers a session's events, sends each to its audience, and keeps the latest for clients that resume.

use std::collections::VecDeque;

use jucode_outbox::{Clients, Text, log_failure};
use jucode_protocol::{Error, Event, SessionId, encode_event, limits::REPLAY_BYTES};

/// Deltas are merged up to this size, so that one frame does not fill a slow link.
const MERGED_DELTA_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub(crate) struct Stream {
    session: SessionId,
    clients: Clients,
    /// The number of the last event that was sent.
    seq: u64,
    unsent: Vec<Event>,
    /// The events up to `seq`, with no holes.
    replay: VecDeque<Text>,
    replay_bytes: usize,
    last_turn_end: u64,
}

impl Stream {
    pub(crate) fn new(session: SessionId, clients: Clients, seq: u64) -> Self {
        Self { session, clients, seq, unsent: Vec::new(), replay: VecDeque::new(), replay_bytes: 0, last_turn_end: 0 }
    }

    pub(crate) fn seq(&self) -> u64 {
        self.seq
    }

    /// Adds an event to those that the next `flush` sends.
    pub(crate) fn emit(&mut self, event: Event) {
        match (self.unsent.last_mut(), &event) {
            (Some(Event::AssistantDelta { delta }), Event::AssistantDelta { delta: more })
            | (Some(Event::ReasoningDelta { delta }), Event::ReasoningDelta { delta: more })
                if delta.len() + more.len() <= MERGED_DELTA_BYTES =>
            {
                delta.push_str(more);
            }
            _ => self.unsent.push(event),
        }
    }

    pub(crate) fn emit_error(&mut self, error: &Error) {
        let message = jucode_config::redact(&error.message).into_owned();
        self.emit(Event::Error { message, code: error.code, request_id: log_failure(error) });
    }

    pub(crate) fn flush(&mut self) {
        for event in std::mem::take(&mut self.unsent) {
            self.seq += 1;
            let frame = Text::from(encode_event(&self.session, Some(self.seq), &event));
            self.clients.broadcast_to(|client| client.follows(&self.session), || frame.clone());
            self.replay_bytes += frame.size();
            self.replay.push_back(frame);
            while self.replay_bytes > REPLAY_BYTES {
                self.forget_oldest();
            }
            match event {
                Event::TurnStarted { .. } => self.forget_ended_turns(),
                Event::TurnEnded { .. } => self.last_turn_end = self.seq,
                _ => {}
            }
        }
    }

    /// The events after a cursor, if all of them are still here.
    pub(crate) fn since(&self, after: u64) -> Option<impl Iterator<Item = &Text>> {
        let missed = usize::try_from(self.seq.checked_sub(after)?).ok()?;
        Some(self.replay.range(self.replay.len().checked_sub(missed)?..))
    }

    pub(crate) fn forget_ended_turns(&mut self) {
        while self.replay.len() as u64 > self.seq - self.last_turn_end {
            self.forget_oldest();
        }
        self.replay.shrink_to_fit();
    }

    fn forget_oldest(&mut self) {
        self.replay_bytes -= self.replay.pop_front().map_or(0, |frame| frame.size());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream() -> Stream {
        Stream::new("s1".parse().unwrap(), Clients::default(), 0)
    }

    fn missed(stream: &Stream, after: u64) -> Option<usize> {
        stream.since(after).map(Iterator::count)
    }

    #[test]
    fn waiting_deltas_share_a_number() {
        let mut stream = stream();
        stream.emit(Event::ReasoningDelta { delta: "a".into() });
        stream.emit(Event::AssistantDelta { delta: "b".into() });
        stream.emit(Event::AssistantDelta { delta: "c".into() });
        stream.flush();
        assert_eq!([0, 2, 3].map(|after| missed(&stream, after)), [Some(2), Some(0), None]);
    }

    #[test]
    fn the_replay_is_bounded() {
        let mut stream = stream();
        (0..5).for_each(|_| stream.emit(Event::info("x".repeat(1 << 20))));
        stream.flush();
        assert_eq!([1, 2].map(|after| missed(&stream, after)), [None, Some(3)]);
    }
}
