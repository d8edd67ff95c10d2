//! Paired devices: `devices.jsonl`, which holds a hash of each credential and never the credential.

use indexmap::IndexMap;
use jucode_config::Home;
use jucode_outbox::{Clients, Text};
use jucode_protocol::{Device, Devices, Error, Result, Role};
use jucode_store::{Durability, Fold, StateLog, now_ms, timed_id};
use serde::{Deserialize, Serialize};

const NAME_CHARS: usize = 60;

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Line {
    Paired {
        id: String,
        name: String,
        token_hash: String,
        at: u64,
    },
    Revoked {
        id: String,
        #[serde(default)]
        at: u64,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Default)]
struct Paired {
    by_hash: IndexMap<String, Device>,
    distrusted: usize,
}

impl Fold for Paired {
    type Record = Line;

    fn apply(&mut self, line: Line) {
        match line {
            Line::Paired { id, name, token_hash, at } => {
                drop(self.by_hash.insert(token_hash, Device { id, name, paired_at: at }))
            }
            Line::Revoked { id, .. } => self.by_hash.retain(|_, device| device.id != id),
            Line::Unknown => {}
        }
    }

    /// The line may have revoked any device before it.
    fn damaged(&mut self) {
        self.distrusted += self.by_hash.drain(..).count();
    }
}

impl Paired {
    fn has(&self, id: &str) -> bool {
        self.by_hash.values().any(|device| device.id == id)
    }

    fn list(&self) -> Devices {
        Devices { devices: self.by_hash.values().cloned().collect() }
    }
}

pub(crate) struct DeviceLog {
    log: StateLog<Paired>,
    clients: Clients,
}

impl DeviceLog {
    pub(crate) fn open(home: &Home, clients: Clients, warnings: &mut Vec<String>) -> Result<Self> {
        let log = StateLog::<Paired>::open(home.daemon().join("devices.jsonl"), warnings)?;
        if let Some(warning) = warnings.last_mut().filter(|_| log.state().distrusted > 0) {
            warning.push_str(" It may have been a revocation, so devices paired before it must pair again.");
        }
        Ok(Self { log, clients })
    }

    pub(crate) fn list(&self) -> Devices {
        self.log.state().list()
    }

    /// The device that this credential belongs to.
    pub(crate) fn holder_of(&self, credential: &[u8]) -> Option<Device> {
        self.log.state().by_hash.get(&hash(credential)).cloned()
    }

    pub(crate) fn is_paired(&self, id: &str) -> bool {
        self.log.state().has(id)
    }

    pub(crate) async fn pair(&self, name: &str, credential: &[u8]) -> Result<Device> {
        let device = Device { id: timed_id("dev"), name: clean_name(name), paired_at: now_ms() };
        let (id, name) = (device.id.clone(), device.name.clone());
        let line = Line::Paired { id, name, token_hash: hash(credential), at: device.paired_at };
        self.update(|_| Ok(line)).await?;
        tracing::info!(device = device.id, "paired");
        Ok(device)
    }

    pub(crate) async fn revoke(&self, id: String) -> Result<()> {
        self.update(|paired| match paired.has(&id) {
            true => Ok(Line::Revoked { id, at: now_ms() }),
            false => Err(Error::not_found("no paired device has that id")),
        })
        .await
    }

    async fn update(&self, decide: impl FnOnce(&Paired) -> Result<Line> + Send + 'static) -> Result<()> {
        self.log.update(Durability::Synced, |paired| decide(paired).map(Some)).await?;
        let paired = self.log.state();
        self.clients.broadcast_to(|client| client.role() == Role::Local, || Text::of(&paired.list()));
        Ok(())
    }
}

fn hash(credential: &[u8]) -> String {
    hex::encode(ring::digest::digest(&ring::digest::SHA256, credential))
}

fn clean_name(name: &str) -> String {
    let name: String = name.trim().chars().filter(|character| !character.is_control()).take(NAME_CHARS).collect();
    if name.is_empty() { "device".to_owned() } else { name }
}
