//! The usage ledger, `usage.jsonl`: one row a turn.

use std::{
    collections::{HashSet, VecDeque},
    ops::Range,
    sync::Arc,
};

use jucode_config::Home;
use jucode_engine::{AgentRef, Channel};
use jucode_protocol::{SessionId, Tokens};
use jucode_store::{Durability, Log, Result, blocking, now_ms};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::{catalog::Place, shared::Hosting, state::RunningTurn};

/// Rows that may wait for a disk that refuses them. Past that, a turn's usage is in its journal alone.
const UNWRITTEN_ROWS: usize = 1024;

/// An embedded process has no writer: the daemon takes its turns up from their journals.
#[derive(Debug)]
pub(crate) struct Ledger(Option<Arc<Mutex<Writer>>>);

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
    /// It was added after its time, so rows before it may be newer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    taken_up: bool,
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
            taken_up: false,
        }
    }

    /// The row of a turn that ended in another process, at this time.
    pub(crate) fn taken_up(self, ended_at: u64) -> Self {
        Self { ended_at, taken_up: true, ..self }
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
    #[serde(default)]
    taken_up: bool,
}

pub(crate) fn is_gateway(channel: &Channel) -> bool {
    channel.channel_kind == "jucode"
}

impl Ledger {
    /// Looks for damage, and keeps none of the rows.
    pub(crate) fn open(hosting: Hosting, home: &Home, warnings: &mut Vec<String>) -> Result<Self> {
        if hosting == Hosting::Embedded {
            return Ok(Self(None));
        }
        let log = Log::new(home.daemon().join("usage.jsonl"));
        log.read_past_damage(warnings, |_: Option<IgnoredAny>| {})?;
        Ok(Self(Some(Arc::new(Mutex::new(Writer { log, unwritten: VecDeque::new() })))))
    }

    pub(crate) async fn add(&self, row: Row) -> Result<()> {
        let Some(writer) = self.0.clone() else { return Ok(()) };
        blocking(move || writer.lock().add(row)).await
    }

    /// Hands over the turns that ended within a time, newest first. It blocks.
    pub(crate) fn ended_within(&self, time: Range<u64>, mut each: impl FnMut(Ended)) -> Result<()> {
        let Some(writer) = &self.0 else { return Ok(()) };
        writer.lock().log.read_back(|turn: Ended| {
            let more = turn.taken_up || turn.ended_at >= time.start;
            if time.contains(&turn.ended_at) {
                each(turn);
            }
            more
        })
    }

    /// For turns that may have their row already: one that a crash cut off, or those of another process.
    pub(crate) async fn add_missing(&self, rows: Vec<Row>) -> Result<()> {
        #[derive(Deserialize)]
        struct Key {
            turn_id: String,
        }
        let Some(writer) = self.0.clone() else { return Ok(()) };
        blocking(move || {
            let mut writer = writer.lock();
            let mut missing: HashSet<_> = rows.iter().map(|row| row.turn_id.clone()).collect();
            missing.retain(|turn| writer.unwritten.iter().all(|waiting| waiting.turn_id != *turn));
            writer.log.read(|line: Result<Key>| drop(line.map(|key| missing.remove(&key.turn_id))))?;
            rows.into_iter().filter(|row| missing.contains(&row.turn_id)).try_for_each(|row| writer.add(row))
        })
        .await
    }
}
