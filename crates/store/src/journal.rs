//! A session's journal: a log with one writer, whose records are numbered and wrapped in a versioned envelope.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use jucode_protocol::SessionId;
use serde::{Deserialize, Serialize, de::DeserializeOwned, de::Error as _};
use serde_json::value::RawValue;

use crate::{
    Durability, Error, Log, Result,
    lines::{Backward, Forward},
    now_ms,
};

const VERSION: u32 = 1;
/// No journal grows this long, and counting on from here can't overflow.
const LAST_SEQ: u64 = 1 << 53;

/// A record, and its place in the journal.
#[derive(Debug, Clone, PartialEq)]
pub struct Stored<T> {
    /// Counts records from 1.
    pub seq: u64,
    /// Where its line starts.
    pub offset: u64,
    /// Where its line ends.
    pub end: u64,
    /// When it was written, in milliseconds since 1970.
    pub at: u64,
    /// What it says.
    pub record: T,
}

/// The one writer of a journal, which holds its lock. A record serializes to `kind` and `data`.
#[derive(Debug)]
pub struct Journal {
    log: Log,
    session: SessionId,
    seq: u64,
    redact: fn(&str) -> Cow<'_, str>,
}

impl Journal {
    /// Locks a journal, creating it if need be, and hands every record to `each`. Damage anywhere is an error.
    ///
    /// Each line that is written passes through `redact`.
    pub fn open<T: DeserializeOwned>(
        path: PathBuf,
        session: SessionId,
        redact: fn(&str) -> Cow<'_, str>,
        mut each: impl FnMut(Stored<T>),
    ) -> Result<Self> {
        let log = Log::locked(path)?;
        let mut seq = 0;
        for stored in JournalReader::open(log.path())?.forward(0) {
            let stored = stored?;
            seq = stored.seq;
            each(stored);
        }
        Ok(Self { log, session, seq, redact })
    }

    /// Appends records in one write. After an error the journal is as it was.
    pub fn append<T: Serialize>(&mut self, records: &[T], durability: Durability) -> Result<()> {
        #[derive(Serialize)]
        struct Envelope<'a, T> {
            version: u32,
            session_id: &'a SessionId,
            seq: u64,
            time: f64,
            #[serde(flatten)]
            record: &'a T,
        }
        let time = now_ms() as f64 / 1000.0;
        let mut lines = String::new();
        for (seq, record) in (self.seq + 1..).zip(records) {
            let line =
                serde_json::to_string(&Envelope { version: VERSION, session_id: &self.session, seq, time, record })
                    .map_err(io::Error::from)
                    .map_err(Error::io("write", self.log.path()))?;
            lines.push_str(&(self.redact)(&line));
            lines.push('\n');
        }
        self.log.append_lines(lines.as_bytes(), durability)?;
        self.seq += records.len() as u64;
        Ok(())
    }
}

/// Reads a journal, also while it is being written.
///
/// A record of a kind that `T` does not know is handed to it without `data`, for its catch-all variant.
#[derive(Debug)]
pub struct JournalReader {
    path: PathBuf,
    file: File,
    kinds: Option<&'static [&'static str]>,
}

impl JournalReader {
    /// Opens a journal without its lock.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { path: path.to_owned(), file: File::open(path).map_err(Error::io("open", path))?, kinds: None })
    }

    /// Passes over the lines of other kinds without parsing them, and so without noticing their damage.
    pub fn only(self, kinds: &'static [&'static str]) -> Self {
        Self { kinds: Some(kinds), ..self }
    }

    fn wants(&self, line: &[u8]) -> bool {
        let is_listed = |kinds: &[&str], kind| kinds.iter().any(|listed| listed.as_bytes() == kind);
        !line.trim_ascii().is_empty()
            && self.kinds.is_none_or(|kinds| split_at_kind(line).is_none_or(|(_, kind)| is_listed(kinds, kind)))
    }

    /// The records from this offset on, oldest first.
    pub fn forward<T: DeserializeOwned>(&self, from: u64) -> impl Iterator<Item = Result<Stored<T>>> {
        let mut lines = (&self.file).seek(SeekFrom::Start(from)).map(|_| Forward::new(&self.file)).map_err(Some);
        let (mut offset, mut number) = (from, 0);
        let mut next = move || loop {
            let line = match &mut lines {
                Ok(lines) => lines.next(),
                Err(error) => error.take().map_or(Ok(None), Err),
            };
            let Some(line) = line.map_err(Error::io("read", &self.path))? else { return Ok(None) };
            let start = offset;
            (offset, number) = (offset + line.len() as u64, number + 1);
            if self.wants(line) {
                let place = || if from == 0 { format!("line {number}") } else { format!("byte {start}") };
                return decode(start, line).map(Some).map_err(|cause| Error::damaged(&self.path, place(), &cause));
            }
        };
        std::iter::from_fn(move || next().transpose())
    }

    /// The records that end at or before this offset, or else all, newest first.
    pub fn backward<T: DeserializeOwned>(&self, end: Option<u64>) -> Result<impl Iterator<Item = Result<Stored<T>>>> {
        let size = self.file.metadata().map_err(Error::io("read", &self.path))?.len();
        let mut lines =
            Backward::new(&self.file, end.unwrap_or(size).min(size)).map_err(Error::io("read", &self.path))?;
        let mut next = move || loop {
            let Some((start, line)) = lines.next().map_err(Error::io("read", &self.path))? else { return Ok(None) };
            if self.wants(&line) {
                let damaged = |cause| Error::damaged(&self.path, format!("byte {start}"), &cause);
                return decode(start, &line).map(Some).map_err(damaged);
            }
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }
}

