//! Finds the branch of a saved conversation that is in force. The file is a tree, and may be far larger than memory.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    hash::{BuildHasher, RandomState},
    io,
    path::Path,
};

use jucode_engine::child::saved::Lines;
use serde::{Deserialize, de::IgnoredAny};

use super::entry::Entry;

/// As much of a line as says where it belongs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Link {
    #[serde(rename = "type")]
    kind: String,
    uuid: String,
    parent_uuid: Option<String>,
    /// What a compaction has in place of a parent.
    logical_parent_uuid: Option<String>,
    is_sidechain: Option<bool>,
    message: Option<Named>,
    attachment: Option<Named>,
    tool_use_result: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Named {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

struct Node {
    offset: u64,
    parent: Option<usize>,
    role: Role,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    User,
    /// One block of the model's message, with a hash of that message's id.
    Assistant(u64),
    ToolResult,
    Unseen,
}

impl Link {
    fn of(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }

    fn role(&self, hasher: &RandomState) -> Role {
        let attached = self.attachment.as_ref().and_then(|attachment| attachment.kind.as_deref());
        let message = self.message.as_ref().and_then(|message| message.id.as_ref());
        match self.kind.as_str() {
            "user" if self.tool_use_result.is_some() => Role::ToolResult,
            "user" => Role::User,
            "attachment" if attached == Some("queued_command") => Role::User,
            "assistant" => Role::Assistant(hasher.hash_one(message.unwrap_or(&self.uuid))),
            _ => Role::Unseen,
        }
    }
}

/// Whether the file holds a message.
pub(crate) fn can_resume(path: &Path) -> bool {
    // If it can't be read, Claude Code will say why.
    let Ok(mut lines) = File::open(path).map(Lines::new) else { return true };
    while let Ok(Some(line)) = lines.read() {
        if Link::of(&line).is_some_and(|link| link.kind == "user" || link.kind == "assistant") {
            return true;
        }
    }
    false
}

/// Visits the messages that lead to the newest, oldest first. Only a subagent's own file has it on a sidechain.
pub(super) fn walk(path: &Path, sidechain: bool, mut visit: impl FnMut(Entry)) -> io::Result<()> {
    let mut lines = Lines::new(File::open(path)?);
    let nodes = index(&mut lines, sidechain)?;
    for (node, _) in nodes.iter().zip(branch(&nodes)).filter(|(node, on)| *on && node.role != Role::Unseen) {
        lines.read_at(node.offset)?.as_deref().and_then(Entry::of).into_iter().for_each(&mut visit);
    }
    Ok(())
}

fn index(lines: &mut Lines<File>, sidechain: bool) -> io::Result<Vec<Node>> {
    let (mut nodes, mut places, hasher) = (Vec::new(), HashMap::new(), RandomState::new());
    while let (offset, Some(line)) = (lines.offset(), lines.read()?) {
        let Some(link) = Link::of(&line) else { continue };
        let id = hasher.hash_one(&link.uuid);
        if (link.is_sidechain == Some(true) && !sidechain) || places.contains_key(&id) {
            continue;
        }
        // Where the parent's line is damaged, the line before is the best guess.
        let place = |parent| places.get(&hasher.hash_one(parent)).copied().or(nodes.len().checked_sub(1));
        let parent = link.parent_uuid.as_ref().or(link.logical_parent_uuid.as_ref()).and_then(place);
        places.insert(id, nodes.len());
        nodes.push(Node { offset, parent, role: link.role(&hasher) });
    }
    Ok(nodes)
}

/// For each node, whether it is part of the conversation.
fn branch(nodes: &[Node]) -> Vec<bool> {
    let (mut on, mut messages) = (vec![false; nodes.len()], HashSet::new());
    let newest = nodes.iter().rposition(|node| node.role != Role::Unseen);
    for at in std::iter::successors(newest, |&at| nodes[at].parent) {
        on[at] = true;
        if let Role::Assistant(message) = nodes[at].role {
            messages.insert(message);
        }
    }
    // Calls that ran side by side hang beside the chain, each with its result.
    for (at, node) in nodes.iter().enumerate() {
        on[at] |= match node.role {
            Role::Assistant(message) => messages.contains(&message),
            Role::ToolResult => node.parent.is_some_and(|parent| on[parent]),
            Role::User | Role::Unseen => false,
        };
    }
    on
}
