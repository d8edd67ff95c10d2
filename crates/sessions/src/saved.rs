//! Finds the conversations on disk, whoever ran them. Every function blocks.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    fs,
    path::Path,
};

use jucode_config::Home;
use jucode_engine::{Folder, Record, SavedConversation};
use jucode_protocol::{Error, HistoryRow, Result, SessionId, text};
use jucode_store::{JournalReader, unix_ms};

use crate::{
    catalog::{BUILT_IN, Place},
    legacy,
    shared::Shared,
    titles, transcript,
};

const MAX_PATH_BYTES: usize = 4096;

/// The directory that a client names, with `~` and symlinks resolved.
pub(crate) fn resolve_dir(home: &Home, cwd: &str) -> Result<String> {
    let path = home.expand(cwd);
    if !path.is_absolute() || cwd.len() > MAX_PATH_BYTES {
        return Err(Error::bad_request(format!("`cwd` must be an absolute path, not `{}`", text::head(cwd, 200))));
    }
    let resolved = fs::canonicalize(&path)
        .map_err(|error| Error::not_found(format!("can't work in {}: {error}", path.display())))?;
    if !resolved.is_dir() {
        return Err(Error::bad_request(format!("{} is not a directory", path.display())));
    }
    let unreadable = |_| Error::bad_request(format!("{} leads to a path that is not UTF-8", path.display()));
    resolved.into_os_string().into_string().map_err(unreadable)
}

/// Where a saved conversation belongs. One in the old format is found only by its directory.
pub(crate) fn place(home: &Home, session: &SessionId, cwd: Option<&str>) -> Option<Place> {
    let header =
        JournalReader::open(&Folder::of(home, session).journal()).ok().and_then(|journal| journal.forward(0).next());
    match header.and_then(|stored| stored.ok()).map(|stored| stored.record) {
        Some(Record::Session { workspace, engine, agent, .. }) => Some(Place { cwd: workspace, engine, agent }),
        _ => cwd.filter(|cwd| legacy::exists(home, cwd, session)).map(|cwd| Place {
            cwd: cwd.to_owned(),
            engine: BUILT_IN.to_owned(),
            agent: None,
        }),
    }
}

/// Where a conversation belongs that only its engine has saved.
pub(crate) fn place_in_archive(shared: &Shared, session: &SessionId, cwd: &str) -> Option<Place> {
    let (engine, _) = archived(shared, cwd).find(|(_, saved)| saved.session == *session)?;
    Some(Place { cwd: cwd.to_owned(), engine: engine.to_owned(), agent: None })
}

/// What its engine calls a conversation.
pub(crate) fn title_in_archive(shared: &Shared, session: &SessionId, cwd: &str) -> Option<String> {
    archived(shared, cwd).find(|(_, saved)| saved.session == *session)?.1.title
}

fn archived(shared: &Shared, cwd: &str) -> impl Iterator<Item = (&'static str, SavedConversation)> {
    shared.engines.iter().flat_map(move |engine| {
        let saved = engine.archive().map(|archive| archive.list(&shared.home, Path::new(cwd)));
        saved.into_iter().flatten().map(|saved| (engine.name(), saved))
    })
}

/// Whether a conversation with this id is saved for any directory.
pub(crate) fn exists(home: &Home, session: &SessionId) -> bool {
    let old_name = format!("{session}.jsonl");
    Folder::of(home, session).journal().exists()
        || fs::read_dir(home.sessions()).into_iter().flatten().flatten().any(|dir| dir.path().join(&old_name).exists())
}

/// The conversations of a directory, newest first.
pub(crate) fn history(shared: &Shared, asked: &str) -> Result<Vec<HistoryRow>> {
    let home = &shared.home;
    // A project that has moved or gone still has its history.
    let cwd = match resolve_dir(home, asked) {
        Err(_) if home.expand(asked).is_absolute() => home.expand(asked).to_string_lossy().into_owned(),
        resolved => resolved?,
    };
    let mut found = HashMap::new();
    for old in legacy::list(home, &cwd) {
        let (title, updated_at, entries) = (old.label, old.updated_at.saturating_mul(1000), old.entries_count);
        found.insert(old.id.clone(), HistoryRow { title, updated_at, entries, ..blank_row(old.id, BUILT_IN) });
    }
    for (engine, SavedConversation { session, title, updated_at }) in archived(shared, &cwd) {
        let title = title.as_deref().and_then(titles::first_line);
        found.insert(session.clone(), HistoryRow { title, updated_at, ..blank_row(session, engine) });
    }
    let mut other_ids = HashSet::new();
    for folder in fs::read_dir(home.sessions()).into_iter().flatten().flatten() {
        let Some(session) = folder.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
        let place = shared.listing.place(&session).or_else(|| place(home, &session, None));
        if let Some(place) = place.filter(|place| Path::new(&place.cwd) == Path::new(&cwd)) {
            let row = found.remove(&session).unwrap_or_else(|| blank_row(session.clone(), &place.engine));
            let (row, aliases) = describe(&Folder::of(home, &session), row);
            other_ids.extend(aliases.into_iter().filter(|alias| alias != session.as_str()));
            found.insert(session, row);
        }
    }

    let catalog = shared.listing.catalog();
    // What a session's engine saved under another id is that session too, even in a journal of ours (`jucode acp`).
    found.retain(|id, _| !other_ids.contains(id.as_str()) || catalog.hosted.contains_key(id));
    let mut rows: Vec<_> = found.into_values().filter(|row| !catalog.meta(&row.session).hidden).collect();
    for row in &mut rows {
        let meta = catalog.meta(&row.session);
        (row.title, row.archived) = (meta.title().or(row.title.take()), meta.archived);
        if let Some(hosted) = catalog.hosted.get(&row.session) {
            (row.agent, row.open) = (hosted.place.agent_id(), hosted.live.open);
            row.updated_at = row.updated_at.max(hosted.updated_at);
        }
    }
    rows.sort_by_key(|row| (Reverse(row.updated_at), row.session.clone()));
    Ok(rows)
}

fn blank_row(session: SessionId, engine: &str) -> HistoryRow {
    let engine = engine.to_owned();
    HistoryRow { session, title: None, updated_at: 0, entries: None, archived: false, agent: None, open: false, engine }
}

/// Adds what the journal says, and returns the other ids that the engine has had for the conversation.
fn describe(folder: &Folder, mut row: HistoryRow) -> (HistoryRow, Vec<String>) {
    row.updated_at = row.updated_at.max(written_at(folder));
    let (mut entries, mut aliases, mut label) = (0, Vec::new(), None);
    let walked = folder.walk_back(None, |stored| {
        match &stored.record {
            Record::User(input) => label = titles::first_line(&input.text).or(label.take()),
            Record::EngineSession { engine_session } => aliases.push(engine_session.clone()),
            _ => {}
        }
        entries += transcript::items(folder, stored).len() as u64;
        true
    });
    row.title = row.title.or(label);
    // A damaged journal stays listed; opening it says what is wrong. Another engine may hold more than its journal.
    row.entries = (walked.is_ok() && row.engine == BUILT_IN).then_some(entries);
    (row, aliases)
}

/// When a journal was last written, in milliseconds since 1970; 0 if there is none.
pub(crate) fn written_at(folder: &Folder) -> u64 {
    fs::metadata(folder.journal()).and_then(|journal| journal.modified()).map_or(0, unix_ms)
}
