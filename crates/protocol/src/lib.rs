//! Wire types and the op table.
