//! A session's cells, its kernels, and the one queue in front of them. This crate never knows a turn or an approval.
//!
//! A [`Notebook`] is the handle of a `runner`, which alone writes the session's `book` of cells. Reading needs neither.

mod book;
mod export;
mod handle;
mod installed;
mod observation;
mod outputs;
mod page;
mod replay;
mod runner;
mod terms;

pub use export::export;
pub use handle::{Asker, NewCell, Notebook, Order, Report, Setting};
pub use installed::{check_installed, installed};
pub use jucode_kernels::sweep;
pub use page::{check_known, read};
pub use terms::{CurrentTerms, Terms};
