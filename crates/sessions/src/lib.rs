//! Session actors: admission, the queue, turns, approvals, attendance, cursors, titles and the usage ledger.
//!
//! What every engine needs lives here, once. This crate never knows which engine a session holds, nor any transport.

mod actions;
mod activity;
mod actor;
mod catalog;
mod gate;
mod images;
mod ledger;
mod legacy;
mod listing;
mod mailboxes;
mod news;
mod outputs;
mod policy;
mod program;
mod recorder;
mod saved;
mod service;
mod shared;
mod state;
mod stream;
mod titles;
mod transcript;
mod unfinished;

pub use news::{Happening, News};
pub use policy::SessionPolicy;
pub use service::SessionService;
