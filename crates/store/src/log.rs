//! An append-only file of JSON lines. A line is never changed, so unknown keys and kinds stay.

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Error, Result,
    files::{lock, parent, private_file, sync_dir, write_atomic},
    lines::{Backward, Forward},
};

/// How far an append has come when it returns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// It survives a power cut. Needed before an acknowledgement or a side effect.
    Synced,
    /// It survives the death of this process, and is synced with the next synced append.
    Written,
}

/// The writer of a log. The file is opened, and created, by the first append.
#[derive(Debug)]
pub struct Log {
    path: PathBuf,
    file: Option<File>,
    /// Where the last whole line ends.
    len: u64,
    /// Whether the file's name is known to survive a power cut.
    name_synced: bool,
    /// A failed append left bytes past `len` that could not be removed.
    overrun: bool,
}

impl Log {
    /// A writer that has not touched the disk yet.
    pub fn new(path: PathBuf) -> Self {
        Self { path, file: None, len: 0, name_synced: false, overrun: false }
    }

    /// Hands each record to `each`, oldest first, and each damaged line too. A missing file is an empty log.
    pub fn read<T: DeserializeOwned>(&self, each: impl FnMut(Result<T>)) -> Result<()> {
        self.read_where(|_| true, each)
    }

    /// As [`Log::read`], but only the lines whose bytes are `wanted` are parsed.
    pub fn read_where<T: DeserializeOwned>(
        &self,
        mut wanted: impl FnMut(&[u8]) -> bool,
        mut each: impl FnMut(Result<T>),
    ) -> Result<()> {
        let mut lines = match File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => {
                // No further than its size, since a device in its place would never end.
                let whole = opened.and_then(|file| file.metadata().map(|it| io::Read::take(file, it.len())));
                Forward::new(whole.map_err(Error::io("open", &self.path))?)
            }
        };
        let mut number = 0;
        while let Some(line) = lines.next().map_err(Error::io("read", &self.path))? {
            number += 1;
            if wanted(line) && !line.trim_ascii().is_empty() {
                each(parse(line).map_err(|cause| Error::damaged(&self.path, format!("line {number}"), &cause)));
            }
        }
        Ok(())
    }

    /// As [`Log::read`], with `None` for a damaged line and one warning for all of them.
    pub fn read_past_damage<T: DeserializeOwned>(
        &self,
        warnings: &mut Vec<String>,
        mut each: impl FnMut(Option<T>),
    ) -> Result<()> {
        let (mut first_damage, mut damaged) = (None, 0);
        self.read(|line| match line {
            Ok(record) => each(Some(record)),
            Err(error) => {
                first_damage.get_or_insert(error);
                damaged += 1;
                each(None);
            }
        })?;
        warnings.extend(first_damage.map(|error| match damaged {
            1 => format!("{error}. The line is kept and skipped."),
            _ => format!("{error}. That line and {} more are kept and skipped.", damaged - 1),
        }));
        Ok(())
    }

    /// Hands each record to `each`, newest first, until it returns false. Damaged lines are passed over.
    pub fn read_back<T: DeserializeOwned>(&self, mut each: impl FnMut(T) -> bool) -> Result<()> {
        let mut walk = || -> io::Result<()> {
            let file = File::open(&self.path)?;
            let mut lines = Backward::new(&file, file.metadata()?.len())?;
            while lines.next()?.is_some_and(|(_, line)| parse(&line).map_or(true, &mut each)) {}
            Ok(())
        };
        walk()
            .map_err(Error::io("read", &self.path))
            .or_else(|error| if error.is_missing() { Ok(()) } else { Err(error) })
    }

    /// Appends one record. After an error the log is as it was.
    pub fn append(&mut self, record: &impl Serialize, durability: Durability) -> Result<()> {
        let mut line = serde_json::to_vec(record).map_err(io::Error::from).map_err(Error::io("write", &self.path))?;
        line.push(b'\n');
        self.append_lines(&line, durability)
    }

    /// Replaces the file by one without the `unwanted` records, in one step. Returns whether there were any.
    pub(crate) fn erase<T: DeserializeOwned>(&mut self, mut unwanted: impl FnMut(T) -> bool) -> Result<bool> {
        if self.overrun {
            self.append_lines(&[], Durability::Written)?;
        }
        let whole = match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
            read => read.map_err(Error::io("read", &self.path))?,
        };
        let lines = whole.split_inclusive(|&byte| byte == b'\n');
        let kept = lines.filter(|line| !parse(line).is_ok_and(&mut unwanted)).collect::<Vec<_>>().concat();
        if kept.len() == whole.len() {
            return Ok(false);
        }
        // The next append opens whichever file has the name by then.
        *self = Self::new(self.path.clone());
        write_atomic(&self.path, &kept).map(|()| true)
    }

    pub(crate) fn append_lines(&mut self, lines: &[u8], durability: Durability) -> Result<()> {
        let mut file = match self.file.take() {
            Some(file) => file,
            None => self.open_file(false)?,
        };
        let written = self.write(&mut file, lines, durability);
        match written {
            Ok(()) => self.len += lines.len() as u64,
            // What was refused must not come back after a restart.
            Err(_) => {
                self.overrun = file.metadata().is_ok_and(|now| now.len() > self.len) && file.set_len(self.len).is_err()
            }
        }
        self.file = Some(file);
        written
    }

    fn write(&mut self, file: &mut File, lines: &[u8], durability: Durability) -> Result<()> {
        if self.overrun {
            file.set_len(self.len).map_err(Error::io("repair", &self.path))?;
            self.overrun = false;
        }
        file.write_all(lines).map_err(Error::io("write", &self.path))?;
        if durability == Durability::Synced {
            file.sync_data().map_err(Error::io("sync", &self.path))?;
            if !self.name_synced {
                sync_dir(parent(&self.path))?;
                self.name_synced = true;
            }
        }
        Ok(())
    }

    /// A writer that holds the file's lock from now on.
    pub(crate) fn locked(path: PathBuf) -> Result<Self> {
        let mut log = Self::new(path);
        log.file = Some(log.open_file(true)?);
        Ok(log)
    }

    fn open_file(&mut self, locked: bool) -> Result<File> {
        let file = private_file().read(true).append(true).open(&self.path).map_err(Error::io("open", &self.path))?;
        if locked {
            lock(&file, &self.path)?;
        }
        self.len = set_aside_torn_line(&file, &self.path).map_err(Error::io("repair", &self.path))?;
        Ok(file)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        // A child that is between fork and exec shares the descriptor, and would keep the lock for a moment.
        let _ = self.file.as_ref().map(File::unlock);
    }
}