/// What comes before the kind, and the kind, of a line that is laid out as [`Journal::append`] does it.
fn split_at_kind(line: &[u8]) -> Option<(&[u8], &[u8])> {
    const KEY: &[u8] = b",\"kind\":\"";
    let envelope = &line[..memchr::memchr_iter(b'{', line).nth(1).unwrap_or(line.len())];
    let key = memchr::memchr_iter(b',', envelope).find(|&at| envelope[at..].starts_with(KEY))?;
    let rest = &envelope[key + KEY.len()..];
    Some((&line[..key], &rest[..memchr::memchr(b'"', rest)?]))
}

fn decode<T: DeserializeOwned>(offset: u64, line: &[u8]) -> serde_json::Result<Stored<T>> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
        seq: u64,
        time: f64,
    }
    #[derive(Deserialize)]
    struct Kind {
        kind: Box<RawValue>,
    }
    // Spares a second pass over the data.
    let header = split_at_kind(line).and_then(|(start, _)| serde_json::from_slice(&[start, b"}"].concat()).ok());
    let Header { version, seq, time } = header.map_or_else(|| crate::log::parse(line), Ok)?;
    if version != VERSION {
        return Err(serde_json::Error::custom(format!("format version {version} needs a newer jucode")));
    }
    if seq > LAST_SEQ {
        return Err(serde_json::Error::custom("its `seq` is out of range"));
    }
    let record = crate::log::parse(line).or_else(|error| {
        let Kind { kind } = crate::log::parse(line)?;
        serde_json::from_str(&format!(r#"{{"kind":{kind}}}"#)).map_err(|_| error)
    })?;
    Ok(Stored { seq, offset, end: offset + line.len() as u64, at: (time * 1000.0).round() as u64, record })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind", content = "data", rename_all = "snake_case")]
    enum Record {
        Said {
            text: String,
        },
        #[serde(other)]
        Unknown,
    }

    fn said(text: &str) -> Record {
        Record::Said { text: text.into() }
    }

    fn open(path: &Path) -> Result<(Journal, Vec<(u64, Record)>)> {
        let mut found = Vec::new();
        let redact: fn(&str) -> Cow<'_, str> = |line| line.replace("secret", "x").into();
        let journal = Journal::open(path.into(), "s1".parse().unwrap(), redact, |stored| {
            found.push((stored.seq, stored.record))
        })?;
        Ok((journal, found))
    }

    fn line(version: u32, seq: u64, kind: &str, data: &str) -> String {
        format!(r#"{{"version":{version},"session_id":"s1","seq":{seq},"time":1.5,"kind":"{kind}","data":{data}}}"#)
            + "\n"
    }

    #[test]
    fn numbering_goes_on_past_unknown_kinds_and_a_torn_line() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("events.jsonl");
        fs::write(&path, line(1, 1, "said", r#"{"text":"a","more":1}"#) + &line(1, 2, "later", r#"{"b":2}"#) + "{")
            .unwrap();
        let (mut journal, found) = open(&path).unwrap();
        assert_eq!(found, [(1, said("a")), (2, Record::Unknown)]);
        assert!(matches!(open(&path), Err(Error::Locked { .. })));

        journal.append(&[said("secret")], Durability::Synced).unwrap();
        let reader = JournalReader::open(&path).unwrap();
        let newest: Vec<Stored<Record>> = reader.backward(None).unwrap().map(Result::unwrap).collect();
        assert_eq!((newest.len(), newest[0].seq, &newest[0].record), (3, 3, &said("x")));
        assert_eq!(
            reader.forward(newest[1].offset).next().unwrap().ok(),
            reader.backward::<Record>(Some(newest[1].end)).unwrap().next().unwrap().ok()
        );
    }

    #[test]
    fn damage_and_newer_versions_name_their_line() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("events.jsonl");
        for (second, cause) in [
            ("\0\0\n".to_owned(), "expected value"),
            (line(1, 2, "said", "{}"), "missing field `text`"),
            (line(2, 2, "said", "{}"), "format version 2"),
            (line(1, u64::MAX, "said", r#"{"text":"a"}"#), "its `seq` is out of range"),
        ] {
            fs::write(&path, line(1, 1, "said", r#"{"text":"a"}"#) + &second).unwrap();
            let error = open(&path).unwrap_err().to_string();
            assert!(error.contains(&format!("events.jsonl is damaged at line 2: {cause}")), "{error}");
        }
    }
}
