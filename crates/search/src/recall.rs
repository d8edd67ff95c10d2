//! The index of one session's records and whole outputs, from which its model takes back what left its context.

use jucode_engine::Folder;
use jucode_protocol::{Result, text::head};
use rusqlite::{Connection, params};

use crate::{
    StillWanted,
    catch_up::catch_up,
    excerpt::{around, first_match},
    index::{self, Abandoned, Fault},
    pages::Depth,
    words::Query,
};

const PASSAGE_BYTES: usize = 800;
/// So that one long output does not crowd out the other records.
const PASSAGES_PER_RECORD: usize = 3;

/// A part of a record's text.
#[derive(Debug, Clone, PartialEq)]
pub struct Passage {
    /// The record's place in the journal.
    pub seq: u64,
    /// Whose words these are: the user's, the assistant's, or which tool's.
    pub label: String,
    /// Where the part starts in the whole text, in bytes.
    pub offset: u64,
    pub text: String,
}

/// The current branch of one session.
pub struct Recall<'a> {
    pub folder: &'a Folder,
    pub wanted: StillWanted<'a>,
}

/// Which pages a search looks at.
struct Scope {
    seqs: (u64, u64),
    only_tools: bool,
}

impl Recall<'_> {
    /// The best passages with all of the query's words, or else with any. With `seq`, only that record's.
    pub fn search(&self, query: &str, seq: Option<u64>, most: usize) -> Result<Vec<Passage>> {
        let Some(query) = Query::of(query) else { return Ok(Vec::new()) };
        let scope = Scope { seqs: seq.map_or((0, u64::MAX), |seq| (seq, seq)), only_tools: false };
        self.with_index(|database, abandoned| {
            let exact = find(database, abandoned, (&query, query.all()), &scope, most)?;
            let loose = query.loosened();
            if exact.is_empty() { find(database, abandoned, (&loose, loose.any()), &scope, most) } else { Ok(exact) }
        })
    }

    /// The passages of tools' results before `seq` that have most to do with a request.
    pub fn related(&self, request: &str, before: u64, most: usize) -> Result<Vec<Passage>> {
        let Some(query) = Query::of(request).map(|query| query.loosened()) else { return Ok(Vec::new()) };
        let scope = Scope { seqs: (0, before.saturating_sub(1)), only_tools: true };
        self.with_index(|database, abandoned| find(database, abandoned, (&query, query.any()), &scope, most))
    }

    /// At most `bytes` of a record from `offset`, and the size of its whole text; `None` if it has no text.
    pub fn read(&self, seq: u64, offset: u64, bytes: usize) -> Result<Option<(Passage, u64)>> {
        self.with_index(|database, abandoned| {
            if abandoned.contains(signed(seq)) {
                return Ok(None);
            }
            let mut pages =
                database.prepare("SELECT start, label, text FROM pages WHERE source = (SELECT id FROM sources) AND seq = ? ORDER BY start")?;
            let mut rows = pages.query([signed(seq)])?;
            let (mut passage, mut size) = (None::<Passage>, 0);
            while let Some(row) = rows.next()? {
                let (start, label, page): (i64, String, String) = row.try_into()?;
                let start = start.cast_unsigned();
                size = start + page.len() as u64;
                let passage = passage.get_or_insert(Passage { seq, label, offset, text: String::new() });
                let next = passage.offset + passage.text.len() as u64;
                if passage.text.len() < bytes && (start..size).contains(&next) {
                    let from = page.floor_char_boundary((next - start) as usize);
                    passage.offset -= next - start - from as u64;
                    passage.text += &page[from..];
                }
            }
            Ok(passage.map(|passage| (Passage { text: head(&passage.text, bytes).to_owned(), ..passage }, size)))
        })
    }

    fn with_index<T>(&self, work: impl Fn(&Connection, &Abandoned) -> Result<T, Fault>) -> Result<T> {
        index::with(&self.folder.path().join("memory.sqlite3"), |database| {
            catch_up(database, &[(String::new(), self.folder.clone())], Depth::Everything, self.wanted)?;
            let source = database.query_row("SELECT coalesce(max(id), 0) FROM sources", [], |row| row.get(0))?;
            work(database, &Abandoned::of(database, source)?)
        })
    }
}

fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

fn find(
    database: &Connection,
    abandoned: &Abandoned,
    (query, expression): (&Query, String),
    scope: &Scope,
    most: usize,
) -> Result<Vec<Passage>, Fault> {
    let mut matches = database.prepare(
        "SELECT id, seq FROM words JOIN pages ON id = words.rowid
         WHERE words MATCH ? AND seq BETWEEN ? AND ? AND (role = 'tool' OR NOT ?) ORDER BY rank, id DESC",
    )?;
    let mut page = database.prepare("SELECT start, label, text FROM pages WHERE id = ?")?;
    let (first, last) = scope.seqs;
    let per_record = if first == last { most } else { PASSAGES_PER_RECORD };
    let mut rows = matches.query(params![expression, signed(first), signed(last), scope.only_tools])?;
    let mut passages: Vec<Passage> = Vec::new();
    while passages.len() < most
        && let Some(row) = rows.next()?
    {
        let (id, seq): (i64, i64) = row.try_into()?;
        let siblings = || passages.iter().filter(|passage| passage.seq == seq.cast_unsigned());
        if abandoned.contains(seq) || siblings().count() >= per_record {
            continue;
        }
        let (start, label, text): (i64, String, String) = page.query_row([id], |row| row.try_into())?;
        let at = first_match(&text, query);
        // Pages overlap, and a saved output is followed by its own start and end.
        if !siblings().any(|passage| passage.text.contains(&text[around(&text, at, PASSAGE_BYTES / 8)])) {
            let part = around(&text, at, PASSAGE_BYTES);
            let offset = start.cast_unsigned() + part.start as u64;
            passages.push(Passage { seq: seq.cast_unsigned(), label, offset, text: text[part].to_owned() });
        }
    }
    Ok(passages)
}
