//! The home folder, config.json, auth.json and redaction.
