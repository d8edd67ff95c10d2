//! Append logs, atomic documents and session journals.
