//! Finds the branch of a saved conversation that is in force. The file is a tree, and may be far larger than memory.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::Path,
};

use serde::{Deserialize, de::IgnoredAny};

use super::entry::{Entry, parse};

/// A longer line is skipped.
const LINE_BYTES: u64 = 32 << 20;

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

struct Lines {
    file: BufReader<File>,
    line: Vec<u8>,
}

impl Lines {
    fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { file: BufReader::with_capacity(64 << 10, File::open(path)?), line: Vec::new() })
    }

    /// Reads the next line, and returns how far that moved: 0 at the end.
    fn advance(&mut self) -> io::Result<u64> {
        self.line.clear();
        let mut length = self.file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut self.line)? as u64;
        if length == LINE_BYTES && !self.line.ends_with(b"\n") {
            self.line.clear();
            length += self.file.skip_until(b'\n')? as u64;
        }
        Ok(length)
    }
}

/// Whether the file holds a message.
pub(crate) fn can_resume(path: &Path) -> bool {
    // If it can't be read, Claude Code will say why.
    let Ok(mut lines) = Lines::open(path) else { return true };
    while let Ok(1..) = lines.advance() {
        if parse::<Link>(&lines.line).is_some_and(|link| link.kind == "user" || link.kind == "assistant") {
            return true;
        }
    }
    false
}

/// Visits the messages that lead to the newest, oldest first. Only a subagent's own file has it on a sidechain.
pub(super) fn walk(path: &Path, sidechain: bool, mut visit: impl FnMut(Entry)) -> io::Result<()> {
    let mut lines = Lines::open(path)?;
    let nodes = index(&mut lines, sidechain)?;
    for (node, _) in nodes.iter().zip(branch(&nodes)).filter(|(node, on)| *on && node.role != Role::Unseen) {
        lines.file.seek(SeekFrom::Start(node.offset))?;
        lines.advance()?;
        Entry::of(&lines.line).into_iter().for_each(&mut visit);
    }
    Ok(())
}

fn index(lines: &mut Lines, sidechain: bool) -> io::Result<Vec<Node>> {
    let (mut nodes, mut places, mut end) = (Vec::new(), HashMap::new(), 0);
    let hasher = RandomState::new();
    while let length @ 1.. = lines.advance()? {
        end += length;
        let Some(link) = parse::<Link>(&lines.line) else { continue };
        let id = hasher.hash_one(&link.uuid);
        if (link.is_sidechain == Some(true) && !sidechain) || places.contains_key(&id) {
            continue;
        }
        // Where the parent's line is damaged, the line before is the best guess.
        let place = |parent| places.get(&hasher.hash_one(parent)).copied().or(nodes.len().checked_sub(1));
        let parent = link.parent_uuid.as_ref().or(link.logical_parent_uuid.as_ref()).and_then(place);
        places.insert(id, nodes.len());
        nodes.push(Node { offset: end - length, parent, role: link.role(&hasher) });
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
