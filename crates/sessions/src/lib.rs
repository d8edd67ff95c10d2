//! Session actors: admission, turns, approvals and delivery.
