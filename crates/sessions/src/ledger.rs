//! The usage ledger, `usage.jsonl`: one row a turn.

use std::{collections::VecDeque, ops::Range, sync::Arc};

use jucode_config::Home;
use jucode_engine::{AgentRef, Channel};
use jucode_protocol::{SessionId, Tokens};
use jucode_store::{Durability, Log, Result, blocking, now_ms};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{catalog::Place, state::RunningTurn};

/// Rows that may wait for a disk that refuses them. Past that, a turn's usage is in its journal alone.
const UNWRITTEN_ROWS: usize = 1024;

#[derive(Debug)]
pub(crate) struct Ledger(Arc<Mutex<Writer>>);

#[derive(Debug)]
struct Writer {
    log: Log,
    /// They go out before the next row.
    unwritten: VecDeque<Row>,
}

impl Writer {
    fn add(&mut self, row: Row) -> Result<()> {
        self.unwritten.truncate(UNWRITTEN_ROWS);
        self.unwritten.push_back(row);
        while let Some(row) = self.unwritten.front() {
            self.log.append(row, Durability::Synced)?;
            self.unwritten.pop_front();
        }
        Ok(())
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Row {
    turn_id: String,
    session: SessionId,
    /// So that deleting a session gives no budget back.
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<AgentRef>,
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
            agent: place.agent.clone(),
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

/// What a budget needs of a row.
#[derive(Deserialize)]
pub(crate) struct Ended {
    pub(crate) session: SessionId,
    pub(crate) agent: Option<AgentRef>,
    ended_at: u64,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    pub(crate) estimated_cost_usd: Option<f64>,
}

pub(crate) fn is_gateway(channel: &Channel) -> bool {
    channel.channel_kind == "jucode"
}

impl Ledger {
    /// Looks for damage, and keeps none of the rows.
    pub(crate) fn open(home: &Home, warnings: &mut Vec<String>) -> Result<Self> {
        let log = Log::new(home.daemon().join("usage.jsonl"));
        log.read_past_damage(warnings, |_: Option<IgnoredAny>| {})?;
        Ok(Self(Arc::new(Mutex::new(Writer { log, unwritten: VecDeque::new() }))))
    }

    pub(crate) async fn add(&self, row: Row) -> Result<()> {
        let writer = self.0.clone();
        blocking(move || writer.lock().add(row)).await
    }

    /// Hands over the turns that ended within a time, newest first. It blocks.
    pub(crate) fn ended_within(&self, time: Range<u64>, mut each: impl FnMut(Ended)) -> Result<()> {
        self.0.lock().log.read_back(|turn: Ended| {
            let more = turn.ended_at >= time.start;
            if time.contains(&turn.ended_at) {
                each(turn);
            }
            more
        })
    }

    /// For a turn that a crash cut off, perhaps just after its row was written.
    pub(crate) async fn add_if_missing(&self, row: Row) -> Result<()> {
        #[derive(Deserialize)]
        struct Key {
            turn_id: String,
        }
        let writer = self.0.clone();
        blocking(move || {
            let mut writer = writer.lock();
            let mut present = writer.unwritten.iter().any(|waiting| waiting.turn_id == row.turn_id);
            writer.log.read(|line: Result<Key>| present |= line.is_ok_and(|key| key.turn_id == row.turn_id))?;
            if present { Ok(()) } else { writer.add(row) }
        })
        .await
    }
}
