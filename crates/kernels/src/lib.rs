//! Finds, starts and talks to Jupyter kernels.
//!
//! A [`Spec`] names an installed kernel, and a [`Launch`] starts it as a [`Kernel`], which runs one cell at a time.
//! `message` is Jupyter's wire format and `zmtp` the transport under it.

mod execution;
mod folder;
#[cfg(test)]
mod fuzz;
mod kernel;
mod launch;
mod message;
mod process;
mod spec;
mod zmtp;

pub use execution::{Outcome, Step};
pub use folder::sweep;
pub use kernel::Kernel;
pub use launch::Launch;
pub use process::Died;
pub use spec::{Spec, install_command};
