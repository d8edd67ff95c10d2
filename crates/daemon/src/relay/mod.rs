//! The daemon's link to a relay: whether it is wanted, and keeping it up.

mod address;
mod dial;
mod flow;
mod streams;
mod tunnel;

use std::{
    fs, io,
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use jucode_config::{Home, Settings};
use jucode_link::Identity;
use jucode_net::{Route, root_cause};
use jucode_outbox::{Clients, Text};
use jucode_protocol::{Error, PairLink, Pairing, RelayStatus, Result, Role};
use jucode_store::{blocking, random_bytes, write_atomic};
use tokio::sync::{Mutex, OnceCell, watch};
use tokio_util::sync::CancellationToken;

pub use self::address::RelayUrl;
use crate::app::App;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
/// A link that lasted this long was a good one, so the pauses start afresh.
const STEADY: Duration = Duration::from_secs(30);

pub(crate) struct RelayLink {
    home: Home,
    clients: Clients,
    /// `None` with `--no-relay`.
    url: Option<RelayUrl>,
    ping_every: Duration,
    state: watch::Sender<State>,
    /// Keeps the setting on disk and the one in force the same.
    saving: Mutex<()>,
    identity: OnceCell<Arc<Identity>>,
    http: OnceCell<reqwest::Client>,
}

#[derive(Clone, Default, PartialEq)]
struct State {
    enabled: bool,
    connected: bool,
    error: Option<String>,
}

/// What it takes to speak to the relay.
pub(crate) struct Reach<'a> {
    pub(crate) url: &'a RelayUrl,
    pub(crate) http: &'a reqwest::Client,
    pub(crate) identity: Arc<Identity>,
}

impl RelayLink {
    pub(crate) fn new(home: Home, clients: Clients, url: Option<RelayUrl>, warnings: &mut Vec<String>) -> Self {
        let loaded = Settings::load(&home).inspect_err(|error| warnings.push(error.to_string()));
        let settings = loaded.unwrap_or_default();
        let state = watch::Sender::new(State { enabled: settings.relay && url.is_some(), ..State::default() });
        let (saving, identity, http) = Default::default();
        Self { home, clients, url, ping_every: settings.relay_ping, state, saving, identity, http }
    }

    pub(crate) async fn status(&self) -> RelayStatus {
        let unreadable = self.identity().await.err();
        let status = self.describe(&self.state.borrow());
        RelayStatus { error: unreadable.map(|error| error.message).or(status.error), ..status }
    }

    fn describe(&self, state: &State) -> RelayStatus {
        RelayStatus {
            enabled: state.enabled,
            connected: state.connected && state.enabled,
            host: self.identity.get().map(|identity| identity.host_id().to_string()),
            url: self.url.as_ref().map(RelayUrl::to_string),
            error: state.error.clone(),
        }
    }

    pub(crate) async fn set(&self, enabled: bool) -> Result<RelayStatus> {
        if enabled {
            self.url()?;
            self.identity().await?;
        }
        let (_saving, home) = (self.saving.lock().await, self.home.clone());
        let saved = blocking(move || Settings::save_relay(&home, enabled)).await;
        saved.map_err(|error| Error::unavailable(error.to_string()))?;
        // Even if it was on: whoever asks again wants a new try now.
        self.change(|state| (state.enabled, state.error) = (enabled, None));
        Ok(self.status().await)
    }

    pub(crate) async fn pair_link(&self, issue: impl FnOnce() -> Pairing) -> Result<PairLink> {
        let Reach { url, identity, .. } = self.reach().await?;
        let Pairing { code, expires_at } = issue();
        let link = format!("{}#pair={}.{}.{code}", url.page(), identity.host_id(), identity.noise_key());
        Ok(PairLink { link, code, expires_at })
    }

