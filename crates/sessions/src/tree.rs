//! The messages of every branch of a journal, and where the conversation can go on from. Reading blocks.

use jucode_engine::{Folder, Origin, Record};
use jucode_protocol::{Checkpoint, Error, Result, TreeNode};
use jucode_store::{JournalReader, Stored};

use crate::titles;

/// Stands for the messages that follow no `/fork`.
pub(crate) const MAIN: &str = "main";

#[derive(Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    /// The node that the conversation goes on from.
    head: Option<usize>,
    /// From which `seq` on each node was the head.
    heads: Vec<(u64, Option<usize>)>,
    /// The `seq` of the journal's last record.
    pub(crate) last: u64,
}

pub(crate) struct Node {
    /// Of its record. Clients know it as the node's id.
    pub(crate) seq: u64,
    offset: u64,
    /// The last record that was written while it was the head.
    pub(crate) end: u64,
    parent: Option<usize>,
    /// The nearest fork among it and its ancestors.
    fork: Option<usize>,
    pub(crate) label: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Request,
    Automatic,
    Fork,
}

impl Tree {
    pub(crate) fn read(folder: &Folder) -> Result<Self> {
        let reader = JournalReader::open(&folder.journal())?;
        let last = reader.backward::<Record>(None)?.next().transpose()?.map_or(0, |stored| stored.seq);
        let mut tree = Self { last, ..Self::default() };
        for stored in reader.only(&["user", "branch"]).forward(0) {
            tree.add(stored?);
        }
        Ok(tree)
    }

    fn add(&mut self, Stored { seq, offset, record, .. }: Stored<Record>) {
        let (parent, label, kind) = match record {
            Record::User(input) => {
                let kind = if input.origin == Origin::Person { Kind::Request } else { Kind::Automatic };
                (self.head, titles::first_line(&input.text).unwrap_or_else(|| "(an image)".to_owned()), kind)
            }
            Record::Branch { from, label } => {
                let earlier = &self.heads[..self.heads.partition_point(|(since, _)| *since <= from)];
                (earlier.last().and_then(|(_, head)| *head), label, Kind::Fork)
            }
            _ => return,
        };
        self.end_head_at(seq.saturating_sub(1));
        self.head = parent;
        if !label.is_empty() {
            self.head = Some(self.nodes.len());
            let fork = if kind == Kind::Fork { self.head } else { parent.and_then(|parent| self.nodes[parent].fork) };
            self.nodes.push(Node { seq, offset, end: seq, parent, fork, label, kind });
        }
        self.heads.push((seq, self.head));
        self.end_head_at(self.last);
    }

    fn end_head_at(&mut self, seq: u64) {
        self.head.into_iter().for_each(|head| self.nodes[head].end = seq);
    }

    pub(crate) fn view(&self) -> Vec<TreeNode> {
        let shown = |(at, node): (usize, &Node)| TreeNode {
            id: node.seq.to_string(),
            parent_id: node.parent.map(|parent| self.nodes[parent].seq.to_string()),
            label: if node.kind == Kind::Fork { format!("branch: {}", node.label) } else { node.label.clone() },
            active: self.head == Some(at),
        };
        self.nodes.iter().enumerate().map(shown).collect()
    }

    /// What a person asked on the current branch, newest first.
    fn requests(&self) -> impl Iterator<Item = &Node> {
        let path = std::iter::successors(self.head, |&at| self.nodes[at].parent);
        path.map(|at| &self.nodes[at]).filter(|node| node.kind == Kind::Request)
    }

    pub(crate) fn checkpoints(&self) -> Vec<Checkpoint> {
        let shown = |(later, node): (usize, &Node)| Checkpoint {
            id: node.seq.to_string(),
            label: node.label.clone(),
            detail: if later == 0 { "the latest request".to_owned() } else { format!("{} requests back", later + 1) },
        };
        let mut items: Vec<_> = self.requests().enumerate().map(shown).collect();
        items.reverse();
        items
    }

    pub(crate) fn request(&self, id: &str) -> Result<&Node> {
        let found = self.requests().find(|node| node.seq.to_string() == id);
        found.ok_or_else(|| Error::not_found("this branch has no request with that id; /rewind lists them"))
    }

    /// A node by its id; by a branch's name, the node at which that branch was last left.
    pub(crate) fn find(&self, name: &str) -> Result<&Node> {
        let by_id = self.nodes.iter().find(|node| node.seq.to_string() == name);
        let fork = self.fork_named(name).map(Some).or((name == MAIN).then_some(None));
        let tip = |fork| self.nodes.iter().filter(|node| node.fork == fork).max_by_key(|node| node.end);
        let found = by_id.or_else(|| tip(fork?));
        found.ok_or_else(|| Error::not_found("no message or branch has that id or name; /tree lists them"))
    }

    pub(crate) fn has_branch(&self, name: &str) -> bool {
        name == MAIN || self.fork_named(name).is_some()
    }

    fn fork_named(&self, name: &str) -> Option<usize> {
        self.nodes.iter().rposition(|node| node.kind == Kind::Fork && node.label == name)
    }
}

impl Node {
    /// The whole of its message.
    pub(crate) fn text(&self, folder: &Folder) -> Result<String> {
        match JournalReader::open(&folder.journal())?.forward(self.offset).next().transpose()? {
            Some(Stored { record: Record::User(input), .. }) => Ok(input.text),
            _ => Err(Error::internal("the journal has changed while it was read")),
        }
    }
}
