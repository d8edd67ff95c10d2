//! Append logs, atomic documents, session journals, and files' encodings. This crate never knows what a record means.
//!
//! A function that is not async blocks; call it through [`blocking`] from async code. What it creates is private to the user.

mod clock;
pub mod encoding;
mod error;
mod files;
mod journal;
mod lines;
mod log;
mod state_log;

use std::{
    any::Any,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering},
    },
};

use tokio::task::JoinHandle;

pub use clock::{now_ms, unix_ms};
pub use error::{Error, Result, is_for_lack_of_room};
pub use files::{FileLock, create_private_dir, private_file, resolve, sync_dir, write_atomic};
pub use journal::{Journal, JournalReader, Stored};
pub use log::{Durability, Log};
pub use state_log::{Fold, StateLog};

/// Runs disk work off the runtime's threads. A panic in it goes on in the caller.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match spawn_erased(Box::new(|| Box::new(work()))).await.map_err(|error| error.try_into_panic()) {
        Ok(value) => *value.downcast().unwrap_or_else(|_| unreachable!("the work returns a T")),
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and will drop the caller.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Not generic: a task's code would be compiled anew for each of hundreds of callers, which comes to megabytes.
fn spawn_erased(work: Box<dyn FnOnce() -> Box<dyn Any + Send> + Send>) -> JoinHandle<Box<dyn Any + Send>> {
    tokio::task::spawn_blocking(work)
}

/// An id of the form `<prefix>-<milliseconds>-<counter>`.
pub fn timed_id(prefix: &str) -> String {
    // After a restart with the clock set back, a counter from 1 could repeat an id.
    static COUNTER: LazyLock<AtomicU64> = LazyLock::new(|| AtomicU64::new(u32::from_le_bytes(random_bytes()).into()));
    format!("{prefix}-{}-{}", now_ms(), COUNTER.fetch_add(1, Ordering::Relaxed))
}

/// So many bytes from the system's secure generator, in hex.
pub fn random_hex(bytes: usize) -> String {
    hex::encode(randomized(vec![0; bytes]))
}

/// Bytes from the system's secure generator.
pub fn random_bytes<const N: usize>() -> [u8; N] {
    randomized([0; N])
}

#[expect(clippy::expect_used, reason = "nothing is safe to do without randomness")]
fn randomized<T: AsMut<[u8]>>(mut bytes: T) -> T {
    getrandom::fill(bytes.as_mut()).expect("the system gives random bytes");
    bytes
}
