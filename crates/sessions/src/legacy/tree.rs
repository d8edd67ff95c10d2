//! Reads `<id>.jsonl`: a tree of entries, and which leaf the conversation stands at.

use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use jucode_protocol::Result;
use jucode_store::Log;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// Each branch is converted from its root, so only so many of the newest are taken beside the current one.
const MAX_OTHER_BRANCHES: usize = 64;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Snapshot {
        session: State,
    },
    Entry {
        entry: Entry,
    },
    State {
        state: State,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
struct State {
    #[serde(default)]
    entries: Vec<Entry>,
    /// Null is a conversation that was wound back to its start.
    #[serde(default, deserialize_with = "present")]
    leaf_id: Option<Option<u64>>,
}

fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<u64>>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

#[derive(Deserialize)]
pub(super) struct Entry {
    pub(super) id: u64,
    parent_id: Option<u64>,
    pub(super) kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Kind {
    User {
        content: String,
    },
    UserImage {
        paths: Vec<String>,
    },
    ResponseItem {
        item: Value,
    },
    ToolOutput {
        call_id: String,
        name: String,
        output: String,
    },
    Branch {
        label: Option<String>,
    },
    PinnedSkill {
        name: String,
        content: String,
    },
    GoalContext {
        content: String,
    },
    Compaction {
        summary: String,
        replaced_through: Option<u64>,
    },
    #[serde(other)]
    Other,
}

#[derive(Default)]
pub(super) struct Tree {
    entries: BTreeMap<u64, Entry>,
    leaf: Option<u64>,
}

impl Tree {
    /// An unfinished last line is left out. Damage above it is an error that names the file and the line.
    pub(super) fn read(source: &Path) -> Result<Self> {
        let (mut tree, mut damage) = (Self::default(), None);
        Log::new(source.to_owned()).read(|line| match line {
            Ok(Line::Snapshot { session }) => {
                // It stands for all before it, damage included.
                (tree, damage) = (Self::default(), None);
                tree.enter(session);
            }
            Ok(Line::State { state }) => tree.enter(state),
            Ok(Line::Entry { entry }) => tree.add(entry),
            Ok(Line::Unknown) => {}
            Err(error) => drop(damage.get_or_insert(error)),
        })?;
        damage.map_or(Ok(()), Err)?;
        Ok(tree)
    }

    fn add(&mut self, entry: Entry) {
        self.leaf = Some(entry.id);
        self.entries.insert(entry.id, entry);
    }

    fn enter(&mut self, state: State) {
        state.entries.into_iter().for_each(|entry| self.add(entry));
        // A leaf that was never written must not hide what was.
        if let Some(leaf) = state.leaf_id.filter(|leaf| leaf.is_none_or(|id| self.entries.contains_key(&id))) {
            self.leaf = leaf;
        }
    }

    pub(super) fn current_branch(&self) -> Vec<&Entry> {
        self.branch(self.leaf)
    }

    /// Oldest first.
    pub(super) fn other_branches(&self) -> impl Iterator<Item = Vec<&Entry>> {
        let parents: HashSet<u64> = self.entries.values().filter_map(|entry| entry.parent_id).collect();
        let leaves = self.entries.keys().filter(|&&id| !parents.contains(&id) && Some(id) != self.leaf);
        let newest: Vec<_> = leaves.rev().take(MAX_OTHER_BRANCHES).collect();
        newest.into_iter().rev().map(|&leaf| self.branch(Some(leaf)))
    }

    /// From the root, or from where the way to it breaks off or runs in a circle.
    fn branch(&self, mut next: Option<u64>) -> Vec<&Entry> {
        let (mut branch, mut seen) = (Vec::new(), HashSet::new());
        while let Some(entry) = next.filter(|&id| seen.insert(id)).and_then(|id| self.entries.get(&id)) {
            next = entry.parent_id;
            branch.push(entry);
        }
        branch.reverse();
        branch
    }
}
