//! What agents ask without waiting, and `questions.jsonl`.

use indexmap::IndexMap;
use jucode_engine::Chain;
use jucode_protocol::{
    AgentQuestion, ClosedQuestion, Error, Importance, Questions, Result, SessionId,
    limits::{self, check_size, check_text},
};
use jucode_store::{Fold, now_ms};
use serde::{Deserialize, Serialize};

use crate::{desk::Desk, message::Message};

/// Open questions of one agent. One more is refused.
const QUESTIONS_AN_AGENT: usize = 50;
const TEXT_BYTES: usize = 16 << 10;
const CLOSED_LISTED_MS: u64 = 7 * 24 * 3_600_000;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Asked {
    pub(crate) id: String,
    pub(crate) agent: String,
    pub(crate) session: SessionId,
    #[serde(flatten)]
    pub(crate) wording: Wording,
    pub(crate) due_at: Option<u64>,
    #[serde(default)]
    pub(crate) at: u64,
    /// A deadline that passes brings no person into a chain.
    pub(crate) chain: Option<Chain>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Wording {
    title: String,
    body: String,
    assumption: String,
    default: String,
    importance: Importance,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    Asked(Box<Asked>),
    Answered {
        id: String,
        #[serde(default)]
        answer: String,
        #[serde(default)]
        by: String,
        #[serde(default)]
        at: u64,
    },
    Closed {
        id: String,
        #[serde(flatten)]
        closing: Closing,
    },
    Reopened {
        id: String,
        #[serde(default)]
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Closing {
    by: String,
    reason: String,
    at: u64,
}

/// The questions without an answer, oldest first.
#[derive(Default)]
pub(crate) struct Unanswered(IndexMap<String, (Asked, Option<Closing>)>);

impl Fold for Unanswered {
    type Record = Line;

    fn apply(&mut self, line: Line) {
        match line {
            Line::Asked(asked) => drop(self.0.insert(asked.id.clone(), (*asked, None))),
            Line::Answered { id, .. } => drop(self.0.shift_remove(&id)),
            Line::Closed { id, closing } => drop(self.0.entry(id).and_modify(|question| question.1 = Some(closing))),
            Line::Reopened { id, at } => {
                if let Some((asked, closing)) = self.0.get_mut(&id) {
                    *closing = None;
                    // Or it would be gone before the user could answer it.
                    asked.due_at.take_if(|due| *due <= at);
                }
            }
            Line::Unknown => {}
        }
    }
}

impl Unanswered {
    fn open(&self) -> impl Iterator<Item = &Asked> {
        self.0.values().filter(|(_, closing)| closing.is_none()).map(|(asked, _)| asked)
    }

    pub(crate) fn list(&self, now: u64) -> Questions {
        let lately = |(asked, closing): &(Asked, Option<Closing>)| {
            let Closing { by, reason, at } =
                closing.clone().filter(|it| now.saturating_sub(it.at) < CLOSED_LISTED_MS)?;
            Some(ClosedQuestion { question: row(asked), closed_by: by, closed_reason: reason, closed_at: at })
        };
        let mut closed: Vec<_> = self.0.values().rev().filter_map(lately).collect();
        closed.sort_by_key(|question| std::cmp::Reverse(question.closed_at));
        Questions { questions: self.open().map(row).collect(), closed }
    }

    pub(crate) fn next_due(&self) -> Option<u64> {
        self.open().filter_map(|asked| asked.due_at).min()
    }

    fn find(&self, id: &str, closed: bool) -> Result<Asked> {
        match self.0.get(id) {
            Some((asked, closing)) if closing.is_some() == closed => Ok(asked.clone()),
            Some(_) => Err(Error::conflict(if closed { "that question is open" } else { "that question is closed" })),
            None => Err(Error::not_found("there is no such question, or it has been answered")),
        }
    }
}

fn row(asked: &Asked) -> AgentQuestion {
    let Asked { id, agent, session, wording, due_at, at, .. } = asked.clone();
    let Wording { title, body, assumption, default, importance } = wording;
    AgentQuestion { id, agent, session, title, body, assumption, default, importance, due_at, asked_at: at }
}

fn answered(id: &str, answer: &str, by: &str) -> Line {
    Line::Answered {
        id: id.to_owned(),
        answer: jucode_config::redact(answer).into_owned(),
        by: by.to_owned(),
        at: now_ms(),
    }
}

impl Desk {
    pub(crate) fn ask(&mut self, asked: Asked) -> Result<()> {
        let Wording { title, body, assumption, default, .. } = &asked.wording;
        check_text("title", title, limits::LABEL_BYTES)?;
        for (name, text) in [("body", body), ("assumption", assumption), ("default", default)] {
            check_size(name, text, TEXT_BYTES)?;
        }
        if self.questions.open().filter(|other| other.agent == asked.agent).count() >= QUESTIONS_AN_AGENT {
            return Err(Error::rate_limited(format!("an agent has at most {QUESTIONS_AN_AGENT} open questions")));
        }
        self.questions.commit(Line::Asked(Box::new(asked.clone())))?;
        self.changed.questions = true;
        self.alert(true, &asked.id, &asked.agent, title, Some(&asked.session));
        Ok(())
    }

    pub(crate) fn answer_question(&mut self, id: &str, answer: &str) -> Result<()> {
        check_text("answer", answer, limits::MESSAGE_BYTES)?;
        self.settle(self.questions.find(id, false)?, answer.trim(), true)
    }

    pub(crate) fn pass_deadlines(&mut self, now: u64) -> Result<()> {
        let due: Vec<_> = self.questions.open().filter(|it| it.due_at.is_some_and(|due| due <= now)).cloned().collect();
        due.into_iter().try_for_each(|asked| {
            let answer = match asked.wording.default.trim() {
                "" => "The deadline passed with no answer. Use your own judgement.".to_owned(),
                default => format!("The deadline passed with no answer. Go with your default: {default}"),
            };
            self.settle(asked, &answer, false)
        })
    }

    /// The message first: if a crash follows, its key says that the question was answered.
    fn settle(&mut self, asked: Asked, answer: &str, by_person: bool) -> Result<()> {
        let Asked { id, agent, session, wording, chain, .. } = asked;
        let message =
            Message::only_one_from(format!("question:{id}"), agent, format!("Q: {}\nA: {answer}", wording.title));
        self.mail.post(Message {
            session: Some(session),
            by_person,
            chain: chain.filter(|_| !by_person),
            ..message
        })?;
        self.questions.note(answered(&id, answer, if by_person { "user" } else { "deadline" }));
        self.changed.questions = true;
        Ok(())
    }

    /// Ends the questions that a crash left open after their answer was recorded as a message.
    pub(crate) fn settle_answered_questions(&mut self) {
        let is_answered = |id: &&String| self.mail.has_seen(&format!("question:{id}"), &format!("question:{id}"));
        for id in self.questions.0.keys().filter(is_answered).cloned().collect::<Vec<_>>() {
            self.questions.note(answered(&id, "", "user"));
        }
    }

    pub(crate) fn close_question(&mut self, id: String, reason: String) -> Result<()> {
        check_size("reason", &reason, limits::LABEL_BYTES)?;
        self.questions.find(&id, false)?;
        self.changed.questions = true;
        self.questions.commit(Line::Closed { id, closing: Closing { by: "user".to_owned(), reason, at: now_ms() } })
    }

    /// Returns the session that asked.
    pub(crate) fn reopen_question(&mut self, id: String) -> Result<SessionId> {
        let asked = self.questions.find(&id, true)?;
        self.changed.questions = true;
        self.questions.commit(Line::Reopened { id, at: now_ms() }).map(|()| asked.session)
    }

    pub(crate) fn drop_questions_of(&mut self, agent: &str) -> Result<()> {
        let own =
            self.questions.0.values().filter(|(asked, _)| asked.agent == agent).map(|(asked, _)| asked.id.clone());
        self.changed.questions = true;
        own.collect::<Vec<_>>().iter().try_for_each(|id| self.questions.commit(answered(id, "", "agent_deleted")))
    }
}
