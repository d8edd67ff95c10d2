//! Session actors: admission, the queue, turns, approvals, attendance, cursors, titles and the usage ledger.
//!
//! What every engine needs lives here, once. This crate never knows which engine a session holds, nor any transport.

mod actions;
mod activity;
mod actor;
mod board;
mod catalog;
mod census;
mod comments;
mod course;
mod embedded;
mod for_agents;
mod gate;
mod handover;
mod hold;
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
mod results;
mod saved;
mod search;
mod service;
mod shared;
mod state;
mod stream;
mod titles;
mod trace;
mod transcript;
mod tree;
mod unfinished;

pub use actor::SessionOp;
pub use actor::tui::{OpenTerminal, TuiStart};
pub use census::Census;
pub use course::Course;
pub use embedded::{Embedded, LastTurn, Recap, Resume, Standing};
pub use for_agents::{Bill, Delivery, Taken};
pub use hold::{GateMessage, Glance};
pub use news::{Happening, News};
pub use policy::{AgentTerms, SessionPolicy};
pub use service::SessionService;