    /// Refuses while the link is off, since nothing may then be sent to the relay.
    pub(crate) async fn reach(&self) -> Result<Reach<'_>> {
        let url = self.url()?;
        if !self.state.borrow().enabled {
            return Err(Error::unavailable("the relay is off: turn it on with `relay_set` or `jucode pair --relay`"));
        }
        let route = Route::to(&url.route(""));
        // Only HTTP/1 can be upgraded. A connection that was kept may have died unnoticed, as the link can.
        let build = || blocking(move || route.client().http1_only().pool_max_idle_per_host(0).build());
        let http = self.http.get_or_try_init(build).await;
        let http = http.map_err(|error| Error::unavailable(format!("can't set up HTTP: {}", root_cause(&error))))?;
        Ok(Reach { url, http, identity: self.identity().await? })
    }

    /// Waits until the link is up, or returns `false` once it is off.
    pub(crate) async fn comes_up(&self) -> bool {
        self.state
            .subscribe()
            .wait_for(|state| state.connected || !state.enabled)
            .await
            .is_ok_and(|state| state.enabled)
    }

    fn url(&self) -> Result<&RelayUrl> {
        self.url.as_ref().ok_or_else(|| Error::unavailable("this daemon was started with --no-relay"))
    }

    async fn identity(&self) -> Result<Arc<Identity>> {
        let file = self.home.daemon().join("relay-identity.json");
        self.identity.get_or_try_init(|| blocking(move || load_identity(&file).map(Arc::new))).await.cloned()
    }

    fn change(&self, change: impl FnOnce(&mut State)) {
        self.state.send_modify(|state| {
            let before = state.clone();
            change(state);
            if *state != before {
                self.clients.broadcast_to(|client| client.role() == Role::Local, || Text::of(&self.describe(state)));
            }
        });
    }
}

/// A file that can't be read is never replaced: every paired phone knows its keys.
fn load_identity(file: &Path) -> Result<Identity> {
    match fs::read(file) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| {
            Error::unavailable(format!("{} is damaged: restore it, or delete it and pair again", file.display()))
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let identity = Identity::generate();
            write_atomic(file, format!("{:#}\n", serde_json::json!(identity)).as_bytes())?;
            Ok(identity)
        }
        Err(error) => Err(jucode_store::Error::io("read", file)(error).into()),
    }
}

/// Keeps the link up whenever it is on, until `stop`.
pub(crate) async fn maintain(app: Arc<App>, stop: CancellationToken) {
    let (relay, mut pause) = (&app.relay, FIRST_PAUSE);
    let mut changes = relay.state.subscribe();
    while stop.run_until_cancelled(changes.wait_for(|state| state.enabled)).await.is_some() {
        let unwanted = async {
            stop.run_until_cancelled(relay.state.subscribe().wait_for(|state| !state.enabled)).await;
        };
        let began = Instant::now();
        let error = Box::pin(connect(&app, unwanted)).await.err().map(|error| format!("{error:#}"));
        if let Some(error) = error.as_ref().filter(|error| relay.state.borrow().error.as_ref() != Some(error)) {
            tracing::warn!("the relay link is down: {error}");
        }
        let failed = error.is_some();
        relay.change(|state| (state.connected, state.error) = (false, error.filter(|_| state.enabled)));
        if began.elapsed() > STEADY || !failed {
            pause = FIRST_PAUSE;
        }
        if failed {
            changes.mark_unchanged();
            stop.run_until_cancelled(tokio::time::timeout(jittered(pause), changes.changed())).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

/// Ends well only when it is no longer wanted.
async fn connect(app: &Arc<App>, unwanted: impl Future<Output = ()>) -> anyhow::Result<()> {
    let (relay, mut unwanted) = (&app.relay, std::pin::pin!(unwanted));
    let reach = relay.reach().await?;
    let socket = tokio::select! {
        socket = dial::dial(&reach) => socket?,
        () = &mut unwanted => return Ok(()),
    };
    tracing::info!(relay = %reach.url, "connected to the relay");
    relay.change(|state| (state.connected, state.error) = (true, None));
    streams::carry(app, reach.identity, socket, relay.ping_every, unwanted).await
}

/// Within a quarter either way, so that a relay's hosts don't all come back at once.
fn jittered(pause: Duration) -> Duration {
    let [chance] = random_bytes();
    pause.mul_f64(0.75 + f64::from(chance) / 510.0)
}
