//! Streaming clients of the model APIs.
