//! All that a session keeps of its context between turns.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use jucode_engine::MessageCheck;
use jucode_protocol::Error;

#[derive(Default)]
pub(crate) struct Gauges {
    /// The session admits no longer message. It changes with the model.
    longest_message: Arc<AtomicUsize>,
    /// The bytes that the last turn added to the instructions.
    added: AtomicUsize,
    /// A command has changed the context since the running turn read it.
    rewritten: AtomicBool,
}

impl Gauges {
    pub(crate) fn note_added(&self, bytes: usize) {
        self.added.store(bytes, Relaxed);
    }

    pub(crate) fn added(&self) -> usize {
        self.added.load(Relaxed)
    }

    pub(super) fn note_rewrite(&self) {
        self.rewritten.store(true, Relaxed);
    }

    pub(super) fn take_rewrite(&self) -> bool {
        self.rewritten.swap(false, Relaxed)
    }

    pub(crate) fn limit_messages(&self, bytes: usize) {
        self.longest_message.store(bytes, Relaxed);
    }

    pub(crate) fn message_check(&self) -> MessageCheck {
        let longest = self.longest_message.clone();
        Box::new(move |text| match longest.load(Relaxed) {
            most if text.len() <= most => Ok(()),
            0 => Err(Error::too_large(
                "the instructions and tools alone fill this model's context: choose another with /model, \
                 or raise its context_window in config.json",
            )),
            most => Err(Error::too_large(format!(
                "this message has {} bytes, and the model's context has room for {most}: put the text in a file for \
                 the agent to read, or choose a model with a larger window",
                text.len()
            ))),
        })
    }
}
