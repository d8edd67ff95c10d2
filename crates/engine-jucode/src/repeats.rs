//! Notices a model that keeps making the same call with the same error.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use jucode_engine::{ToolResult, ToolStatus};
use jucode_protocol::text::tail;
use serde_json::Value;

const MAX_REPEATS: u32 = 3;
const QUOTED_BYTES: usize = 300;

/// The errors since the last call that worked.
#[derive(Default)]
pub(crate) struct Repeats {
    hasher: RandomState,
    counts: HashMap<u64, u32>,
}

impl Repeats {
    /// Counts a result, and says why the turn should pause if it should.
    pub(crate) fn note(&mut self, arguments: &str, result: &ToolResult) -> Option<String> {
        if result.status != ToolStatus::Error {
            self.counts.clear();
            return None;
        }
        let output = result.for_model.as_deref().unwrap_or(&result.text);
        let fields = serde_json::from_str::<Value>(arguments).map_err(|_| arguments);
        let count = self.counts.entry(self.hasher.hash_one((&result.tool, fields, output))).or_default();
        *count += 1;
        (*count >= MAX_REPEATS).then(|| {
            let (tool, error) = (&result.tool, tail(output.trim(), QUOTED_BYTES));
            format!(
                "Paused: the same `{tool}` call failed {MAX_REPEATS} times in the same way. Say how to go on.\n{error}"
            )
        })
    }
}
