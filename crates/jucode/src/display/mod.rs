//! What the commands print, and what they ask.

pub(crate) mod approvals;
pub(crate) mod card;
pub(crate) mod keyboard;
pub(crate) mod screen;
pub(crate) mod table;
pub(crate) mod text;
pub(crate) mod view;
