//! What the commands print.

pub(crate) mod screen;
pub(crate) mod table;
pub(crate) mod text;
