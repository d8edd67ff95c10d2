//! The usage ledger, `usage.jsonl`: one row a turn.

use std::sync::Arc;

use jucode_config::Home;
use jucode_engine::Channel;
use jucode_protocol::{SessionId, Tokens};
use jucode_store::{Durability, Log, Result, blocking, now_ms};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{catalog::Place, state::RunningTurn};

#[derive(Debug)]
pub(crate) struct Ledger(Arc<Mutex<Log>>);

#[derive(Debug, Serialize)]
pub(crate) struct Row {
    turn_id: String,
    session: SessionId,
    engine: String,
    cwd: String,
    started_at: u64,
    ended_at: u64,
    requests: u64,
    model: String,
    #[serde(flatten)]
    channel: Channel,
    /// Whether the gateway may hear of the turn.
    upload: bool,
    #[serde(flatten)]
    tokens: Tokens,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimated_cost_usd: Option<f64>,
    unpriced_requests: u64,
}

impl Row {
    pub(crate) fn new(session: &SessionId, place: &Place, running: &RunningTurn) -> Self {
        let RunningTurn { turn, spent, .. } = running.clone();
        Self {
            turn_id: turn.turn_id,
            session: session.clone(),
            engine: place.engine.clone(),
            cwd: place.cwd.clone(),
            started_at: turn.started_at,
            ended_at: now_ms(),
            requests: spent.requests,
            model: turn.model,
            upload: is_gateway(&turn.channel),
            channel: turn.channel,
            tokens: spent.tokens,
            estimated_cost_usd: spent.cost_usd,
            unpriced_requests: spent.unpriced_requests,
        }
    }
}

pub(crate) fn is_gateway(channel: &Channel) -> bool {
    channel.channel_kind == "jucode"
}

impl Ledger {
    pub(crate) fn new(home: &Home) -> Self {
        Self(Arc::new(Mutex::new(Log::new(home.daemon().join("usage.jsonl")))))
    }

    pub(crate) async fn add(&self, row: Row) -> Result<()> {
        let log = self.0.clone();
        blocking(move || log.lock().append(&row, Durability::Synced)).await
    }

    /// For a turn that a crash cut off, perhaps just after its row was written.
    pub(crate) async fn add_if_missing(&self, row: Row) -> Result<()> {
        #[derive(Deserialize)]
        struct Key {
            turn_id: Option<String>,
        }
        let log = self.0.clone();
        blocking(move || {
            let (mut log, mut present) = (log.lock(), false);
            log.read(|line: Result<Key>| present |= line.is_ok_and(|key| key.turn_id.as_ref() == Some(&row.turn_id)))?;
            if present { Ok(()) } else { log.append(&row, Durability::Synced) }
        })
        .await
    }
}
