//! Conversations that earlier JuCode programs saved, under `sessions/<hash of the directory>/`.
//!
//! One becomes a journal when it is first read. Its own files stay as they are.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use jucode_config::Home;
use jucode_engine::{Folder, Input, Record, Reply, ToolResult};
use jucode_protocol::{Result, SessionId};
use jucode_store::{Durability, Error, Journal, Log, create_private_dir, random_hex, sync_dir};
use serde::Deserialize;
use serde_json::Value;

use crate::{catalog::BUILT_IN, images};

/// `<id>.json`.
#[derive(Deserialize)]
pub(crate) struct Summary {
    pub(crate) id: SessionId,
    pub(crate) label: Option<String>,
    /// In seconds.
    #[serde(default)]
    pub(crate) updated_at: u64,
    pub(crate) entries_count: Option<u64>,
}

/// A line of `<id>.jsonl`.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    Snapshot {
        session: Tree,
    },
    Entry {
        entry: Entry,
    },
    State {
        state: Tree,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
struct Tree {
    #[serde(default)]
    entries: Vec<Entry>,
    leaf_id: Option<u64>,
}

#[derive(Deserialize)]
struct Entry {
    id: u64,
    parent_id: Option<u64>,
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Kind {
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
        label: String,
    },
    #[serde(other)]
    Other,
}

fn directory(home: &Home, cwd: &str) -> PathBuf {
    let fnv1a = cwd
        .bytes()
        .fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    home.sessions().join(format!("{fnv1a:016x}"))
}

fn entries_file(home: &Home, cwd: &str, session: &SessionId) -> PathBuf {
    directory(home, cwd).join(format!("{session}.jsonl"))
}

pub(crate) fn exists(home: &Home, cwd: &str, session: &SessionId) -> bool {
    entries_file(home, cwd, session).is_file()
}

pub(crate) fn list(home: &Home, cwd: &str) -> Vec<Summary> {
    let files = fs::read_dir(directory(home, cwd)).into_iter().flatten().flatten().map(|file| file.path());
    files
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .filter_map(|path| summary(&path))
        .collect()
}

fn summary(path: &Path) -> Option<Summary> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Removes a conversation's files, which would otherwise bring a deleted session back.
pub(crate) fn erase(home: &Home, cwd: &str, session: &SessionId) -> Result<()> {
    let entries = entries_file(home, cwd, session);
    for path in [entries.with_extension("json"), entries].iter().filter(|path| path.exists()) {
        fs::remove_file(path).map_err(Error::io("remove", path))?;
    }
    Ok(())
}

/// Gives a session a journal made from its old files, if it has those and no journal.
pub(crate) fn import(home: &Home, cwd: &str, session: &SessionId) -> Result<()> {
    let (folder, source) = (Folder::of(home, session), entries_file(home, cwd, session));
    if folder.journal().exists() || !source.is_file() {
        return Ok(());
    }
    let mut records = vec![Record::Session {
        session_id: session.clone(),
        workspace: cwd.to_owned(),
        engine: BUILT_IN.to_owned(),
        agent: None,
    }];
    for kind in current_branch(&source)? {
        match (kind, records.last_mut()) {
            (Kind::UserImage { paths }, Some(Record::User(input))) => {
                input.images.extend(images::attach(home, &folder, cwd, &paths)?.0);
            }
            (kind, _) => records.extend(convert(kind, records.len() as u64)),
        }
    }

    // Linked into place whole, so that neither a crash nor a second reader leaves half a conversation.
    create_private_dir(folder.path())?;
    let staged = folder.path().join(format!("import-{}", random_hex(4)));
    Journal::open::<Record>(staged.clone(), session.clone(), jucode_config::redact, drop)?
        .append(&records, Durability::Synced)?;
    if let Some(summary) = summary(&source.with_extension("json")) {
        // The list's `updated_at` is the journal's time.
        let saved_at = UNIX_EPOCH.checked_add(Duration::from_secs(summary.updated_at)).unwrap_or(UNIX_EPOCH);
        let _ = fs::File::open(&staged).and_then(|file| file.set_modified(saved_at));
    }
    let linked = fs::hard_link(&staged, folder.journal());
    let _ = fs::remove_file(&staged);
    if !folder.journal().exists() {
        linked.map_err(Error::io("create", &folder.journal()))?;
    }
    Ok(sync_dir(folder.path())?)
}

/// The entries from the root to the current leaf.
fn current_branch(source: &Path) -> Result<Vec<Kind>> {
    let (mut entries, mut leaf, mut damage) = (HashMap::new(), None, None);
    Log::new(source.to_owned()).read(|line| match line {
        Ok(Line::Snapshot { session: tree } | Line::State { state: tree }) => {
            entries.extend(tree.entries.into_iter().map(|entry| (entry.id, entry)));
            leaf = tree.leaf_id;
        }
        Ok(Line::Entry { entry }) => {
            leaf = Some(entry.id);
            entries.insert(entry.id, entry);
        }
        Ok(Line::Unknown) => {}
        Err(error) => drop(damage.get_or_insert(error)),
    })?;
    damage.map_or(Ok(()), Err)?;
    let mut branch = Vec::new();
    while let Some(entry) = leaf.and_then(|id| entries.remove(&id)) {
        leaf = entry.parent_id;
        branch.push(entry.kind);
    }
    branch.reverse();
    Ok(branch)
}

fn convert(kind: Kind, last_seq: u64) -> Option<Record> {
    Some(match kind {
        Kind::User { content } => Record::User(Input::imported(content)),
        Kind::ResponseItem { item } if item["type"] == "message" || item["role"] == "assistant" => {
            let parts = item["content"].as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
            Record::Reply(Reply { text: parts.chain(item["content"].as_str()).collect(), ..Reply::default() })
        }
        Kind::ToolOutput { call_id, name, output } => {
            Record::ToolFinished(ToolResult { call_id, tool: name, text: output, ..ToolResult::default() })
        }
        Kind::Branch { label } => Record::Branch { from: last_seq, label },
        Kind::ResponseItem { .. } | Kind::UserImage { .. } | Kind::Other => return None,
    })
}
