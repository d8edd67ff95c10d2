//! The user's account at the JuCode gateway: the login, its calls, and the proxy through which other engines use it.
//!
//! Nothing here runs, or is held in memory, until it is asked for.

mod account;
mod catalog;
mod error;
mod http;
mod proxy;
mod refresh;
mod sign_in;
mod usage;
mod web;

pub use account::Account;
pub use error::{Error, Result};
pub use proxy::{Forwarded, Holder, LatestTurn, Pass, Proxy};
pub use refresh::finish_refresh;
pub use sign_in::{SignIn, SignedOff};
pub use usage::Charge;
pub use web::FetchedPage;

/// Names the turn that a request to a model belongs to.
pub const TURN_HEADER: &str = "x-jucode-turn";
/// Names the group that bills a request to a model.
pub const GROUP_HEADER: &str = "x-jucode-group";
