//! Child process trees, their environment and their end.
