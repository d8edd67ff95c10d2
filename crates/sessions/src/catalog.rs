//! What `sessions.jsonl` folds to: every session that the daemon has hosted, and what clients call it.

use std::{collections::HashMap, path::Path};

use indexmap::IndexMap;
use jucode_engine::AgentRef;
use jucode_protocol::{SessionId, SessionRow, SessionState};
use jucode_store::Fold;
use serde::{Deserialize, Serialize};

pub(crate) const BUILT_IN: &str = "jucode";

/// Where a session runs, on what, and for whom. None of it ever changes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Place {
    pub(crate) cwd: String,
    pub(crate) engine: String,
    pub(crate) agent: Option<AgentRef>,
}

impl Place {
    pub(crate) fn agent_id(&self) -> Option<String> {
        self.agent.as_ref().map(|agent| agent.id.clone())
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    Open(Opening),
    Close {
        session: SessionId,
        #[serde(default)]
        at: u64,
    },
    Meta {
        session: SessionId,
        #[serde(default)]
        at: u64,
        #[serde(flatten)]
        change: MetaChange,
    },
    Delete {
        session: SessionId,
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Opening {
    pub(crate) session: SessionId,
    pub(crate) cwd: String,
    pub(crate) agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent_generation: Option<u32>,
    #[serde(default)]
    pub(crate) at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) engine: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gateway: Option<bool>,
}

/// An empty title or group clears it.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MetaChange {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) title_auto: Option<bool>,
    /// The first line of the first message: the title when there is no other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) archived: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) hidden: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) group: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) gateway: Option<bool>,
    /// The state at rest, so that a start can list it without reading the journal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) state: Option<SessionState>,
}

#[derive(Debug, Default)]
pub(crate) struct Catalog {
    /// First opened first.
    pub(crate) hosted: IndexMap<SessionId, Hosted>,
    /// Apart from `hosted`, since a saved conversation can be renamed or hidden without being opened.
    metas: HashMap<SessionId, Meta>,
    ever_hosted: u64,
}

#[derive(Debug)]
pub(crate) struct Hosted {
    /// Its rank by age, which no deletion or restart changes.
    pub(crate) number: u64,
    pub(crate) place: Place,
    pub(crate) gateway: bool,
    pub(crate) created_at: u64,
    pub(crate) updated_at: u64,
    /// A client closed it, as opposed to the daemon having stopped.
    pub(crate) closed_on_purpose: bool,
    pub(crate) saved_state: SessionState,
    pub(crate) live: Live,
}

impl Hosted {
    pub(crate) fn state(&self) -> SessionState {
        self.live.state.unwrap_or(self.saved_state)
    }
}

/// What a row says that is not stored.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Live {
    pub(crate) open: bool,
    pub(crate) watchers: usize,
    pub(crate) state: Option<SessionState>,
}

#[derive(Debug, Default)]
pub(crate) struct Meta {
    title: Option<String>,
    pub(crate) titled_by_client: bool,
    pub(crate) label: Option<String>,
    pub(crate) archived: bool,
    pub(crate) hidden: bool,
    pub(crate) group: Option<String>,
}

impl Meta {
    pub(crate) fn client_title(&self) -> Option<String> {
        self.title.clone().filter(|_| self.titled_by_client)
    }

    pub(crate) fn title(&self) -> Option<String> {
        self.title.clone().or_else(|| self.label.clone())
    }
}

impl Fold for Catalog {
    type Record = Line;

    fn apply(&mut self, line: Line) {
        match line {
            Line::Open(opening) => self.open(opening),
            Line::Close { session, .. } => {
                drop(self.hosted.entry(session).and_modify(|it| it.closed_on_purpose = true))
            }
            Line::Meta { session, change, .. } => self.change(session, change),
            Line::Delete { session, .. } => {
                self.hosted.shift_remove(&session);
                self.forget_meta(&session);
            }
            Line::Unknown => {}
        }
    }
}

impl Catalog {
    pub(crate) fn meta(&self, session: &SessionId) -> &Meta {
        const NONE: &Meta =
            &Meta { title: None, titled_by_client: false, label: None, archived: false, hidden: false, group: None };
        self.metas.get(session).unwrap_or(NONE)
    }

    pub(crate) fn forget_meta(&mut self, session: &SessionId) {
        self.metas.remove(session);
    }

    /// The session's row, unless it is hidden.
    pub(crate) fn row(&self, session: &SessionId, chats: &Path) -> Option<SessionRow> {
        let (hosted, meta) = (self.hosted.get(session)?, self.meta(session));
        (!meta.hidden).then(|| SessionRow {
            session: session.clone(),
            cwd: hosted.place.cwd.clone(),
            chat: Path::new(&hosted.place.cwd).starts_with(chats),
            created_at: hosted.created_at,
            updated_at: hosted.updated_at,
            title: meta.title(),
            archived: meta.archived,
            group: meta.group.clone(),
            gateway: hosted.gateway,
            engine: hosted.place.engine.clone(),
            agent: hosted.place.agent_id(),
            open: hosted.live.open,
            watchers: hosted.live.watchers,
            state: hosted.state(),
        })
    }

    fn open(&mut self, opening: Opening) {
        let hosted = self.hosted.entry(opening.session).or_insert_with(|| {
            self.ever_hosted += 1;
            Hosted {
                number: self.ever_hosted,
                place: Place {
                    cwd: opening.cwd,
                    engine: opening.engine.unwrap_or_else(|| BUILT_IN.to_owned()),
                    agent: opening.agent.map(|id| AgentRef { id, generation: opening.agent_generation.unwrap_or(0) }),
                },
                gateway: false,
                created_at: opening.at,
                updated_at: opening.at,
                closed_on_purpose: false,
                saved_state: SessionState::Idle,
                live: Live::default(),
            }
        });
        hosted.gateway = opening.gateway.unwrap_or(false);
        hosted.closed_on_purpose = false;
    }

    fn change(&mut self, session: SessionId, change: MetaChange) {
        if let Some(hosted) = self.hosted.get_mut(&session) {
            hosted.gateway = change.gateway.unwrap_or(hosted.gateway);
            hosted.saved_state = change.state.unwrap_or(hosted.saved_state);
        }
        let meta = self.metas.entry(session).or_default();
        if let Some(title) = change.title {
            meta.titled_by_client = !title.is_empty() && change.title_auto != Some(true);
            meta.title = Some(title).filter(|title| !title.is_empty());
        }
        if let Some(group) = change.group {
            meta.group = Some(group).filter(|group| !group.is_empty());
        }
        meta.label = change.label.or(meta.label.take());
        meta.archived = change.archived.unwrap_or(meta.archived);
        meta.hidden = change.hidden.unwrap_or(meta.hidden);
    }
}
