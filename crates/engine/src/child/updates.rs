//! Spaces out `tool_update` events. Each replaces the one before, so of a flood only the latest matters.

use std::{collections::BTreeMap, mem, time::Duration};

use jucode_protocol::Event;
use tokio::time::Instant;

const GAP: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct Updates {
    /// By call.
    held: BTreeMap<String, Event>,
    /// Until then, updates are held.
    pub(super) due: Option<Instant>,
}

impl Updates {
    /// The event, unless it is an update that comes too soon after another.
    pub(super) fn pass(&mut self, event: Event) -> Option<Event> {
        match &event {
            Event::ToolUpdate { call_id, .. } if self.due.is_some() => {
                self.held.insert(call_id.clone(), event);
                return None;
            }
            Event::ToolUpdate { .. } => self.due = Some(Instant::now() + GAP),
            Event::ToolOutput { call_id, .. } => self.forget(call_id),
            _ => {}
        }
        Some(event)
    }

    /// No update may follow the end of its call.
    pub(super) fn forget(&mut self, call_id: &str) {
        self.held.remove(call_id);
    }

    pub(super) fn release(&mut self) -> impl Iterator<Item = Event> + use<> {
        self.due = (!self.held.is_empty()).then(|| Instant::now() + GAP);
        mem::take(&mut self.held).into_values()
    }
}
