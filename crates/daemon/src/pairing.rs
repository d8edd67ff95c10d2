//! Pairing and login codes: short, so they are single-use, brief, and can't be guessed at speed. The time is an argument.

use std::collections::VecDeque;

use jucode_protocol::{Error, Pairing, Result, limits::WRONG_CODES};
use jucode_store::random_hex;
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

/// 32 characters, none of which looks like another.
const ALPHABET: &[u8; 32] = b"ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const CODE_CHARS: usize = 8;
const VALID_MS: u64 = 5 * 60 * 1000;
const MINUTE_MS: u64 = 60 * 1000;
/// Codes that may be open. One more voids the oldest.
const OPEN_CODES: usize = 32;

#[derive(Default)]
pub(crate) struct Codes(Mutex<State>);

#[derive(Default)]
struct State {
    open: VecDeque<Pairing>,
    wrong_at: Vec<u64>,
}

impl Codes {
    pub(crate) fn issue(&self, now: u64) -> Pairing {
        let random = hex::decode(random_hex(CODE_CHARS)).into_iter().flatten();
        let code = random.map(|byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()])).collect();
        let pairing = Pairing { code, expires_at: now + VALID_MS };
        self.restore(pairing.clone());
        pairing
    }

    /// Uses up a code. Past the limit even a right one is refused, or guessing could go on.
    pub(crate) fn redeem(&self, typed: &str, now: u64) -> Result<Pairing> {
        let mut state = self.0.lock();
        state.wrong_at.retain(|&at| now.abs_diff(at) < MINUTE_MS);
        if state.wrong_at.len() >= WRONG_CODES {
            return Err(Error::rate_limited(format!("{WRONG_CODES} wrong codes in a minute: wait, then try again")));
        }
        let typed = typed.to_uppercase().replace(|character: char| character.is_whitespace() || character == '-', "");
        let matches =
            |open: &Pairing| bool::from(open.code.as_bytes().ct_eq(typed.as_bytes())) && now < open.expires_at;
        let found = state.open.iter().position(matches);
        found.and_then(|at| state.open.remove(at)).ok_or_else(|| {
            state.wrong_at.push(now);
            Error::forbidden("that code is wrong, expired or already used")
        })
    }

    /// Opens a code, or opens it again when the pairing could not be recorded.
    pub(crate) fn restore(&self, pairing: Pairing) {
        let open = &mut self.0.lock().open;
        if open.len() == OPEN_CODES {
            open.pop_front();
        }
        open.push_back(pairing);
    }

    pub(crate) fn void_all(&self) {
        self.0.lock().open.clear();
    }
}

#[cfg(test)]
mod tests {
    use jucode_protocol::ErrorCode::{Forbidden, RateLimited};

    use super::*;

    #[test]
    fn a_code_works_once_and_for_five_minutes() {
        let codes = Codes::default();
        let (first, second) = (codes.issue(0), codes.issue(0));
        assert_eq!(codes.redeem(&first.code, VALID_MS - 1), Ok(first.clone()));
        assert_eq!(codes.redeem(&first.code, 1).unwrap_err().code, Forbidden);
        assert_eq!(codes.redeem(&second.code, VALID_MS).unwrap_err().code, Forbidden);
    }

    #[test]
    fn guessing_is_limited_for_a_minute() {
        let codes = Codes::default();
        let pairing = codes.issue(0);
        (0..WRONG_CODES).for_each(|_| assert_eq!(codes.redeem("guess", 0).unwrap_err().code, Forbidden));
        assert_eq!(codes.redeem(&pairing.code, MINUTE_MS - 1).unwrap_err().code, RateLimited);
        assert_eq!(codes.redeem(&pairing.code, MINUTE_MS), Ok(pairing));
    }
}
