//! The conversations that Codex has saved, read from its files with no process.

mod rollout;

use std::{
    collections::HashMap,
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use jucode_config::Home;
use jucode_engine::{
    Archive, Record, SavedConversation, Wanted,
    child::{saved::Lines, variable},
};
use jucode_protocol::{ProgramOptions, Result, SessionId};
use jucode_store::unix_ms;
use serde::Deserialize;
use serde_json::Value;

use self::rollout::Rollout;
use crate::{Codex, handshake::CLIENT_NAME};

/// The part of a file in which its first message is looked for. Codex's own instructions come before it.
const START_BYTES: u64 = 512 << 10;
/// The part of a file that names its directory.
const DIRECTORY_BYTES: u64 = 8 << 10;

/// The first line of a file.
#[derive(Deserialize)]
struct Header {
    payload: Meta,
}

#[derive(Deserialize)]
struct Meta {
    id: SessionId,
    cwd: PathBuf,
    #[serde(default)]
    source: Value,
    /// The client that began the thread.
    #[serde(default)]
    originator: String,
    model_provider: Option<String>,
}

impl Meta {
    fn is_spawned(&self) -> bool {
        ["subagent", "internal"].iter().any(|kind| self.source.get(kind).is_some())
    }
}

#[derive(Deserialize)]
struct Name {
    id: String,
    thread_name: String,
}

impl Archive for Codex {
    fn list(&self, home: &Home, cwd: &Path) -> Vec<SavedConversation> {
        let folder = codex_home(home, &ProgramOptions::default());
        let mut saved: Vec<_> = rollouts(&folder).filter_map(|path| summarize(&path, cwd)).collect();
        let mut names = if saved.is_empty() { HashMap::new() } else { names(&folder) };
        for conversation in &mut saved {
            conversation.title = names.remove(conversation.session.as_str()).or(conversation.title.take());
        }
        saved
    }

    fn read(&self, wanted: &Wanted) -> Result<Option<Vec<Record>>> {
        let Some(path) = rollout_of(&wanted.home, &wanted.program, &wanted.engine_session) else { return Ok(None) };
        let unreadable = || jucode_store::Error::io("read", &path);
        let file = File::open(&path).map_err(unreadable())?;
        let changed_at = file.metadata().and_then(|file| file.modified()).map_err(unreadable())?;
        let mut lines = Lines::new(file);
        if unix_ms(changed_at) <= wanted.changed_after
            || conversation_in(&mut lines, &wanted.cwd).as_ref() != Some(&wanted.engine_session)
        {
            return Ok(None);
        }
        let mut rollout = Rollout::new(&wanted.cwd);
        while let Some(line) = lines.read().map_err(unreadable())? {
            rollout.take(&line);
        }
        Ok(Some(rollout.into_records()))
    }

    /// The interface makes its thread as it starts, so that is the oldest of those since.
    fn begun_in_tui(&self, wanted: &Wanted) -> Option<SessionId> {
        let begun = |path: PathBuf| {
            let file = File::open(path).ok()?;
            (unix_ms(file.metadata().ok()?.modified().ok()?) >= wanted.changed_after).then_some(())?;
            let meta = header(&mut Lines::new(file))?;
            let made_at = made_at(&meta.id).filter(|&at| at >= wanted.changed_after)?;
            (meta.cwd == wanted.cwd && meta.originator != CLIENT_NAME && !meta.is_spawned())
                .then_some((made_at, meta.id))
        };
        let threads = rollouts(&codex_home(&wanted.home, &wanted.program)).filter_map(begun);
        threads.min_by_key(|(made_at, _)| *made_at).map(|(_, thread)| thread)
    }
}

/// A thread's id is a UUID that starts with its time, in milliseconds since 1970.
fn made_at(thread: &SessionId) -> Option<u64> {
    u64::from_str_radix(thread.as_str().replace('-', "").get(..12)?, 16).ok()
}

/// A thread's file, if it was ever saved.
pub(crate) fn rollout_of(home: &Home, program: &ProgramOptions, thread: &SessionId) -> Option<PathBuf> {
    let ending = format!("-{thread}.jsonl");
    rollouts(&codex_home(home, program)).find(|path| path.to_string_lossy().ends_with(&ending))
}

/// The provider that a saved thread is bound to.
pub(crate) fn provider_of(home: &Home, program: &ProgramOptions, thread: &SessionId) -> Option<String> {
    header(&mut Lines::new(fs::File::open(rollout_of(home, program, thread)?).ok()?))?.model_provider
}

pub(crate) fn codex_home(home: &Home, program: &ProgramOptions) -> PathBuf {
    variable(program, "CODEX_HOME").map_or_else(|| home.user().join(".codex"), PathBuf::from)
}

/// The files under `sessions/<year>/<month>/<day>`.
fn rollouts(codex_home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let inside = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let files = inside(codex_home.join("sessions")).flat_map(inside).flat_map(inside).flat_map(inside);
    files.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl") && path.is_file())
}

/// The id in a file's first line, unless it is a subagent's or another directory's.
fn conversation_in(lines: &mut Lines<impl Read>, cwd: &Path) -> Option<SessionId> {
    header(lines).filter(|meta| meta.cwd == cwd && !meta.is_spawned()).map(|meta| meta.id)
}

fn header(lines: &mut Lines<impl Read>) -> Option<Meta> {
    serde_json::from_str::<Header>(&lines.read().ok()??).ok().map(|header| header.payload)
}

/// As in Codex's own list, a thread with no message is left out.
fn summarize(path: &Path, cwd: &Path) -> Option<SavedConversation> {
    let (mut file, mut start) = (File::open(path).ok()?, Vec::new());
    // Most files are other directories', and that shows long before the first line ends.
    file.by_ref().take(DIRECTORY_BYTES).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).contains(&serde_json::to_string(cwd).ok()?).then_some(())?;
    let metadata = file.metadata().ok()?;
    let mut lines = Lines::new(start.as_slice().chain(file).take(START_BYTES));
    let session = conversation_in(&mut lines, cwd)?;
    let mut rollout = Rollout::new(cwd);
    while rollout.first_message.is_none()
        && let Ok(Some(line)) = lines.read()
    {
        rollout.take(&line);
    }
    let title = rollout.first_message;
    let updated_at = unix_ms(metadata.modified().ok()?);
    (title.is_some() || metadata.len() > START_BYTES).then_some(SavedConversation { session, title, updated_at })
}

/// By thread. A later line replaces an earlier one.
fn names(codex_home: &Path) -> HashMap<String, String> {
    let mut names = HashMap::new();
    let Ok(mut lines) = File::open(codex_home.join("session_index.jsonl")).map(Lines::new) else { return names };
    while let Ok(Some(line)) = lines.read() {
        names.extend(serde_json::from_str(&line).map(|Name { id, thread_name }| (id, thread_name)));
    }
    names.retain(|_, name| !name.is_empty());
    names
}
