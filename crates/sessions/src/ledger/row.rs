//! A turn's line in the ledger.

use jucode_engine::{AgentRef, Channel};
use jucode_protocol::{SessionId, Tokens};
use jucode_store::now_ms;
use serde::{Deserialize, Deserializer, Serialize};

use crate::{catalog::Place, state::RunningTurn};

const GATEWAY: &str = "jucode";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Row {
    pub(super) turn_id: String,
    pub(crate) session: SessionId,
    /// So that deleting a session gives no budget back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) agent: Option<AgentRef>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) engine: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) cwd: String,
    pub(super) started_at: u64,
    pub(super) ended_at: u64,
    #[serde(default)]
    pub(super) requests: u64,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) model: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) channel_kind: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) channel: String,
    /// Whether the gateway may hear of the turn.
    #[serde(default)]
    pub(super) upload: bool,
    #[serde(flatten)]
    pub(crate) tokens: Tokens,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) estimated_cost_usd: Option<f64>,
    /// Older programs leave it out.
    pub(super) unpriced_requests: Option<u64>,
    /// It was added after its time, so rows before it may be newer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) taken_up: bool,
    #[serde(skip)]
    pub(super) running: bool,
}

impl Row {
    pub(crate) fn new(session: &SessionId, place: &Place, running: &RunningTurn) -> Self {
        let RunningTurn { turn, spent, .. } = running.clone();
        // Where a turn's last request bears the cost of all, a sum of nothing says only that it has not come.
        let estimated_cost_usd = spent.cost_usd.filter(|&cost| cost > 0.0);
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
            channel_kind: turn.channel.channel_kind,
            channel: turn.channel.channel,
            tokens: spent.tokens,
            estimated_cost_usd,
            unpriced_requests: Some(estimated_cost_usd.map_or(spent.requests, |_| spent.unpriced_requests)),
            taken_up: false,
            running: false,
        }
    }

    /// The row of a turn that ended in another process, at this time.
    pub(crate) fn taken_up(self, ended_at: u64) -> Self {
        Self { ended_at, taken_up: true, ..self }
    }

    /// Whether a row before this one may have been added at this time or later.
    pub(super) fn may_follow(&self, time: u64) -> bool {
        self.taken_up || self.ended_at >= time
    }

    pub(super) fn ran_through_gateway(&self) -> bool {
        self.channel_kind == GATEWAY
    }

    pub(super) fn unpriced(&self) -> u64 {
        self.unpriced_requests.unwrap_or(if self.estimated_cost_usd.is_some() { 0 } else { self.requests })
    }
}

pub(crate) fn is_gateway(channel: &Channel) -> bool {
    channel.channel_kind == GATEWAY
}

fn or_default<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    Option::deserialize(text).map(Option::unwrap_or_default)
}
