//! What a program writes, on its way into frames.

use std::convert::Infallible;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_outbox::Text;
use jucode_protocol::limits::TERMINAL_OUTPUT_BYTES;
use tokio::time::{Instant, timeout_at};

use crate::pty::Pty;
use crate::terminal::Terminal;

/// The longest that output waits for more.
const LONGEST_HOLD: Duration = Duration::from_millis(8);
/// Bytes that leave unbatched within that time.
const BURST_BYTES: u32 = 16 << 10;
/// What a frame costs a client however little it holds, in bytes.
const FRAME_COST: usize = 1 << 10;
/// Frames read after the program's end: more than a pty holds, but finite, since a background job may write on.
const LAST_FRAMES: usize = 4;

/// Output that has been read and not yet sent.
pub(crate) struct Output {
    bytes: Vec<u8>,
    pace: Pace,
}

impl Output {
    pub(crate) fn new() -> Self {
        Self { bytes: Vec::with_capacity(TERMINAL_OUTPUT_BYTES), pace: Pace::default() }
    }

    /// Moves output for as long as the client takes it. While it doesn't, the pty fills and the program waits.
    pub(crate) async fn pump(&mut self, terminal: &Terminal, pty: &Pty) -> Infallible {
        loop {
            terminal.room().await;
            if !matches!(pty.read(&mut self.bytes).await, Ok(1..)) {
                return std::future::pending().await;
            }
            if terminal.input.take_typed() {
                self.pace = Pace::default();
            }
            let hold = self.pace.hold_until(Instant::now());
            if let Some(until) = hold {
                // Either way, what has been gathered leaves now.
                let _ = timeout_at(until, self.fill(pty)).await;
            }
            self.pace.sent(self.bytes.len(), Instant::now());
            self.send(terminal);
            // A flood must let other tasks run. After an echo, yielding would only wake another thread.
            if hold.is_some() {
                tokio::task::yield_now().await;
            }
        }
    }

    async fn fill(&mut self, pty: &Pty) {
        while self.has_space() && matches!(pty.read(&mut self.bytes).await, Ok(1..)) {}
    }

    /// Sends what the program wrote before it ended.
    pub(crate) fn finish(mut self, terminal: &Terminal, pty: &Pty) {
        for _ in 0..LAST_FRAMES {
            while self.has_space() && matches!(pty.try_read(&mut self.bytes), Ok(1..)) {}
            if self.bytes.is_empty() {
                return;
            }
            self.send(terminal);
        }
    }

    fn has_space(&self) -> bool {
        self.bytes.len() < TERMINAL_OUTPUT_BYTES
    }

    fn send(&mut self, terminal: &Terminal) {
        terminal.show(&self.bytes);
        self.bytes.clear();
    }
}

/// A leaky bucket that tells a flood, which is batched, from an echo or a redraw, which is not.
#[derive(Default)]
struct Pace {
    empty_at: Option<Instant>,
}

impl Pace {
    fn sent(&mut self, bytes: usize, now: Instant) {
        let cost = LONGEST_HOLD * bytes.max(FRAME_COST) as u32 / BURST_BYTES;
        let from = self.empty_at.map_or(now, |empty_at| empty_at.max(now));
        self.empty_at = Some((from + cost).min(now + 2 * LONGEST_HOLD));
    }

    fn hold_until(&self, now: Instant) -> Option<Instant> {
        self.empty_at?.checked_sub(LONGEST_HOLD).filter(|until| *until > now)
    }
}

/// `term_output` frames, written by hand because neither an id nor base64 needs escaping.
pub(crate) fn frames(term: &str, bytes: &[u8]) -> impl Iterator<Item = Text> {
    bytes.chunks(TERMINAL_OUTPUT_BYTES).map(move |chunk| {
        let (head, tail) = ([r#"{"type":"term_output","term":""#, term, r#"","data":""#], r#""}"#);
        let size = head.iter().map(|part| part.len()).sum::<usize>() + chunk.len().div_ceil(3) * 4 + tail.len();
        let mut frame = String::with_capacity(size);
        frame.extend(head);
        BASE64_STANDARD.encode_string(chunk, &mut frame);
        frame.push_str(tail);
        frame.into()
    })
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use jucode_protocol::TermOutput;

    use super::*;

    #[test]
    fn frames_are_those_of_the_wire_type() {
        let bytes = vec![0xfb; TERMINAL_OUTPUT_BYTES + 2];
        let typed = |chunk| Text::of(&TermOutput { term: "t-1".into(), data: BASE64_STANDARD.encode(chunk) });
        let expected = [typed(&bytes[2..]), typed(&bytes[..2])].map(Bytes::from);
        assert_eq!(frames("t-1", &bytes).map(Bytes::from).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn only_a_flood_is_held_and_not_for_long() {
        let (mut pace, mut now) = (Pace::default(), Instant::now());
        for _ in 0..100 {
            pace.sent(1, now);
            assert_eq!(pace.hold_until(now), None);
            now += Duration::from_millis(1);
        }
        (0..100).for_each(|_| pace.sent(TERMINAL_OUTPUT_BYTES, now));
        assert_eq!(pace.hold_until(now), Some(now + LONGEST_HOLD));
        assert_eq!(pace.hold_until(now + LONGEST_HOLD), None);
    }
}
