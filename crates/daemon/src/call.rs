//! One request, and the ways of answering it.

pub(crate) use jucode_outbox::Call;
