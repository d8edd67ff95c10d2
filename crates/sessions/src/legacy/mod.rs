//! Conversations that earlier JuCode programs saved, under `sessions/<hash of the directory>/`.
//!
//! One becomes a journal when it is first read. Its own files are never changed, not even when it is deleted.

mod convert;
mod notes;
mod tree;

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use jucode_config::{Home, redact};
use jucode_engine::{Folder, Record};
use jucode_protocol::{Result, SessionId};
use jucode_store::{Durability, Error, Journal, create_private_dir, random_hex, sync_dir, unix_ms, write_atomic};
use serde_json::Value;

use self::{convert::Converter, tree::Tree};
use crate::{catalog::BUILT_IN, titles};

/// What `<id>.json` says, or else what the file system does.
pub(crate) struct Summary {
    pub(crate) id: SessionId,
    pub(crate) label: Option<String>,
    /// In seconds.
    pub(crate) updated_at: u64,
    pub(crate) entries_count: Option<u64>,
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

fn deletion_mark(home: &Home, session: &SessionId) -> PathBuf {
    home.daemon().join("deleted").join(session.as_str())
}

pub(crate) fn exists(home: &Home, cwd: &str, session: &SessionId) -> bool {
    entries_file(home, cwd, session).is_file() && !deletion_mark(home, session).exists()
}

pub(crate) fn list(home: &Home, cwd: &str) -> Vec<Summary> {
    let files = fs::read_dir(directory(home, cwd)).into_iter().flatten().flatten();
    let id = |name: &str| name.strip_suffix(".jsonl").or(name.strip_suffix(".json")).map(str::to_owned);
    let ids: BTreeSet<String> = files.filter_map(|file| id(file.file_name().to_str()?)).collect();
    let ids = ids.into_iter().filter_map(|id| id.parse().ok()).filter(|id| !deletion_mark(home, id).exists());
    ids.filter_map(|id| summary(&entries_file(home, cwd, &id), id)).collect()
}

fn summary(entries: &Path, id: SessionId) -> Option<Summary> {
    let read = |path: PathBuf| serde_json::from_slice(&fs::read(path).ok()?).ok();
    let saved: Value =
        Some(entries.with_extension("json")).filter(|it| it.is_file()).and_then(read).unwrap_or_default();
    let written_at = || Some(unix_ms(fs::metadata(entries).ok()?.modified().ok()?) / 1000);
    Some(Summary {
        id,
        label: saved["label"].as_str().and_then(titles::first_line),
        updated_at: saved["updated_at"].as_u64().or_else(written_at)?,
        entries_count: saved["entries_count"].as_u64(),
    })
}

/// Keeps a deleted session's old files from bringing it back.
pub(crate) fn erase(home: &Home, cwd: &str, session: &SessionId) -> Result<()> {
    let mark = deletion_mark(home, session);
    if let Some(marks) = mark.parent().filter(|_| exists(home, cwd, session)) {
        create_private_dir(marks)?;
        write_atomic(&mark, b"")?;
    }
    Ok(())
}

/// Gives a session a journal made from its old files, if it has those and no journal.
pub(crate) fn import(home: &Home, cwd: &str, session: &SessionId) -> Result<()> {
    let (folder, source) = (Folder::of(home, session), entries_file(home, cwd, session));
    if folder.journal().exists() || !exists(home, cwd, session) {
        return Ok(());
    }
    let tree = Tree::read(&source)?;
    let (session_id, workspace, engine) = (session.clone(), cwd.to_owned(), BUILT_IN.to_owned());
    let mut records = Branches::after(Record::Session { session_id, workspace, engine, agent: None });
    let mut converter = Converter::new(home, &folder, cwd);
    for branch in tree.other_branches().chain([tree.current_branch()]) {
        records.add(converter.convert(&branch)?);
    }

    create_private_dir(folder.path())?;
    if let Some(notes) = notes::of(&tree.current_branch()) {
        write_atomic(&folder.imported_notes(), redact(&notes).as_bytes())?;
    }
    // Linked into place whole, so that neither a crash nor a second reader leaves half a conversation.
    let staged = folder.path().join(format!("import-{}", random_hex(4)));
    Journal::open::<Record>(staged.clone(), session.clone(), redact, drop)?.append(&records.all, Durability::Synced)?;
    if let Some(summary) = summary(&source, session.clone()) {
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

/// A journal in the making. A record's `seq` is its place in `all`, counted from 1.
struct Branches {
    all: Vec<Record>,
    /// For a `seq`, those of the records that go on from it.
    followers: HashMap<usize, Vec<usize>>,
}

impl Branches {
    fn after(header: Record) -> Self {
        Self { all: vec![header], followers: HashMap::new() }
    }

    /// Makes this the current branch. What it shares with an earlier one is not written again.
    fn add(&mut self, branch: Vec<Record>) {
        let mut at = 1;
        for record in branch {
            let record = match record {
                Record::Branch { label, .. } => Record::Branch { from: at as u64, label },
                other => other,
            };
            at = match self.followers.get(&at).into_iter().flatten().find(|&&seq| self.all[seq - 1] == record) {
                Some(&known) => known,
                None => {
                    self.go_back_to(at);
                    self.all.push(record);
                    self.followers.entry(at).or_default().push(self.all.len());
                    self.all.len()
                }
            };
        }
        self.go_back_to(at);
    }

    fn go_back_to(&mut self, seq: usize) {
        if seq != self.all.len() {
            self.all.push(Record::Branch { from: seq as u64, label: String::new() });
        }
    }
}
