//! What is worth a notification, and what it says.

use jucode_agents::Alert;
use jucode_config::redact;
use jucode_engine::Origin;
use jucode_link::HostId;
use jucode_planning::{Awaits, RequirementAlert};
use jucode_protocol::{Outcome, PushSubscription, SessionId, text};
use jucode_sessions::{Happening, News};
use serde_json::{Value, json};

/// With these, the worst escaping still fits the relay's limit for a payload.
const TITLE_BYTES: usize = 120;
const DETAIL_BYTES: usize = 300;

/// Why a person is told.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Waiting,
    Finished,
    Failed,
    Blocked,
    Question,
    Report,
    Requirement(Awaits),
    Test,
}

impl Kind {
    /// Its name, by which the page words it in another language, and its English words.
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Waiting => ("waiting", "Needs you"),
            Self::Finished => ("finished", "Done"),
            Self::Failed => ("failed", "Failed"),
            Self::Blocked | Self::Requirement(Awaits::Resumption) => ("blocked", "Cut off by a crash"),
            Self::Question => ("question", "Asks"),
            Self::Report => ("report", "Report"),
            Self::Requirement(Awaits::Approval) => ("approval", "Needs an approval"),
            Self::Requirement(Awaits::Confirmation) => ("confirm", "Confirm to go on"),
            Self::Requirement(Awaits::Review) => ("review", "Ready for review"),
            Self::Requirement(Awaits::Proposal) => ("proposal", "An agent proposes"),
            Self::Test => ("test", "Notifications work"),
        }
    }
}

/// One notification, for every subscriber.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Notice {
    pub(crate) kind: Kind,
    pub(crate) title: String,
    pub(crate) detail: String,
    /// What a tap opens.
    pub(crate) session: Option<SessionId>,
    /// The question, report or requirement that it is about.
    pub(crate) item: Option<String>,
}

impl Notice {
    /// None for what a client is watching.
    pub(crate) fn of(news: &News) -> Option<Self> {
        let sender = match &news.origin {
            Some(Origin::Message { from, .. }) => Some(from),
            _ => None,
        };
        let (kind, detail) = match &news.what {
            _ if news.watched => return None,
            // An agent that woke by itself reports what it has to say, and a task that keeps failing is reported.
            Happening::TurnEnded { outcome: Outcome::Completed, .. } if sender.is_some() => return None,
            Happening::TurnEnded { outcome: Outcome::Failed, .. }
                if sender.is_some_and(|it| it.starts_with("schedule:")) =>
            {
                return None;
            }
            Happening::Waits { summary } => (Kind::Waiting, summary),
            Happening::Blocked { summary } => (Kind::Blocked, summary),
            Happening::TurnEnded { outcome: Outcome::Failed, summary, .. } => (Kind::Failed, summary),
            Happening::TurnEnded { outcome: Outcome::NeedsInput, summary, .. } => (Kind::Waiting, summary),
            Happening::TurnEnded { outcome: Outcome::Completed, summary, more: false, undecided } => {
                (if *undecided { Kind::Waiting } else { Kind::Finished }, summary)
            }
            _ => return None,
        };
        let title = news.title.clone().unwrap_or_else(|| "JuCode".to_owned());
        Some(Self { kind, title, detail: detail.clone(), session: Some(news.session.clone()), item: None })
    }

    pub(crate) fn of_alert(Alert { is_question, item, agent, title, session }: Alert) -> Self {
        let kind = if is_question { Kind::Question } else { Kind::Report };
        Self { kind, title: agent, detail: title, session, item: Some(item) }
    }

    pub(crate) fn of_requirement(alert: RequirementAlert) -> Self {
        let RequirementAlert { awaits, requirement, title, detail, session } = alert;
        Self { kind: Kind::Requirement(awaits), title, detail, session: Some(session), item: Some(requirement) }
    }

    /// `page` is the URL of the relay's page.
    pub(super) fn payload(&self, to: &PushSubscription, page: &str, host: HostId) -> Value {
        let (kind, words) = self.kind.words();
        let (title, detail) = (one_line(&self.title, TITLE_BYTES), one_line(&self.detail, DETAIL_BYTES));
        let body = if detail.is_empty() { words.to_owned() } else { format!("{words}: {detail}") };
        let mut payload = json!({"title": title, "body": body});
        let session = self.session.as_ref().map(SessionId::to_string);
        if let PushSubscription::Web { .. } = to {
            // A newer notification replaces one with the same tag.
            payload["tag"] =
                format!("{kind}:{}", self.item.as_deref().or(session.as_deref()).unwrap_or_default()).into();
            let named = [("session", &session), (kind, &self.item)];
            let query: String = named.iter().filter_map(|(key, id)| Some(format!("&{key}={}", id.as_ref()?))).collect();
            payload["url"] = if query.is_empty() { page.into() } else { format!("{page}?host={host}{query}").into() };
            if let (Kind::Requirement(_), Some(id)) = (self.kind, &self.item) {
                payload["url"] = format!("{page}?requirement={id}&host={host}").into();
            }
            (payload["host"], payload["kind"], payload["detail"]) = (json!(host), kind.into(), detail.into());
        }
        if let Some(session) = session {
            payload["session"] = session.into();
        }
        payload
    }
}

fn one_line(text: &str, max_bytes: usize) -> String {
    let text = redact(text);
    let words = text.split(|character: char| character.is_whitespace() || character.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let head = text::head(&line, max_bytes);
    if head.len() < line.len() { format!("{head}…") } else { line }
}
