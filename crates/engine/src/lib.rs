//! The contract between a session and its engine.
