//! What waits to be sent to each client.
