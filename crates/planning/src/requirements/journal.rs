//! What a session's journal says of its work on a requirement. Nothing here is kept twice, so a crash can't lose it.

use jucode_engine::{Folder, Origin, Record};
use jucode_protocol::{Outcome, Result, text};
use jucode_store::JournalReader;

const REQUEST_BYTES: usize = 2000;
const REPLY_BYTES: usize = 3000;

/// What has become of the message that began a step.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) enum Answer {
    /// It is queued, or its turn runs.
    Coming,
    Given,
    /// No turn has completed since.
    #[default]
    None,
}

/// Follows records from the newest back to the step's message. A turn without a message is the engine's own.
#[derive(Default)]
struct Search {
    /// The outcome of the turn that is being passed.
    outcome: Option<Outcome>,
    is_answered: bool,
    withdrawn: Vec<String>,
}

impl Search {
    fn pass(&mut self, record: Record, key: &str) -> Option<Answer> {
        let given = |is_answered| if is_answered { Answer::Given } else { Answer::None };
        match record {
            Record::TurnEnded { outcome, .. } => self.outcome = Some(outcome),
            Record::TurnStarted(_) => self.outcome = None,
            Record::Withdrawn { execution_id } => self.withdrawn.push(execution_id),
            Record::User(input) => {
                self.is_answered |= matches!(self.outcome, Some(Outcome::Completed | Outcome::NeedsInput));
                if input.dedupe_key.as_deref() == Some(key) {
                    return Some(self.outcome.map_or(Answer::Coming, |_| given(self.is_answered)));
                }
            }
            Record::Admitted(input) if input.dedupe_key.as_deref() == Some(key) => {
                let is_withdrawn = self.withdrawn.contains(&input.execution_id);
                return Some(if is_withdrawn { given(self.is_answered) } else { Answer::Coming });
            }
            _ => {}
        }
        None
    }
}

pub(super) fn answer(folder: &Folder, key: &str) -> Result<Answer> {
    let (mut search, mut found) = (Search::default(), None);
    // Over every branch: a rewind does not take the step back.
    let kinds = &["admitted", "withdrawn", "user", "turn_started", "turn_ended"];
    for stored in JournalReader::open(&folder.journal())?.only(kinds).backward::<Record>(None)? {
        found = search.pass(stored?.record, key);
        if found.is_some() {
            break;
        }
    }
    Ok(found.unwrap_or_default())
}

/// The end of the last reply of the latest turn that is over, or else why that turn failed.
pub(super) fn last_reply(folder: &Folder) -> Result<Option<String>> {
    let (mut found, mut is_over) = (None, false);
    folder.skim_back(&["reply", "turn_started", "turn_ended", "branch"], |stored| {
        match stored.record {
            Record::TurnEnded { error, .. } => (found, is_over) = (found.take().or(error), true),
            Record::Reply(reply) if found.is_none() && !reply.text.trim().is_empty() => found = Some(reply.text),
            Record::TurnStarted(_) if is_over => return false,
            // A queued message has begun the next turn already.
            Record::TurnStarted(_) => found = None,
            _ => {}
        }
        !is_over || found.is_none()
    })?;
    Ok(found.map(|reply| text::tail(reply.trim(), REPLY_BYTES).to_owned()))
}

/// The latest turn's id, if it ran through the gateway.
pub(super) fn gateway_turn(folder: &Folder) -> Result<Option<String>> {
    let mut latest = None;
    folder.skim_back(&["turn_started", "branch"], |stored| {
        if let Record::TurnStarted(turn) = stored.record {
            latest = Some(turn);
        }
        latest.is_none()
    })?;
    Ok(latest.filter(|turn| turn.channel.channel_kind == "jucode").map(|turn| turn.turn_id))
}

/// The start of the first request and of the latest.
pub(super) fn requests(folder: &Folder) -> Result<(String, String)> {
    let request = |record| match record {
        Record::User(input) if !matches!(input.origin, Origin::Action { .. }) => {
            Some(text::head(input.text.trim(), REQUEST_BYTES).to_owned())
        }
        _ => None,
    };
    let reader = JournalReader::open(&folder.journal())?.only(&["user"]);
    let first = reader.forward::<Record>(0).map_while(|stored| stored.ok()).find_map(|stored| request(stored.record));
    let mut latest = None;
    folder.skim_back(&["user", "branch"], |stored| {
        latest = request(stored.record);
        latest.is_none()
    })?;
    Ok((first.unwrap_or_default(), latest.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use jucode_engine::{Channel, Input, Turn};

    use super::*;

    fn message(key: &str) -> Input {
        Input { dedupe_key: Some(key.into()), ..Input::imported("words".into()) }
    }

    fn turn(key: Option<&str>, outcome: Outcome) -> Vec<Record> {
        let (execution_id, turn_id, model) = <(String, String, String)>::default();
        let turn =
            Turn { execution_id: execution_id.clone(), turn_id, started_at: 0, model, channel: Channel::default() };
        let (read, ended) =
            (key.map(message).map(Record::User), Record::TurnEnded { execution_id, outcome, error: None });
        [Record::TurnStarted(turn)].into_iter().chain(read).chain([ended]).collect()
    }

    fn after(turns: &[Vec<Record>]) -> Option<Answer> {
        let mut search = Search::default();
        let records = [Record::Admitted(message("step"))].into_iter().chain(turns.concat());
        records.rev().find_map(|record| search.pass(record, "step"))
    }

    #[test]
    fn only_a_message_that_is_read_at_the_step_answers_it() {
        let (own, earlier) = (turn(None, Outcome::Completed), turn(Some("earlier"), Outcome::Completed));
        let cut_off = turn(Some("step"), Outcome::Interrupted);
        assert_eq!(after(&[own.clone(), earlier]), Some(Answer::Coming));
        assert_eq!(after(&[cut_off.clone(), own.clone()]), Some(Answer::None));
        assert_eq!(after(&[cut_off, turn(Some("go on"), Outcome::Completed)]), Some(Answer::Given));
        assert_eq!(after(&[turn(Some("step"), Outcome::Completed), own]), Some(Answer::Given));
    }
}
