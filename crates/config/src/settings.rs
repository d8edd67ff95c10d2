//! The daemon's own `settings.json`.

use std::time::Duration;

use crate::document::{Document, Field};
use crate::{Error, Home};

/// Past this, an idle time is as good as never, and a timer can't hold it.
const YEAR: Duration = Duration::from_secs(365 * 24 * 60 * 60);

/// The daemon's settings, with defaults for what settings.json leaves out.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// How many engine processes may live before idle ones are stopped.
    pub max_live_engines: usize,
    /// How long an engine's process may be idle; `None` for no limit.
    pub engine_idle: Option<Duration>,
    /// Whether the link to the relay is on.
    pub relay: bool,
    /// How often that link is probed.
    pub relay_ping: Duration,
    /// Whether `usage_import_legacy` has run.
    pub usage_legacy_imported: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_live_engines: 8,
            engine_idle: Some(Duration::from_secs(30 * 60)),
            relay: false,
            relay_ping: Duration::from_secs(15),
            usage_legacy_imported: false,
        }
    }
}

impl Settings {
    /// Reads settings.json (blocking).
    pub fn load(home: &Home) -> Result<Self, Error> {
        let default = Self::default();
        Document::open(home.settings())?.read(|file| {
            let live = file.get("max_live_engines", Field::count)?.map(|most| most.try_into().unwrap_or(usize::MAX));
            let idle = file.get("engine_idle_minutes", Field::number)?.map(|minutes| {
                Duration::try_from_secs_f64(minutes * 60.0).ok().filter(|time| !time.is_zero() && *time < YEAR)
            });
            let ping = file.get("relay_ping_seconds", Field::count)?.map(|seconds| seconds.clamp(1, 3600));
            Ok(Self {
                max_live_engines: live.unwrap_or(default.max_live_engines).max(1),
                engine_idle: idle.unwrap_or(default.engine_idle),
                relay: file.get("relay", Field::flag)?.unwrap_or(default.relay),
                relay_ping: ping.map_or(default.relay_ping, Duration::from_secs),
                usage_legacy_imported: file.get("usage_legacy_imported", Field::flag)?.unwrap_or_default(),
            })
        })
    }

    /// Sets `relay`, and keeps the rest of the file as it is (blocking).
    pub fn save_relay(home: &Home, enabled: bool) -> Result<(), Error> {
        crate::save::save(home, home.settings(), [("relay", enabled.into())])
    }

    /// Sets `usage_legacy_imported` in the same way.
    pub fn save_usage_legacy_imported(home: &Home) -> Result<(), Error> {
        crate::save::save(home, home.settings(), [("usage_legacy_imported", true.into())])
    }
}
