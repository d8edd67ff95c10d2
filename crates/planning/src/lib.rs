//! Requirements with their start gate, and dispatch. This crate knows no transport.

mod dispatch;
mod requirements;

pub use dispatch::{DispatchAlert, DispatchEvent, DispatchService};
pub use requirements::{Awaits, RequirementAlert, RequirementHost, RequirementService};
