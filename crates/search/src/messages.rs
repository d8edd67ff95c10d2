//! The index of what was said in all of a home's sessions.

use std::{
    collections::{HashMap, hash_map::Entry},
    fs,
    path::PathBuf,
};

use jucode_config::Home;
use jucode_engine::Folder;
use jucode_protocol::{Hit, Hits, Result, SessionId, text::head};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension};

use crate::{
    StillWanted,
    catch_up::{catch_up, erase},
    excerpt::snippet,
    index::{self, Abandoned, COUNTER_BITS, Fault},
    pages::Depth,
    words::Query,
};

const TITLE_BYTES: usize = 120;

/// One search must not replace a damaged file under another.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Among the daemon's files, which no tool may read.
fn path(home: &Home) -> PathBuf {
    home.daemon().join("search.sqlite3")
}

/// The newest messages that match, in the sessions that are `shown`. A hit's title is its session's first message.
pub fn search(
    home: &Home,
    query: &str,
    limit: usize,
    shown: impl Fn(&SessionId) -> bool,
    wanted: StillWanted,
) -> Result<Hits> {
    let _alone = ONE_AT_A_TIME.lock();
    let names = fs::read_dir(home.sessions()).into_iter().flatten().flatten();
    let ids = names.filter_map(|entry| entry.file_name().to_str()?.parse::<SessionId>().ok());
    let sessions: Vec<_> = ids.map(|session| (session.to_string(), Folder::of(home, &session))).collect();
    jucode_store::create_private_dir(&home.daemon())?;
    let mut hits = index::with(&path(home), |database| {
        catch_up(database, &sessions, Depth::Messages, usize::MAX, wanted)?;
        let Some(query) = Query::of(query) else { return Ok(Vec::new()) };
        let whole_words = find(database, (&query, query.all()), limit + 1, &shown)?;
        // FTS5 reads all of a prefix's matches before it yields one, which is slow for a common word.
        match query.all_as_prefix().filter(|_| whole_words.len() <= limit) {
            Some(prefix) => find(database, (&query, prefix), limit + 1, &shown),
            None => Ok(whole_words),
        }
    })?;
    let has_more = hits.len() > limit;
    hits.truncate(limit);
    Ok(Hits { hits, has_more })
}

/// Erases what the index holds of a session.
pub fn forget(home: &Home, session: &SessionId) -> Result<()> {
    let (_alone, path) = (ONE_AT_A_TIME.lock(), path(home));
    if !path.exists() {
        return Ok(());
    }
    let erased = index::with(&path, |database| {
        let erasure = index::write(database)?;
        erase(database, session.as_str())?;
        Ok(erasure.commit()?)
    });
    erased.or_else(|_| index::remove(&path))
}

/// A session that has a match.
struct Source {
    session: SessionId,
    cwd: String,
    engine: String,
    title: Option<String>,
    abandoned: Abandoned,
}

fn find(
    database: &Connection,
    (query, expression): (&Query, String),
    most: usize,
    shown: impl Fn(&SessionId) -> bool,
) -> Result<Vec<Hit>, Fault> {
    let mut matches = database.prepare(
        "SELECT id, source, seq, line_end, role FROM words JOIN pages ON id = words.rowid
         WHERE words MATCH ? ORDER BY words.rowid DESC",
    )?;
    let mut text_of = database.prepare("SELECT text FROM pages WHERE id = ?")?;
    let (mut rows, mut sources, mut hits) = (matches.query([expression])?, HashMap::new(), Vec::new());
    while hits.len() < most
        && let Some(row) = rows.next()?
    {
        let (id, source, seq, line_end, role): (i64, i64, i64, i64, String) = row.try_into()?;
        let source = match sources.entry(source) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(describe(database, source)?.filter(|source| shown(&source.session))),
        };
        let Some(source) = source.as_ref().filter(|source| !source.abandoned.contains(seq)) else { continue };
        let (snippet, marks) = snippet(&text_of.query_row([id], |row| row.get::<_, String>(0))?, query);
        hits.push(Hit {
            session: source.session.clone(),
            role,
            snippet,
            marks,
            at: id.cast_unsigned() >> COUNTER_BITS,
            before: format!("{line_end}.0"),
            title: source.title.clone(),
            cwd: source.cwd.clone(),
            engine: source.engine.clone(),
            listed: false,
        });
    }
    Ok(hits)
}

fn describe(database: &Connection, source: i64) -> rusqlite::Result<Option<Source>> {
    let mut place = database.prepare_cached("SELECT session, cwd, engine FROM sources WHERE id = ?")?;
    let (session, cwd, engine): (String, _, _) = place.query_row([source], |row| row.try_into())?;
    let mut first = database.prepare_cached("SELECT text FROM pages WHERE source = ? ORDER BY seq LIMIT 1")?;
    let first: Option<String> = first.query_row([source], |row| row.get(0)).optional()?;
    let title = first.and_then(|text| Some(head(text.trim().lines().next()?, TITLE_BYTES).to_owned()));
    let abandoned = Abandoned::of(database, source)?;
    Ok(session.parse().ok().map(|session| Source { session, cwd, engine, title, abandoned }))
}
