//! Reads repositories through the `git` program, without trusting them.

mod command;
mod diff;
mod new_file;
mod repository;
mod status;

pub(crate) use command::Git;
pub(crate) use repository::{Repository, excluded, literal, secrets_in};
