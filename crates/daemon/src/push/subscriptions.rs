//! `push.json`: where each device takes its notifications.

use std::{fs, io, path::PathBuf};

use jucode_protocol::{Error, PushSubscription, Result};
use jucode_store::{blocking, write_atomic};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::Mutex;

/// A device's next subscription replaces its oldest.
const PER_DEVICE: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Subscriber {
    pub(super) device: String,
    #[serde(flatten)]
    pub(super) subscription: PushSubscription,
}

impl Subscriber {
    /// What names the subscription: its endpoint or its client id.
    pub(super) fn address(&self) -> &str {
        let (PushSubscription::Web { endpoint: address, .. } | PushSubscription::Getui { client_id: address, .. }) =
            &self.subscription;
        address
    }
}

/// The file is read at each use, and rows that another version wrote are kept as they are.
pub(super) struct Subscriptions(Mutex<PathBuf>);

impl Subscriptions {
    pub(super) fn new(file: PathBuf) -> Self {
        Self(Mutex::new(file))
    }

    pub(super) async fn all(&self) -> Result<Vec<Subscriber>> {
        let file = self.0.lock().await.clone();
        Ok(blocking(move || load(&file)).await?.iter().filter_map(read_row).collect())
    }

    /// Takes the subscription from any device that had it.
    pub(super) async fn add(&self, new: Subscriber) -> Result<()> {
        self.change(move |rows| {
            rows.retain(|row| read_row(row).is_none_or(|old| old.address() != new.address()));
            let own: Vec<_> = (0..rows.len()).filter(|&at| rows[at]["device"] == new.device).collect();
            if own.len() >= PER_DEVICE {
                rows.remove(own[0]);
            }
            rows.push(json!(new));
        })
        .await
    }

    pub(super) async fn remove(&self, which: impl Fn(&Subscriber) -> bool + Send + 'static) -> Result<()> {
        self.change(move |rows| rows.retain(|row| read_row(row).is_none_or(|subscriber| !which(&subscriber)))).await
    }

    async fn change(&self, change: impl FnOnce(&mut Vec<Value>) + Send + 'static) -> Result<()> {
        let locked = self.0.lock().await;
        let file = locked.clone();
        blocking(move || {
            let before = load(&file)?;
            let mut rows = before.clone();
            change(&mut rows);
            if rows != before {
                write_atomic(&file, format!("{:#}\n", Value::from(rows)).as_bytes())?;
            }
            Ok(())
        })
        .await
    }
}

fn read_row(row: &Value) -> Option<Subscriber> {
    Subscriber::deserialize(row).ok()
}

fn load(file: &std::path::Path) -> Result<Vec<Value>> {
    match fs::read(file) {
        Ok(bytes) => serde_json::from_slice(&bytes)
            .map_err(|error| Error::unavailable(format!("{} is damaged ({error}): mend or delete it", file.display()))),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(jucode_store::Error::io("read", file)(error).into()),
    }
}
