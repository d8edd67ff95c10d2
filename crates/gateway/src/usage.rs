//! Tells the gateway of the turns that ran through it, and asks what they cost.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use jucode_protocol::Tokens;
use jucode_store::{blocking, write_atomic};
use serde::{Deserialize, Deserializer, Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use crate::{Account, Error, Result, http::Call};

const CHARGES_A_CALL: usize = 2000;
const TURNS_A_CALL: usize = 200;

/// What the gateway has settled for one turn so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Charge {
    /// In points, with the group's multiplier already in it.
    pub cost: f64,
    /// How many of the turn's requests that covers.
    pub requests: u64,
}

#[derive(Deserialize)]
struct Charges {
    items: Option<Vec<Item>>,
}

#[derive(Deserialize)]
struct Item {
    turn_id: String,
    cost: Value,
    requests: u64,
}

/// All that the gateway is told of a row of the ledger.
#[derive(Deserialize, Serialize)]
struct Turn {
    turn_id: String,
    #[serde(alias = "session")]
    session_id: String,
    engine: String,
    channel_kind: String,
    #[serde(default, deserialize_with = "or_empty")]
    channel: String,
    #[serde(default, deserialize_with = "or_empty")]
    model: String,
    requests: u64,
    started_at: u64,
    ended_at: u64,
    #[serde(flatten)]
    tokens: Tokens,
    #[serde(default, skip_serializing)]
    upload: bool,
}

/// An earlier program wrote null for what it did not know.
fn or_empty<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    Option::deserialize(text).map(Option::unwrap_or_default)
}

impl Account {
    /// The charges of those turns that have any, by turn id. Ask only about turns that ran through the gateway.
    pub async fn charges(&self, turn_ids: &[String]) -> Result<HashMap<String, Charge>> {
        let mut charges = HashMap::new();
        for turn_ids in turn_ids.chunks(CHARGES_A_CALL) {
            let body = json!({"turn_ids": turn_ids});
            let Charges { items } = self.call(Call::post("/v1/oauth/agent-usage/charges", &body)).await?;
            for Item { turn_id, cost, requests } in items.unwrap_or_default() {
                let cost = cost.as_str().map_or(cost.as_f64(), |decimal| decimal.trim().parse().ok());
                let unreadable = || Error::Unavailable("The JuCode gateway gave a cost that is no number.".to_owned());
                charges.insert(
                    turn_id,
                    Charge { cost: cost.filter(|it| it.is_finite()).ok_or_else(unreadable)?, requests },
                );
            }
        }
        Ok(charges)
    }

    /// Sends the ledger's gateway turns that `usage.sent` does not cover yet. For the daemon alone, one call at a time.
    pub async fn upload_usage(&self) -> Result<()> {
        self.login().await?;
        loop {
            let folder = self.home.daemon();
            let unsent = blocking(move || unsent(&folder)).await;
            let unsent = unsent.map_err(|error| Error::Local(format!("cannot read usage.jsonl: {error}")))?;
            let Some((turns, end)) = unsent else { return Ok(()) };
            if !turns.is_empty() {
                match self.call::<IgnoredAny>(Call::post("/v1/oauth/agent-usage", &json!({"turns": turns}))).await {
                    Err(error @ Error::Refused { status: 400, .. }) => {
                        tracing::warn!("usage is not sent again: {error}")
                    }
                    sent => drop(sent?),
                }
            }
            let mark = self.home.daemon().join("usage.sent");
            blocking(move || write_atomic(&mark, end.to_string().as_bytes())).await?;
        }
    }
}

/// The next turns to send and the offset after them; `None` if no whole line is new.
fn unsent(folder: &Path) -> io::Result<Option<(Vec<Turn>, u64)>> {
    let mut ledger = match File::open(folder.join("usage.jsonl")) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let length = ledger.metadata()?.len();
    let marked = fs::read_to_string(folder.join("usage.sent")).ok().and_then(|mark| mark.trim().parse().ok());
    // A mark past the end belongs to a ledger that was removed.
    let start = marked.filter(|&mark| mark <= length).unwrap_or(0);
    ledger.seek(SeekFrom::Start(start))?;
    let mut lines = BufReader::new(ledger.take(length - start));
    let (mut turns, mut end, mut line) = (Vec::new(), start, Vec::new());
    while turns.len() < TURNS_A_CALL && lines.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        end += line.len() as u64;
        let is_the_gateways = |turn: &Turn| turn.upload && turn.channel_kind == "jucode" && turn.requests > 0;
        turns.extend(serde_json::from_slice(&line).ok().filter(is_the_gateways));
        line.clear();
    }
    Ok((end > start).then_some((turns, end)))
}
