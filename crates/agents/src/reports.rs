//! What agents leave for the user to read, what the daemon has to say about them, and `reports.jsonl`.

use std::collections::{HashMap, VecDeque};

use jucode_protocol::{
    AgentReport, Error, ReportPosted, ReportWasRead, Result, SessionId,
    limits::{self, check_size, check_text},
    text,
};
use jucode_store::{Fold, now_ms, timed_id};
use serde::{Deserialize, Serialize};

use crate::{Alert, desk::Desk};

/// The newest so many can be listed. Older ones are only in the file.
const KEPT_REPORTS: usize = 1000;
const BODY_BYTES: usize = 64 << 10;
const DAY_MS: u64 = 24 * 3_600_000;

/// What a report says.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Notice {
    pub(crate) agent: String,
    pub(crate) session: Option<SessionId>,
    pub(crate) title: String,
    #[serde(default)]
    pub(crate) body: String,
    /// Names what the daemon tells of, so that it need not do so twice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) about: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    Posted {
        id: String,
        #[serde(flatten)]
        notice: Notice,
        #[serde(default)]
        at: u64,
    },
    Read {
        id: String,
        #[serde(default)]
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Default)]
pub(crate) struct Posted {
    newest_first: VecDeque<AgentReport>,
    /// When each matter was last told of.
    told: HashMap<String, u64>,
}

impl Fold for Posted {
    type Record = Line;

    fn apply(&mut self, line: Line) {
        match line {
            Line::Posted { id, notice: Notice { agent, session, title, body, about }, at } => {
                self.told.extend(about.map(|about| (about, at)));
                self.newest_first.truncate(KEPT_REPORTS - 1);
                self.newest_first.push_front(AgentReport { id, agent, session, title, body, at, read: false });
            }
            Line::Read { id, .. } => {
                self.newest_first
                    .iter_mut()
                    .find(|report| report.id == id)
                    .into_iter()
                    .for_each(|report| report.read = true);
            }
            Line::Unknown => {}
        }
    }
}

impl Posted {
    pub(crate) fn list(&self, limit: usize) -> Vec<AgentReport> {
        self.newest_first.iter().take(limit).cloned().collect()
    }

    pub(crate) fn has_told_of(&self, about: &str) -> bool {
        self.told.contains_key(about)
    }
}

impl Desk {
    /// Posts a report, draws the user's attention to it, and returns its id.
    pub(crate) fn report(&mut self, notice: Notice) -> Result<String> {
        let id = self.post_quietly(notice.clone())?;
        self.alert(false, &id, &notice.agent, &notice.title, notice.session.as_ref());
        Ok(id)
    }

    pub(crate) fn post_quietly(&mut self, notice: Notice) -> Result<String> {
        check_text("title", &notice.title, limits::LABEL_BYTES)?;
        check_size("body", &notice.body, BODY_BYTES)?;
        let id = timed_id("r");
        self.reports.commit(Line::Posted { id: id.clone(), notice, at: now_ms() })?;
        self.reports.list(1).into_iter().for_each(|report| self.clients.broadcast(&ReportPosted { report }));
        Ok(id)
    }

    /// A report of the daemon's own. One that names what it is `about` comes at most once a day.
    pub(crate) fn tell(&mut self, notice: Notice) {
        let told_at = notice.about.as_ref().and_then(|about| self.reports.told.get(about));
        if told_at.is_none_or(|at| at.abs_diff(now_ms()) >= DAY_MS) {
            let title = text::head(&notice.title, limits::LABEL_BYTES).to_owned();
            let body = text::head(&jucode_config::redact(&notice.body), BODY_BYTES).to_owned();
            self.report(Notice { title, body, ..notice }).map_or_else(|error| self.trouble(&error), drop);
        }
    }

    pub(crate) fn read_report(&mut self, id: &str) -> Result<()> {
        let found = self.reports.newest_first.iter().find(|report| report.id == id);
        if !found.ok_or_else(|| Error::not_found("there is no such report"))?.read {
            self.reports.commit(Line::Read { id: id.to_owned(), at: now_ms() })?;
            self.clients.broadcast(&ReportWasRead { report: id.to_owned() });
        }
        Ok(())
    }

    /// None for a session that a client is watching.
    pub(crate) fn alert(&self, is_question: bool, item: &str, agent: &str, title: &str, session: Option<&SessionId>) {
        if session.and_then(|session| self.sessions.row(session)).is_none_or(|row| row.watchers == 0) {
            let agent = self.roster.get(agent).map_or_else(|_| agent.to_owned(), |profile| profile.agent.name.clone());
            let (item, title, session) = (item.to_owned(), title.to_owned(), session.cloned());
            self.roster.host.alert(Alert { is_question, item, agent, title, session });
        }
    }
}
