//! What came of one message, read backwards from its session's journal.

use jucode_engine::{Folder, Record};
use jucode_protocol::{Result, SessionId, TurnResult};
use jucode_store::{JournalReader, blocking};

use crate::SessionService;

const KINDS: &[&str] = &["user", "reply", "action_deferred", "paused", "turn_ended"];

impl SessionService {
    /// What the turn that read this message left behind, on whichever branch. That turn must have ended.
    pub async fn turn_result(&self, session: &SessionId, execution_id: String) -> Result<TurnResult> {
        self.hosted(session)?;
        let folder = Folder::of(&self.0.home, session);
        blocking(move || read(&folder, &execution_id)).await
    }
}

/// It looks for the message, since one that was steered into a turn does not name that turn.
fn read(folder: &Folder, execution_id: &str) -> Result<TurnResult> {
    let mut result = TurnResult::default();
    for stored in JournalReader::open(&folder.journal())?.only(KINDS).backward(None)? {
        match stored?.record {
            Record::TurnEnded { error, .. } => result = TurnResult { reason: error, ..TurnResult::default() },
            Record::Paused { message } => drop(result.reason.get_or_insert(message)),
            Record::Reply(reply) if !reply.text.is_empty() => drop(result.reply.get_or_insert(reply.text)),
            Record::ActionDeferred(action) => result.actions.insert(0, action.id),
            Record::User(input) if input.execution_id == execution_id => return Ok(result),
            _ => {}
        }
    }
    Ok(TurnResult::default())
}