/// Reads a line whose text may be damaged.
pub(crate) fn parse<T: DeserializeOwned>(line: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(line).or_else(|_| {
        let text = String::from_utf8_lossy(line);
        serde_json::from_str(&jucode_protocol::text::mend_json(text.trim_start_matches('\u{feff}').trim_end()))
    })
}

/// Moves an unfinished last line to `<file>.torn`, and returns the length that remains.
fn set_aside_torn_line(file: &File, path: &Path) -> io::Result<u64> {
    let size = file.metadata()?.len();
    let whole = Backward::new(file, size)?.end();
    if whole < size {
        let mut torn = vec![0; (size - whole) as usize];
        file.read_exact_at(&mut torn, whole)?;
        torn.push(b'\n');
        let mut archive = private_file().append(true).open(path.with_added_extension("torn"))?;
        archive.write_all(&torn)?;
        archive.sync_data()?;
        file.set_len(whole)?;
    }
    Ok(whole)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    fn read(log: &Log) -> Vec<std::result::Result<String, String>> {
        let mut found = Vec::new();
        log.read(|record| found.push(record.map_err(|error| error.to_string()))).unwrap();
        found
    }

    #[test]
    fn a_damaged_line_is_reported_and_kept() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("log");
        let before = [b"\xef\xbb\xbf\"a\"\r\n\n".as_slice(), &[0; 512], b"\n\"b\xff\"\n"].concat();
        fs::write(&path, &before).unwrap();
        let mut log = Log::new(path.clone());
        log.append(&"c", Durability::Synced).unwrap();
        let damage = format!("{} is damaged at line 3: expected value at column 1", path.display());
        assert_eq!(read(&log), [Ok("a".into()), Err(damage), Ok("b\u{fffd}".into()), Ok("c".into())]);
        assert!(fs::read(&path).unwrap().starts_with(&before));
    }

    #[test]
    fn erasing_keeps_every_other_byte_and_appends_go_on() {
        let dir = tempfile::tempdir().unwrap();
        let mut log = Log::new(dir.path().join("log"));
        let is_secret = |record: String| record == "secret";
        assert!(!log.erase(is_secret).unwrap());
        fs::write(log.path(), "\"a\"\r\n\"secret\"\n\0\n{\"kind\": 1}\n").unwrap();
        log.append(&"secret", Durability::Written).unwrap();
        assert!(log.erase(is_secret).unwrap());
        log.append(&"b", Durability::Written).unwrap();
        assert_eq!(fs::read_to_string(log.path()).unwrap(), "\"a\"\r\n\0\n{\"kind\": 1}\n\"b\"\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_log_cut_at_any_byte_reopens_with_every_acknowledged_record(records in vec("[a项\n\"]{0,6}", 1..6)) {
            let dir = tempfile::tempdir().unwrap();
            let mut log = Log::new(dir.path().join("log"));
            let mut acknowledged_at = Vec::new();
            for record in &records {
                log.append(record, Durability::Synced).unwrap();
                acknowledged_at.push(log.len as usize);
            }
            let bytes = fs::read(log.path()).unwrap();

            for cut in 0..=bytes.len() {
                let path = dir.path().join(format!("cut{cut}"));
                fs::write(&path, &bytes[..cut]).unwrap();
                let mut reopened = Log::new(path.clone());
                reopened.append(&"next", Durability::Written).unwrap();

                let kept = acknowledged_at.iter().filter(|&&end| end <= cut).count();
                let expected: Vec<_> = records[..kept].iter().cloned().chain(["next".into()]).map(Ok).collect();
                prop_assert_eq!(read(&reopened), expected);
                let torn = &bytes[acknowledged_at[..kept].last().copied().unwrap_or(0)..cut];
                let archive = fs::read(path.with_added_extension("torn")).unwrap_or_default();
                prop_assert_eq!(archive.strip_suffix(b"\n").unwrap_or_default(), torn);
            }
        }
    }
}
