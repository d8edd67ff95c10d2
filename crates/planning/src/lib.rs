//! Requirements with their start gate, and dispatch. This crate knows no transport.

mod requirements;

pub use requirements::RequirementService;
