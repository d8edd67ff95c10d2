//! Reads a zip or a tar.gz. What may be written, and where, is for the staging folder to say.

use std::{fmt::Display, io::Read};

use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use jucode_protocol::{Error, Result};
use rawzip::{CompressionMethod, ZipArchive};
use tar::EntryType;

use super::staging::{MAX_BYTES, Staging, not_a_file};

/// What a tar may hold beside its files: headers, long names and padding.
const TAR_OVERHEAD: u64 = 16 << 20;
const FILE_TYPE: u32 = 0o170_000;
const PLAIN_FILE: u32 = 0o100_000;

pub(super) fn unpack(bytes: &[u8], into: &mut Staging) -> Result<()> {
    match bytes {
        [b'P', b'K', ..] => unzip(bytes, into),
        [0x1f, 0x8b, ..] => untar(bytes, into),
        _ => Err(Error::unavailable("the package is neither a zip nor a tar.gz")),
    }
}

fn unzip(bytes: &[u8], into: &mut Staging) -> Result<()> {
    let archive = ZipArchive::from_slice(bytes).map_err(damaged)?;
    let mut entries = archive.entries();
    while let Some(entry) = entries.next_entry().map_err(damaged)? {
        // Some programs on Windows write its own separator.
        let path = String::from_utf8_lossy(entry.file_path().as_bytes()).replace('\\', "/");
        let mode = entry.mode().value();
        if path.ends_with('/') {
            into.add_folder(&path)?;
            continue;
        }
        if ![0, PLAIN_FILE].contains(&(mode & FILE_TYPE)) {
            return Err(not_a_file(&path));
        }
        let stored = archive.get_entry(entry.wayfinder()).map_err(damaged)?;
        let content: Box<dyn Read> = match entry.compression_method() {
            CompressionMethod::STORE => Box::new(stored.data()),
            CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored.data())),
            _ => return Err(damaged("it is compressed with something other than deflate")),
        };
        into.add_file(&path, is_executable(mode), &mut stored.verifying_reader(content))?;
    }
    Ok(())
}

fn untar(bytes: &[u8], into: &mut Staging) -> Result<()> {
    let mut archive = tar::Archive::new(MultiGzDecoder::new(bytes).take(MAX_BYTES + TAR_OVERHEAD));
    let read = add_entries(&mut archive, into);
    // To the reader, the limit looks like the archive's end.
    match archive.into_inner().limit() {
        0 => Err(Error::too_large(format!("the package unpacks to over {} MiB", MAX_BYTES >> 20))),
        _ => read,
    }
}

fn add_entries(archive: &mut tar::Archive<impl Read>, into: &mut Staging) -> Result<()> {
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        match entry.header().entry_type() {
            EntryType::Regular => into.add_file(&path, entry.header().mode().is_ok_and(is_executable), &mut entry)?,
            EntryType::Directory => into.add_folder(&path)?,
            // `git archive` notes the commit in one.
            EntryType::XGlobalHeader => {}
            _ => return Err(not_a_file(&path)),
        }
    }
    Ok(())
}

fn is_executable(mode: u32) -> bool {
    mode & 0o100 != 0
}

fn damaged(cause: impl Display) -> Error {
    Error::unavailable(format!("the package can't be unpacked: {cause}"))
}
