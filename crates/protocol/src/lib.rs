//! Wire types and the op table: the source of the JSON Schema, the TypeScript types and the op reference.
//!
//! This crate does no I/O. In a request, `null` means the same as leaving a field out, unless the field says otherwise.

macro_rules_attribute::attribute_alias! {
    #[apply(wire!)] =
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS))];
    #[apply(request!)] =
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema, ts_rs::TS), ts(optional_fields = nullable))];
}

mod actions;
mod agents;
mod approvals;
mod artifacts;
mod codec;
mod connection;
mod devices;
mod dispatches;
mod engines;
mod error;
mod event;
mod files;
mod gateway;
#[cfg(test)]
mod generate;
mod health;
mod http;
mod image;
mod inbox;
pub mod limits;
mod mcp;
mod messages;
mod notebook;
mod plans;
mod projects;
mod relay;
mod requirements;
mod sandbox;
mod schedules;
mod search;
mod sessions;
mod skills;
mod table;
mod terminals;
pub mod text;
mod transcript;
mod tui;
mod turns;
mod uploads;
mod usage;

pub use actions::*;
pub use agents::*;
pub use approvals::*;
pub use artifacts::*;
pub use codec::{Envelope, encode, encode_event, encode_op};
pub use connection::*;
pub use devices::*;
pub use dispatches::*;
pub use engines::*;
pub use error::{Error, ErrorCode, ErrorFrame, Result};
pub use event::*;
pub use files::*;
pub use gateway::*;
pub use health::*;
pub use http::*;
pub use image::image_mime;
pub use inbox::*;
pub use mcp::*;
pub use messages::*;
pub use notebook::*;
pub use plans::*;
pub use projects::*;
pub use relay::*;
pub use requirements::*;
pub use sandbox::*;
pub use schedules::*;
pub use search::*;
pub use sessions::*;
pub use skills::*;
pub use table::{Access, Frame, Op, Request, Role};
pub use terminals::*;
pub use transcript::*;
pub use tui::*;
pub use turns::*;
pub use uploads::*;
pub use usage::*;

/// The protocol version that `hello` announces.
pub const PROTOCOL: u32 = 2;

fn is_false(value: &bool) -> bool {
    !value
}

/// Reads a field for which `null` differs from absence.
fn nullable<'de, T: serde::Deserialize<'de>, D: serde::Deserializer<'de>>(
    field: D,
) -> std::result::Result<Option<Option<T>>, D::Error> {
    serde::Deserialize::deserialize(field).map(Some)
}
