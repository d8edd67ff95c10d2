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
/// The most that is indexed for a search that nobody asked for.
const ASIDE_BYTES: usize = 1 << 20;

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
        self.with_index(usize::MAX, |database, abandoned| {
            let all = query.all_as_prefix().unwrap_or_else(|| query.all());
            let exact = find(database, abandoned, (&query, all), &scope, most)?;
            let loose = query.loosened();
            if exact.is_empty() { find(database, abandoned, (&loose, loose.any()), &scope, most) } else { Ok(exact) }
        })
    }

    /// The passages of tools' results before `seq` that have most to do with a request.
    ///
    /// A turn waits for this, so it may leave the index behind, and miss some.
    pub fn related(&self, request: &str, before: u64, most: usize) -> Result<Vec<Passage>> {
        let Some(query) = Query::of(request).map(|query| query.loosened()) else { return Ok(Vec::new()) };
        let scope = Scope { seqs: (0, before.saturating_sub(1)), only_tools: true };
        self.with_index(ASIDE_BYTES, |database, abandoned| {
            find(database, abandoned, (&query, query.any()), &scope, most)
        })
    }

    /// At most `bytes` of a record from `offset`, and the size of its whole text; `None` if it has no text.
    pub fn read(&self, seq: u64, offset: u64, bytes: usize) -> Result<Option<(Passage, u64)>> {
        self.with_index(usize::MAX, |database, abandoned| {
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

    fn with_index<T>(&self, allowance: usize, work: impl Fn(&Connection, &Abandoned) -> Result<T, Fault>) -> Result<T> {
        index::with(&self.folder.path().join("memory.sqlite3"), |database| {
            catch_up(database, &[(String::new(), self.folder.clone())], Depth::Everything, allowance, self.wanted)?;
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

#[cfg(test)]
mod tests {
    use jucode_config::Home;
    use jucode_engine::{Input, Record};
    use jucode_store::{Durability, Journal};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn paging_gives_back_the_whole_text_and_a_phrase_is_found_across_pages(
            start in "[a项😀 \n]{0,3000}",
            bytes in 700..5000_usize,
        ) {
            let (home, session) = (tempfile::tempdir().unwrap(), "s".parse().unwrap());
            let folder = Folder::of(&Home::at(home.path()), &session);
            std::fs::create_dir_all(folder.path()).unwrap();
            let text = format!("{start:.2040} left.right {start}");
            let mut journal = Journal::open::<Record>(folder.journal(), session, |line| line.into(), drop).unwrap();
            journal.append(&[Record::User(Input::imported(text.clone()))], Durability::Written).unwrap();

            let (recall, mut read) = (Recall { folder: &folder, wanted: &|| true }, String::new());
            while read.len() < text.len() {
                let (page, size) = recall.read(1, read.len() as u64, bytes).unwrap().unwrap();
                prop_assert!(size == text.len() as u64 && (1..=bytes).contains(&page.text.len()));
                read += &page.text;
            }
            prop_assert_eq!(&read, &text);
            let found = recall.search("left.right", None, 8).unwrap();
            prop_assert!(found[0].text.contains("left.right") && text[found[0].offset as usize..].starts_with(&found[0].text));
        }
    }
}
