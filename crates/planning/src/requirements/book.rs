//! The requirements as requirements.json has them, and the changes that keep them consistent.

use std::path::PathBuf;

use jucode_protocol::{
    ApprovalMode, Error, Lang, Requirement, RequirementSource, RequirementState, Result, SessionId, text,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::owed::Owed;

pub(super) const TITLE_CHARS: usize = 40;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Book {
    #[serde(default)]
    next: u64,
    /// Newest first.
    pub(super) requirements: Vec<Entry>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Entry {
    #[serde(flatten)]
    pub(super) it: Requirement,
    /// The directories that named its project before projects had ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) projects: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) step: Option<Step>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) unsent: Option<Unsent>,
    #[serde(default, skip_serializing_if = "Owed::is_nothing")]
    pub(super) owed: Owed,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// The message that began the gate's step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Step {
    pub(super) key: String,
    pub(super) lang: Lang,
}

/// A message that is written down with the gate's move, and struck out once its session has it. After a crash it is
/// sent again, and its key keeps it from running twice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Unsent {
    pub(super) session: SessionId,
    pub(super) key: String,
    pub(super) text: String,
    pub(super) images: Vec<String>,
    /// Given with the message that starts the work.
    pub(super) mode: Option<ApprovalMode>,
}

impl Book {
    pub(super) fn get(&self, id: &str) -> Result<&Entry> {
        self.requirements.iter().find(|entry| entry.it.id == id).ok_or_else(|| unknown(id))
    }

    pub(super) fn get_mut(&mut self, id: &str) -> Result<&mut Entry> {
        self.requirements.iter_mut().find(|entry| entry.it.id == id).ok_or_else(|| unknown(id))
    }

    pub(super) fn of_session(&self, session: &SessionId) -> Option<&Entry> {
        self.requirements.iter().find(|entry| entry.it.sessions.contains(session))
    }

    /// Notes an idea, under an id that none has had.
    pub(super) fn add(&mut self, text: String, source: RequirementSource, now: u64) -> &mut Requirement {
        let taken = self.requirements.iter().filter_map(|entry| entry.it.id.strip_prefix("R-")?.parse::<u64>().ok());
        let number = self.next.max(taken.max().unwrap_or(0).saturating_add(1));
        self.next = number.saturating_add(1);
        let it = Requirement {
            id: format!("R-{number}"),
            title: first_words(&text),
            text,
            title_auto: false,
            images: Vec::new(),
            project: None,
            state: RequirementState::Idea,
            sessions: Vec::new(),
            progress: None,
            progress_at: None,
            source,
            source_session: None,
            gate: None,
            proposal: None,
            created_at: now,
            updated_at: now,
        };
        let (projects, step, unsent, owed, unknown) = Default::default();
        self.requirements.insert(0, Entry { it, projects, step, unsent, owed, unknown });
        &mut self.requirements[0].it
    }

    pub(super) fn remove(&mut self, id: &str) -> Result<()> {
        self.get(id)?;
        self.requirements.retain(|entry| entry.it.id != id);
        Ok(())
    }

    /// Makes the session the requirement's latest. A gate of this requirement on it stays.
    pub(super) fn link(&mut self, id: &str, session: &SessionId) -> Result<&mut Entry> {
        self.get(id)?;
        self.requirements.iter_mut().filter(|entry| entry.it.id != id).for_each(|entry| entry.unlink(session));
        let entry = self.get_mut(id)?;
        entry.it.sessions.retain(|linked| linked != session);
        entry.it.sessions.push(session.clone());
        entry.set_state(RequirementState::Open);
        Ok(entry)
    }

    /// `find` gives the project whose main directory that is.
    pub(super) fn migrate(&mut self, find: impl Fn(PathBuf) -> Option<String>) {
        for entry in &mut self.requirements {
            if let Some(paths) = entry.projects.take() {
                entry.it.project = entry.it.project.take().or_else(|| find(paths.first()?.into()));
            }
        }
    }
}

impl Entry {
    pub(super) fn unlink(&mut self, session: &SessionId) {
        self.it.sessions.retain(|linked| linked != session);
        if self.it.gate.as_ref().is_some_and(|gate| gate.session == *session) {
            self.end_gate();
        }
        self.unsent.take_if(|unsent| unsent.session == *session);
    }

    /// A new state settles what an agent has proposed, and only an open requirement has a gate.
    pub(super) fn set_state(&mut self, state: RequirementState) {
        if std::mem::replace(&mut self.it.state, state) != state {
            self.it.proposal = None;
        }
        if state != RequirementState::Open {
            self.end_gate();
        }
    }

    pub(super) fn end_gate(&mut self) {
        (self.it.gate, self.step, self.unsent) = (None, None, None);
    }

    /// The session whose reply the user is to read.
    pub(super) fn foremost(&self) -> Option<&SessionId> {
        self.it.gate.as_ref().map(|gate| &gate.session).or(self.it.sessions.last())
    }
}

/// The title of words that the model has not named.
pub(super) fn first_words(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.chars().take(TITLE_CHARS).collect::<String>().trim_end().to_owned()
}

fn unknown(id: &str) -> Error {
    Error::not_found(format!("there is no requirement `{}`", text::head(id, 64)))
}
