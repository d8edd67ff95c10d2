//! What a start reads of the log: the dedupe keys, the latest wake-ups and the messages that still wait.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    path::PathBuf,
};

use jucode_protocol::Result;
use jucode_store::{Log, now_ms};
use serde::{Deserialize, Deserializer, de::Visitor};

use super::{HOUR_MS, Line, Mail, Pending, hash};

impl Mail {
    pub(crate) fn open(path: PathBuf, warnings: &mut Vec<String>) -> Result<Self> {
        let (keys, pending, wakeups, unwritten) = Default::default();
        let mut mail = Self { log: Log::new(path.clone()), path, keys, pending, wakeups, unwritten };
        let (mut unsettled, hour_ago) = (HashSet::new(), now_ms().saturating_sub(HOUR_MS));
        mail.log.read_past_damage(warnings, |line: Option<Skimmed>| {
            let Some(Skimmed { kind, id: Some(Hashed(id)), from, dedupe_key, at, woke }) = line else { return };
            match kind {
                Kind::Message => {
                    unsettled.insert(id);
                    mail.keys.extend(from.zip(dedupe_key).map(|(from, key)| hash((from.0, key.0))));
                }
                Kind::Delivered | Kind::Undeliverable => drop(unsettled.remove(&id)),
                Kind::Other => {}
            }
            if let Some((agent, at)) = woke.zip(at.filter(|&at| at > hour_ago)) {
                mail.wakeups.entry(agent).or_default().push(at);
            }
        })?;
        if !unsettled.is_empty() {
            mail.read_pending(unsettled)?;
        }
        Ok(mail)
    }

    fn read_pending(&mut self, mut unsettled: HashSet<u64>) -> Result<()> {
        let mut routes = HashMap::new();
        self.log.read_back(|line| {
            match line {
                Line::Routed { id, session, .. } if unsettled.contains(&hash(&id)) => {
                    routes.entry(id).or_insert(session);
                }
                Line::Message(message) if unsettled.remove(&hash(&message.id)) => {
                    let routed = routes.remove(&message.id);
                    self.pending.insert(message.id.clone(), Pending::new(message, routed));
                }
                _ => {}
            }
            !unsettled.is_empty()
        })?;
        self.pending.reverse();
        Ok(())
    }
}

/// What a start needs of a line, read without copying its texts.
#[derive(Deserialize)]
struct Skimmed {
    kind: Kind,
    id: Option<Hashed>,
    from: Option<Hashed>,
    dedupe_key: Option<Hashed>,
    at: Option<u64>,
    woke: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Message,
    Delivered,
    Undeliverable,
    #[serde(other)]
    Other,
}

struct Hashed(u64);

impl<'de> Deserialize<'de> for Hashed {
    fn deserialize<D: Deserializer<'de>>(text: D) -> Result<Self, D::Error> {
        struct Hashing;
        impl Visitor<'_> for Hashing {
            type Value = Hashed;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_str<E>(self, text: &str) -> Result<Hashed, E> {
                Ok(Hashed(hash(text)))
            }
        }
        text.deserialize_str(Hashing)
    }
}
