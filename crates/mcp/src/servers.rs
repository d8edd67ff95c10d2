//! The servers of one session.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use jucode_config::{Home, McpSettings};
use jucode_process::Scope;
use jucode_protocol::McpServer;
use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::connection;
use crate::offer::{self, Offered};
use crate::server::{Bells, Server, State};

/// How a session starts its servers' programs.
pub struct Launch {
    /// For a `~` in a command.
    pub home: Home,
    /// Where they work.
    pub cwd: PathBuf,
    /// Who owns them.
    pub processes: Scope,
    /// The variables that they do not inherit.
    pub key_variables: Vec<String>,
}

/// A session's servers, which end when it is dropped. With none, it has no task.
#[derive(Default)]
pub struct Servers {
    slots: Mutex<Vec<Slot>>,
    /// How many tools the model has beside these.
    other_tools: AtomicUsize,
    bells: Arc<Bells>,
}

struct Slot {
    server: Arc<Server>,
    launch: Arc<Launch>,
    _task: Option<AbortOnDropHandle<()>>,
}

impl Servers {
    /// Makes these the session's servers. One whose settings are the same keeps its connection.
    pub fn configure(&self, wanted: Vec<McpSettings>, launch: &Arc<Launch>) {
        let mut slots = self.slots.lock();
        let mut old = std::mem::take(&mut *slots);
        for settings in wanted {
            slots.push(match old.iter().position(|slot| slot.server.settings == settings) {
                Some(same) => old.swap_remove(same),
                None => self.start(settings, launch.clone()),
            });
        }
        self.bells.settled.notify_waiters();
    }

    /// Starts a server anew; false if there is none with this name.
    pub fn reconnect(&self, name: &str) -> bool {
        self.restart(|server| server.settings.name == name)
    }

    /// Starts a server anew if it has failed.
    pub fn retry(&self, name: &str) {
        self.restart(|server| server.settings.name == name && matches!(server.state(), State::Failed { .. }));
    }

    /// Starts the servers anew that worked and were then lost. One that never worked stays failed.
    pub fn revive(&self) {
        if self.restart(|server| matches!(server.state(), State::Failed { had_connected: true, .. })) {
            self.bells.changed.notify_one();
        }
    }

    fn restart(&self, chosen: impl Fn(&Server) -> bool) -> bool {
        let mut any = false;
        for slot in self.slots.lock().iter_mut().filter(|slot| chosen(&slot.server)) {
            *slot = self.start(slot.server.settings.clone(), slot.launch.clone());
            any = true;
        }
        self.bells.settled.notify_waiters();
        any
    }

    fn start(&self, settings: McpSettings, launch: Arc<Launch>) -> Slot {
        let server = Arc::new(Server::new(settings, self.bells.clone()));
        let keep = || AbortOnDropHandle::new(tokio::spawn(connection::keep(server.clone(), launch.clone())));
        Slot { _task: server.settings.enabled.then(keep), server, launch }
    }

    /// Waits until a server has connected, failed or changed its tools. It is for one waiter.
    pub async fn changed(&self) {
        self.bells.changed.notified().await;
    }

    /// Waits for the tool lists that are on their way, but only in the first moments of each.
    pub async fn settled(&self) {
        let begun = Instant::now();
        let awaited = |server: Arc<Server>| Some((server.awaited_until().filter(|until| *until > begun)?, server));
        // Only those awaited now, so that servers that keep changing can't take turns at holding up the session.
        for (until, server) in self.all().into_iter().filter_map(awaited).collect::<Vec<_>>() {
            loop {
                let settled = self.bells.settled.notified();
                let is_over = server.awaited_until() != Some(until) || !self.has(&server);
                if is_over || tokio::time::timeout_at(until, settled).await.is_err() {
                    break;
                }
            }
        }
    }

    /// Says how many tools the model has beside these, which count towards the limit.
    pub fn stand_beside(&self, other_tools: usize) {
        self.other_tools.store(other_tools, Ordering::Relaxed);
    }

    /// The tools that the model may call now.
    pub fn tools(&self) -> Vec<Offered> {
        offer::offer(&self.all(), self.other_tools.load(Ordering::Relaxed)).1
    }

    /// The rows of `mcp_servers`.
    pub fn status(&self) -> Vec<McpServer> {
        offer::offer(&self.all(), self.other_tools.load(Ordering::Relaxed)).0
    }

    fn has(&self, server: &Arc<Server>) -> bool {
        self.slots.lock().iter().any(|slot| Arc::ptr_eq(&slot.server, server))
    }

    fn all(&self) -> Vec<Arc<Server>> {
        self.slots.lock().iter().map(|slot| slot.server.clone()).collect()
    }
}
