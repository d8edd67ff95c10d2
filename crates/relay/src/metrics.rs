//! What `/metrics` shows: sums alone, and nothing of any one host or client.

use std::sync::atomic::Ordering::Relaxed;

use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::{ConstGauge, Gauge},
    },
    registry::Registry,
};

use crate::App;

type Counters = Family<[(&'static str, String); 2], Counter>;

#[derive(Default)]
pub(crate) struct Metrics {
    pub(crate) hosts: Gauge,
    pub(crate) streams: Gauge,
    /// To clients, and to hosts.
    messages: [Counter; 2],
    bytes: [Counter; 2],
    closes: Counters,
    pushes: Counters,
}

impl Metrics {
    pub(crate) fn passed(&self, bytes: usize, to_host: bool) {
        self.messages[usize::from(to_host)].inc();
        self.bytes[usize::from(to_host)].inc_by(bytes as u64);
    }

    pub(crate) fn closed(&self, party: &str, code: u16) {
        self.closes.get_or_create(&[("party", party.to_owned()), ("code", code.to_string())]).inc();
    }

    pub(crate) fn pushed(&self, provider: &str, status: u16) {
        self.pushes.get_or_create(&[("provider", provider.to_owned()), ("status", status.to_string())]).inc();
    }

    pub(crate) fn text(&self, app: &App) -> String {
        let mut all = Registry::with_prefix("jucode_relay");
        all.register("hosts", "Hosts that are connected", self.hosts.clone());
        all.register("streams", "Clients that are joined to a host", self.streams.clone());
        let backlog = app.hub.backlog_bytes.load(Relaxed) as i64;
        all.register("backlog_bytes", "What waits for slow clients", ConstGauge::new(backlog));
        if let Some(cluster) = &app.cluster {
            let is_connected = ConstGauge::new(i64::from(cluster.is_connected()));
            all.register("nats_connected", "Whether NATS is in reach", is_connected);
        }
        for (at, to) in ["client", "host"].into_iter().enumerate() {
            all.register(format!("to_{to}_messages"), format!("Messages passed to {to}s"), self.messages[at].clone());
            all.register(format!("to_{to}_bytes"), format!("Bytes passed to {to}s"), self.bytes[at].clone());
        }
        all.register("closes", "WebSockets that have ended", self.closes.clone());
        all.register("pushes", "Requests for a notification", self.pushes.clone());
        let mut text = String::new();
        // Writing to a string can't fail.
        let _ = encode(&mut text, &all);
        text
    }
}

/// Counts in a gauge for as long as it lives.
pub(crate) struct Open<'a>(&'a Gauge);

impl<'a> Open<'a> {
    pub(crate) fn count(gauge: &'a Gauge) -> Self {
        gauge.inc();
        Self(gauge)
    }
}

impl Drop for Open<'_> {
    fn drop(&mut self) {
        self.0.dec();
    }
}
