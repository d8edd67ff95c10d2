//! How far the work that one message asked for has come, by the journal alone, so that it reads the same after a crash.
//!
//! That work is the turn which read the message, the actions that it deferred, and the turns that their outcomes began.

use jucode_engine::{Folder, Origin, Record};
use jucode_protocol::{ItemClose, ItemKind, Outcome, Result, SessionId, SessionState};
use jucode_store::{JournalReader, Stored, blocking};

use crate::{SessionService, actor::Message};

const KINDS: &[&str] = &["admitted", "withdrawn", "user", "reply", "action_deferred", "turn_ended"];

/// Where a message's work stands.
#[derive(Debug, Clone, PartialEq)]
pub enum Course {
    /// The daemon hosts no such session.
    Gone,
    /// The session has never had the message.
    Unsent,
    Queued,
    Running,
    /// A card or a deferred action waits for a person.
    Asking,
    /// It goes on once a person opens or unblocks the session.
    Stalled,
    /// It goes on once the session is open, and no person closed that.
    Dormant,
    /// A person took the message back, or put its action aside.
    Dropped,
    Ended {
        outcome: Outcome,
        /// The last reply, or why the turn failed.
        words: String,
    },
}

impl SessionService {
    /// The course of the message with this admission key.
    pub async fn course(&self, session: &SessionId, key: &str) -> Result<Course> {
        if self.hosted(session).is_err() {
            return Ok(Course::Gone);
        }
        let Some(trail) = Trail::of_key(Folder::of(&self.0.home, session), key).await? else {
            return Ok(Course::Unsent);
        };
        let open = self.0.actions.open_of(session);
        let asks = open.iter().any(|action| trail.actions.contains(&action.id));
        let acts = trail.actions.iter().any(|action| self.0.actions.decision(action).is_some());
        let goes_on = trail.in_turn || acts || !trail.queued.is_empty();

        let catalog = self.0.listing.catalog();
        let Some(hosted) = catalog.hosted.get(session) else { return Ok(Course::Gone) };
        let state = hosted.live.state.unwrap_or(hosted.saved_state);
        Ok(match trail.outcome {
            Some(outcome @ (Outcome::Failed | Outcome::Interrupted)) => Course::Ended { outcome, words: trail.words },
            // The turn is just being ended.
            _ if trail.in_turn && hosted.closed_on_purpose => Course::Running,
            _ if goes_on && (state == SessionState::Blocked || hosted.closed_on_purpose) => Course::Stalled,
            _ if goes_on && !hosted.live.open => Course::Dormant,
            _ if asks || (trail.in_turn && state == SessionState::Waiting) => Course::Asking,
            None if goes_on && !trail.in_turn => Course::Queued,
            _ if goes_on => Course::Running,
            Some(outcome) if trail.actions.is_empty() && !trail.withdrawn => {
                Course::Ended { outcome, words: trail.words }
            }
            _ => Course::Dropped,
        })
    }

    /// Takes back what is queued of a message's work, interrupts its turn and puts its actions aside.
    pub async fn stop_course(&self, session: &SessionId, key: &str) -> Result<()> {
        let Ok(hosted) = self.hosted(session) else { return Ok(()) };
        let (reply, stopped) = jucode_outbox::Reply::channel();
        self.deliver(session, Ok(hosted), reply, |reply| Message::StopCourse(key.to_owned(), reply)).await;
        stopped.await?;
        let Some(trail) = Trail::of_key(Folder::of(&self.0.home, session), key).await? else { return Ok(()) };
        for action in self.0.actions.open_of(session).into_iter().filter(|it| trail.actions.contains(&it.id)) {
            self.close_action(ItemClose { kind: ItemKind::Action, item: action.id, reason: None }).await?;
        }
        Ok(())
    }
}

/// What the records from a message's admission on fold to.
#[derive(Debug, Default)]
pub(crate) struct Trail {
    /// The execution ids of its messages that are still unread.
    pub(crate) queued: Vec<String>,
    pub(crate) in_turn: bool,
    /// Its deferred actions whose outcome the model has not been sent.
    actions: Vec<String>,
    withdrawn: bool,
    /// Of its latest turn that is over.
    outcome: Option<Outcome>,
    words: String,
}

impl Trail {
    pub(crate) async fn of_key(folder: Folder, key: &str) -> Result<Option<Self>> {
        let key = key.to_owned();
        blocking(move || Self::read(&folder, &key)).await
    }

    /// Reads backwards, so it costs what has happened since the message (blocking).
    fn read(folder: &Folder, key: &str) -> Result<Option<Self>> {
        let (reader, mut since) = (JournalReader::open(&folder.journal())?.only(KINDS), Vec::new());
        for stored in reader.backward(None)? {
            let Stored { mut record, .. }: Stored<Record> = stored?;
            match &mut record {
                Record::Admitted(input) if input.dedupe_key.as_deref() == Some(key) => {
                    return Ok(Some(Self::of(input.execution_id.clone(), since.into_iter().rev())));
                }
                Record::Reply(reply) => (reply.blocks, reply.reasoning) = Default::default(),
                _ => {}
            }
            since.push(record);
        }
        Ok(None)
    }

    fn of(execution_id: String, records: impl IntoIterator<Item = Record>) -> Self {
        let mut trail = Self { queued: vec![execution_id], ..Self::default() };
        for record in records {
            trail.apply(record);
            if matches!(trail.outcome, Some(Outcome::Failed | Outcome::Interrupted)) {
                break;
            }
        }
        trail
    }

    fn apply(&mut self, record: Record) {
        match record {
            Record::Admitted(input) => {
                if matches!(&input.origin, Origin::Action { action } if take(&mut self.actions, action)) {
                    self.queued.push(input.execution_id);
                }
            }
            Record::Withdrawn { execution_id } => self.withdrawn |= take(&mut self.queued, &execution_id),
            Record::User(input) => self.in_turn |= take(&mut self.queued, &input.execution_id),
            _ if !self.in_turn => {}
            Record::Reply(reply) if !reply.text.trim().is_empty() => self.words = reply.text,
            Record::ActionDeferred(action) => self.actions.push(action.id),
            Record::TurnEnded { outcome, error, .. } => {
                (self.in_turn, self.outcome) = (false, Some(outcome));
                error.into_iter().for_each(|error| self.words = error);
            }
            _ => {}
        }
    }
}

/// Removes an id from a list, and says whether it was there.
fn take(ids: &mut Vec<String>, id: &str) -> bool {
    ids.iter().position(|known| known == id).map(|at| ids.remove(at)).is_some()
}

#[cfg(test)]
mod tests {
    use jucode_engine::{Input, Reply};

    use super::*;

    fn turn(execution_id: &str, has_message: bool, text: &str) -> Vec<Record> {
        let read = Record::User(Input { execution_id: execution_id.into(), ..Input::imported(String::new()) });
        let reply = Record::Reply(Reply { text: text.into(), ..Reply::default() });
        let end = Record::TurnEnded { execution_id: execution_id.into(), outcome: Outcome::Completed, error: None };
        has_message.then_some(read).into_iter().chain([reply, end]).collect()
    }

    #[test]
    fn no_other_turn_answers_for_a_message() {
        let leftover = turn("engine's own", false, "a background task is over");
        assert_eq!(Trail::of("mine".into(), leftover.clone()).outcome, None);
        let trail = Trail::of("mine".into(), [leftover, turn("mine", true, "4"), turn("later", true, "5")].concat());
        assert_eq!((trail.outcome, trail.words.as_str()), (Some(Outcome::Completed), "4"));
    }
}
