//! A scripted model, a fault proxy and a daemon in a temporary home.
//!
//! Everything here panics when something is amiss, and no wait lasts longer than [`PATIENCE`].

#![allow(clippy::unwrap_used, clippy::expect_used, reason = "a panic is how a test fails")]

mod binary;
mod client;
mod daemon;
mod engines;
mod fault_proxy;
mod forward_proxy;
mod fuzz;
mod gateway;
mod http;
pub mod measure;
mod model;
mod phone;
mod processes;
mod puppet;
mod push_service;
mod relay;
mod relay_peer;
mod router;
mod script;
mod tls;
mod wait;

pub use client::{Client, contains, text_of};
pub use daemon::{API_KEY, Daemon};
pub use engines::real_engines;
pub use fault_proxy::FaultProxy;
pub use forward_proxy::ForwardProxy;
pub use fuzz::Fuzzer;
pub use gateway::Gateway;
pub use http::Response;
pub use model::{Recorded, ScriptedModel, USAGE, Usage};
pub use phone::Phone;
pub use processes::Process;
pub use puppet::{Puppet, PuppetProcess};
pub use push_service::{Push, PushService};
pub use relay::{Nats, Relay};
pub use relay_peer::{HostKey, RelayPeer};
pub use router::{Decision, ScriptedRouter};
pub use rustix::process::Signal;
pub use script::*;
pub use tls::TlsFront;
pub use wait::{PATIENCE, eventually, within};
