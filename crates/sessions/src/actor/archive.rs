//! Keeps the journal in step with a conversation that its engine also keeps, and that other programs can continue.

use jucode_engine::{Folder, Record, Wanted};
use jucode_protocol::{Error, Event, Result};
use jucode_store::blocking;

use super::Actor;
use crate::{program, saved, titles};

impl Actor {
    /// Adds the turns that the engine has saved since the journal was last written. Returns whether there were any.
    pub(super) async fn import_saved_turns(&mut self, journal_written_at: u64) -> bool {
        let state = &self.recorder.state;
        // Until a turn follows, the engine's file still ends with what was left out.
        if !self.has_archive() || state.options.resume_at.is_some() {
            return false;
        }
        let (shared, folder, place) = (self.shared.clone(), self.folder.clone(), self.place.clone());
        let engine_session = state.engine_session.clone().unwrap_or_else(|| self.id.clone());
        let changed_after = if state.excerpts.first_request.is_empty() { 0 } else { journal_written_at };
        let unseen = blocking(move || -> Result<_> {
            let (home, program) = (shared.home.clone(), program::load(&folder)?);
            let wanted = Wanted { home, cwd: place.cwd.into(), engine_session, program, changed_after };
            let archive = shared.engine(&place.engine)?.archive();
            let Some(saved) = archive.map(|archive| archive.read(&wanted)).transpose()?.flatten() else {
                return Ok(Vec::new());
            };
            Ok(unseen(&requests(&folder)?, saved))
        });
        let unseen = unseen.await.unwrap_or_else(|error| {
            self.stream.emit(Event::info(format!("Turns that ran elsewhere can't be shown: {error}")));
            Vec::new()
        });
        let any = !unseen.is_empty();
        unseen.into_iter().for_each(|record| self.recorder.note(record));
        any
    }

    /// A conversation that began elsewhere keeps the title under which the history showed it.
    pub(super) async fn label_imported(&self) {
        let (shared, id, cwd) = (self.shared.clone(), self.id.clone(), self.place.cwd.clone());
        let title = blocking(move || saved::title_in_archive(&shared, &id, &cwd)).await;
        let title = title.as_ref().unwrap_or(&self.recorder.state.excerpts.first_request);
        titles::label(&self.shared, &self.id, title).await;
    }

    pub(super) fn has_archive(&self) -> bool {
        self.shared.engine(&self.place.engine).is_ok_and(|engine| engine.archive().is_some())
    }

    /// The record that takes the conversation back to the reply with this id.
    pub(super) async fn branch_at(&self, uuid: String) -> Result<Record> {
        let folder = self.folder.clone();
        blocking(move || {
            let mut found = None;
            folder.walk_back(None, |stored| {
                let is_it = matches!(&stored.record, Record::Reply(reply) if reply.uuid.as_ref() == Some(&uuid));
                found = is_it.then_some(Record::Branch { from: stored.seq, label: String::new() });
                !is_it
            })?;
            found.ok_or_else(|| Error::not_found("`resume_at` is not the `uuid` of a reply in this conversation"))
        })
        .await
    }
}

/// The texts of the journal's messages, oldest first.
fn requests(folder: &Folder) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    folder.walk_back(None, |stored| {
        if let Record::User(input) = stored.record {
            texts.push(input.text);
        }
        true
    })?;
    texts.reverse();
    Ok(texts)
}

/// The saved turns after the last one that the journal knows.
///
/// An engine may add to a message, such as an image's path, and never saw one whose turn failed to start. It may save
/// a slash command under another of its names.
fn unseen(known: &[String], mut saved: Vec<Record>) -> Vec<Record> {
    let find = |from: usize, text: &str| {
        let is_it = |record: &Record| matches!(record, Record::User(input) if input.text.trim().starts_with(text));
        saved[from..].iter().position(is_it).map(|at| from + at)
    };
    let alias = |from, text: &str| find(from, "").filter(|at| text.starts_with('/') && find(*at, "/") == Some(*at));
    let place = |from, text: &str| find(from, text).or_else(|| alias(from, text));
    let after_known = known.iter().fold(0, |from, text| place(from, text.trim()).map_or(from, |at| at + 1));
    let first_unseen = find(after_known, "").unwrap_or(saved.len());
    saved.split_off(first_unseen)
}

#[cfg(test)]
mod tests {
    use jucode_engine::{Input, Reply};

    use super::*;

    fn turns(texts: &[&str]) -> Vec<Record> {
        let turn = |text: &&str| [Record::User(Input::imported((*text).into())), Record::Reply(Reply::default())];
        texts.iter().flat_map(turn).collect()
    }

    #[test]
    fn only_turns_after_the_known_ones_are_imported() {
        let check = |known: &[&str], saved: &[&str], new: &[&str]| {
            let known: Vec<_> = known.iter().map(|&text| text.to_owned()).collect();
            assert_eq!(unseen(&known, turns(saved)), turns(new));
        };
        check(&[], &["a", "b"], &["a", "b"]);
        check(&["a", "go on"], &["a", "go on", "go on"], &["go on"]);
        check(&["a", "never ran", "b"], &["a", "b [image]", "c"], &["c"]);
        check(&["a", "b"], &["a", "b"], &[]);
    }
}
