//! The message of a gate's move, from the write that holds it until its session does.

use jucode_protocol::{Requirement, RequirementState};
use jucode_sessions::{Glance, SessionService};

use super::{
    Awaits,
    book::{Book, Entry, Unsent},
    desk::Desk,
};

/// What this daemon has done with an unsent message. One that has no fate is still to be handed over.
#[derive(Clone)]
pub(super) enum Fate {
    OnItsWay,
    /// It is tried again once its session is open, and not as it was then.
    Refused {
        why: String,
        session: Option<Glance>,
    },
    /// It is to be struck out. With `undo`, its move is taken back: that has its entry as it was, then the one that
    /// its session left.
    Settled {
        undo: Option<Vec<Entry>>,
    },
}

impl Desk {
    /// The messages that a crash left unsent.
    pub(super) fn left_unsent(&self) -> impl Iterator<Item = (&Requirement, &Unsent)> {
        let unsent = self.book.requirements.iter().filter_map(|entry| Some((&entry.it, entry.unsent.as_ref()?)));
        unsent.filter(|(_, unsent)| !self.fates.contains_key(&unsent.key))
    }

    /// The caller is to hand them over.
    pub(super) fn take_unsent(&mut self) -> Vec<(Requirement, Unsent)> {
        let taken: Vec<_> = self.left_unsent().map(|(it, unsent)| (it.clone(), unsent.clone())).collect();
        self.fates.extend(taken.iter().map(|(_, unsent)| (unsent.key.clone(), Fate::OnItsWay)));
        taken
    }

    pub(super) fn settle(&mut self, key: String, undo: Option<Vec<Entry>>, sessions: &SessionService) {
        self.fates.insert(key, Fate::Settled { undo });
        self.follow_fates(sessions);
    }

    /// Nobody waits for the answer to a message from before a crash, so the user is told.
    pub(super) fn note_refusal(&mut self, it: &Requirement, unsent: Unsent, why: String, sessions: &SessionService) {
        self.alert(Awaits::Resumption, it, unsent.session.clone(), why.clone());
        self.fates.insert(unsent.key, Fate::Refused { why, session: sessions.glance(&unsent.session) });
    }

    /// Why the entry's message is still unsent, if its session has refused it.
    pub(super) fn refusal(&self, entry: &Entry) -> Option<&str> {
        match self.fates.get(&entry.unsent.as_ref()?.key)? {
            Fate::Refused { why, .. } => Some(why),
            _ => None,
        }
    }

    /// What the disk refuses here is written at the next visit.
    pub(super) fn follow_fates(&mut self, sessions: &SessionService) {
        for (key, fate) in self.fates.clone() {
            let mut unsent = self.book.requirements.iter().filter_map(|entry| entry.unsent.as_ref());
            let is_spent = match (unsent.find(|unsent| unsent.key == key), fate) {
                // A later change has replaced it.
                (None, _) => true,
                (_, Fate::OnItsWay) => false,
                (Some(unsent), Fate::Refused { session: then, .. }) => {
                    sessions.glance(&unsent.session).is_some_and(|now| now.open && Some(now) != then)
                }
                (_, Fate::Settled { undo }) => {
                    let strike = |book: &mut Book| {
                        strike_out(book, &key, undo.unwrap_or_default());
                        Ok(())
                    };
                    self.change(strike).is_ok()
                }
            };
            if is_spent {
                self.fates.remove(&key);
            }
        }
    }
}

fn strike_out(book: &mut Book, key: &str, undo: Vec<Entry>) {
    let mut struck = book.requirements.iter_mut().filter_map(|entry| entry.unsent.take_if(|it| it.key == key));
    let Some(Unsent { session, .. }) = struck.next() else { return };
    for (at, old) in undo.into_iter().enumerate() {
        let Ok(entry) = book.get_mut(&old.it.id) else { continue };
        // An engine may take long to refuse, and other sessions come and go meanwhile.
        entry.it.sessions.retain(|linked| *linked != session);
        if let Some(place) = old.it.sessions.iter().position(|linked| *linked == session) {
            entry.it.sessions.insert(place.min(entry.it.sessions.len()), session.clone());
        }
        let is_moved = at == 0;
        if is_moved && entry.it.sessions.iter().all(|linked| old.it.sessions.contains(linked)) {
            (entry.it.state, entry.it.proposal) = (old.it.state, old.it.proposal);
        }
        let held = old.it.gate.as_ref().map(|gate| &gate.session);
        let can_stand =
            entry.it.state == RequirementState::Open && held.is_none_or(|it| entry.it.sessions.contains(it));
        if is_moved || (held == Some(&session) && entry.it.gate.is_none()) {
            match can_stand {
                true => (entry.it.gate, entry.step, entry.unsent) = (old.it.gate, old.step, old.unsent),
                false => entry.end_gate(),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use jucode_protocol::{RequirementSource, SessionId, WorkMode};

    use super::*;
    use crate::requirements::gate;

    fn begin(book: &mut Book, id: &str, session: &SessionId, key: &str) {
        let entry = book.link(id, session).unwrap();
        entry.it.gate = Some(gate::begin(session.clone(), false, WorkMode::Auto));
        let (session, key, text) = (session.clone(), key.to_owned(), String::new());
        entry.unsent = Some(Unsent { session, key, text, images: Vec::new(), mode: None });
    }

    #[test]
    fn a_move_is_taken_back_without_what_has_changed_beside_it() {
        let [refusing, other]: [SessionId; 2] = ["a", "b"].map(|id| id.parse().unwrap());
        let mut book = Book::default();
        book.add("left".into(), RequirementSource::Desktop, 0);
        book.add("moved".into(), RequirementSource::Desktop, 0);
        begin(&mut book, "R-1", &refusing, "earlier");
        let mut expected = book.clone();
        let undo = book.requirements.clone();

        begin(&mut book, "R-2", &refusing, "refused");
        book.link("R-2", &other).unwrap();
        strike_out(&mut book, "refused", undo);
        expected.link("R-2", &other).unwrap();
        assert_eq!(book, expected);
    }
}
