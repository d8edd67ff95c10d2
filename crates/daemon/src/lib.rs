//! The server: connections, rights and wiring.
