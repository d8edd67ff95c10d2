//! Requirements with their start gate, and dispatch. This crate knows no transport.

mod dispatch;
mod requirements;

pub use dispatch::{DispatchAlert, DispatchEvent, DispatchService};
pub use requirements::{Awaits, RequirementAlert, RequirementHost, RequirementService};

/// Earlier programs and models write null for a field that they leave out.
fn drop_nulls(object: &mut serde_json::Value) {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
}
