//! A scripted model, a fault proxy and a daemon in a temporary home.
