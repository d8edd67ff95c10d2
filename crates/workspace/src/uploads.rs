//! Receives files in chunks.

use std::{
    collections::{HashMap, VecDeque},
    fs::{self, File, OpenOptions},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant},
};

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use jucode_protocol::{
    Error, Result, Upload, UploadPart, Uploaded, image_mime,
    limits::{CHUNK_BYTES, UNFINISHED_UPLOADS, UPLOAD_BYTES},
    text,
};
use jucode_store::{create_private_dir, private_file, sync_dir, timed_id};
use parking_lot::Mutex;

use crate::{Workspace, upload_folder};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
/// An upload that has been silent this long gives way when there is no room for a new one.
const ABANDONED_AFTER: Duration = Duration::from_secs(10 * 60);
/// So many finished uploads are remembered, for a client that missed the last reply.
const REMEMBERED: usize = 64;

/// What answers a chunk.
#[derive(Debug, PartialEq)]
pub enum UploadReply {
    /// More chunks are expected.
    Part(UploadPart),
    /// That was the last.
    Whole(Uploaded),
}

impl Workspace {
    /// Answers `upload`.
    pub async fn upload(&self, request: Upload) -> Result<UploadReply> {
        self.on_disk(move |shared| shared.uploads.receive(&request, Instant::now())).await
    }
}

pub(crate) struct Uploads {
    root: PathBuf,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    unfinished: HashMap<String, (Arc<Transfer>, Instant)>,
    finished: VecDeque<Arc<Transfer>>,
}

struct Transfer {
    id: String,
    name: String,
    path: PathBuf,
    part: PathBuf,
    /// Held while a chunk is written.
    progress: Mutex<Progress>,
}

enum Progress {
    Received(u64),
    Whole(Uploaded),
}

impl Uploads {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self { root, table: Mutex::default() }
    }

    pub(crate) fn sweep(&self) {
        let in_use = |part: &Path| self.table.lock().unfinished.values().any(|(transfer, _)| transfer.part == part);
        upload_folder::sweep(&self.root, in_use);
    }

    pub(crate) fn receive(&self, request: &Upload, now: Instant) -> Result<UploadReply> {
        let chunk = BASE64.decode(&request.data);
        let chunk = chunk.map_err(|cause| Error::bad_request(format!("`data` is not base64: {cause}")))?;
        if chunk.len() > CHUNK_BYTES {
            return Err(Error::too_large(format!("a chunk may have at most {} MiB", CHUNK_BYTES >> 20)));
        }
        let last = request.last.unwrap_or_default();
        match (&request.upload, &request.name, request.offset) {
            (Some(id), _, offset) => self.append(&self.find(id, now)?, offset, &chunk, last),
            (None, Some(name), None | Some(0)) => {
                let transfer = self.begin(name, now)?;
                // The client has not learnt the id, so it could never go on.
                transfer.create().and_then(|()| self.append(&transfer, Some(0), &chunk, last)).inspect_err(|_| {
                    self.discard(&transfer);
                })
            }
            _ => Err(Error::bad_request("a first chunk needs `name`; a later one needs `upload` and `offset`")),
        }
    }

    fn begin(&self, name: &str, now: Instant) -> Result<Arc<Transfer>> {
        let (id, name) = (timed_id("u"), upload_folder::safe_name(name));
        let folder = self.root.join(upload_folder::today());
        let (path, part) = (format!("{id}-{name}"), format!("{id}-{name}{}", upload_folder::PART));
        let progress = Mutex::new(Progress::Received(0));
        let transfer = Arc::new(Transfer { id, name, path: folder.join(path), part: folder.join(part), progress });

        let unfinished = &mut self.table.lock().unfinished;
        if unfinished.len() >= UNFINISHED_UPLOADS {
            let abandoned = unfinished.extract_if(|_, (_, heard)| now.duration_since(*heard) > ABANDONED_AFTER).next();
            let Some((_, (abandoned, _))) = abandoned else {
                return Err(Error::rate_limited(format!(
                    "{UNFINISHED_UPLOADS} uploads are unfinished; finish one first"
                )));
            };
            let _ = fs::remove_file(&abandoned.part);
        }
        unfinished.insert(transfer.id.clone(), (transfer.clone(), now));
        Ok(transfer)
    }

    fn find(&self, id: &str, now: Instant) -> Result<Arc<Transfer>> {
        let mut table = self.table.lock();
        if let Some((transfer, heard)) = table.unfinished.get_mut(id) {
            *heard = now;
            return Ok(transfer.clone());
        }
        let finished = table.finished.iter().find(|transfer| transfer.id == id).cloned();
        finished.ok_or_else(|| Error::not_found(format!("there is no upload {:?}; start again", text::head(id, 64))))
    }

    fn append(&self, transfer: &Arc<Transfer>, offset: Option<u64>, chunk: &[u8], last: bool) -> Result<UploadReply> {
        let mut progress = transfer.progress.lock();
        let end = offset.map(|offset| offset.saturating_add(chunk.len() as u64));
        let received = match &*progress {
            Progress::Received(size) if offset == Some(*size) => *size,
            Progress::Received(size) => {
                return Err(Error::conflict(format!("`offset` must be {size}, the bytes received so far")));
            }
            Progress::Whole(whole) if last && end == Some(whole.size) => return Ok(UploadReply::Whole(whole.clone())),
            Progress::Whole(whole) => return Err(Error::conflict(format!("the upload ended at {} bytes", whole.size))),
        };
        let size = received + chunk.len() as u64;
        if size > UPLOAD_BYTES {
            self.discard(transfer);
            return Err(Error::too_large(format!("a file may have at most {} MiB", UPLOAD_BYTES >> 20)));
        }
        let failed = || jucode_store::Error::io("write", &transfer.part);
        let file = transfer.write(received, chunk).map_err(failed())?;
        if !last {
            *progress = Progress::Received(size);
            return Ok(UploadReply::Part(UploadPart { upload: transfer.id.clone(), size }));
        }
        let whole = transfer.finish(&file, size).map_err(failed())?;
        transfer.path.parent().map(sync_dir).transpose().inspect_err(|_| self.discard(transfer))?;
        *progress = Progress::Whole(whole.clone());

        let mut table = self.table.lock();
        table.unfinished.remove(&transfer.id);
        table.finished.push_front(transfer.clone());
        table.finished.truncate(REMEMBERED);
        Ok(UploadReply::Whole(whole))
    }

    fn discard(&self, transfer: &Transfer) {
        self.table.lock().unfinished.remove(&transfer.id);
        let _ = fs::remove_file(&transfer.part);
    }
}

impl Transfer {
    fn create(&self) -> Result<()> {
        self.part.parent().map(create_private_dir).transpose()?;
        let created = private_file().write(true).create_new(true).open(&self.part);
        Ok(created.map(drop).map_err(jucode_store::Error::io("create", &self.part))?)
    }

    fn write(&self, offset: u64, chunk: &[u8]) -> io::Result<File> {
        let file = OpenOptions::new().read(true).write(true).open(&self.part)?;
        file.write_all_at(chunk, offset)?;
        Ok(file)
    }

    fn finish(&self, file: &File, size: u64) -> io::Result<Uploaded> {
        // A write that failed halfway may have left bytes past the end.
        file.set_len(size)?;
        file.sync_all()?;
        let mut start = vec![0; size.min(16) as usize];
        file.read_exact_at(&mut start, 0)?;
        fs::rename(&self.part, &self.path)?;
        let (path, image) = (self.path.to_string_lossy().into_owned(), image_mime(&start).is_some());
        Ok(Uploaded { upload: self.id.clone(), path, name: self.name.clone(), size, image })
    }
}

#[cfg(test)]
mod tests {
    use jucode_protocol::ErrorCode;

    use super::*;

    fn first_chunk() -> Upload {
        Upload { name: Some("a".into()), ..Upload::default() }
    }

    fn parts(uploads: &Uploads) -> usize {
        fs::read_dir(&uploads.root).unwrap().flat_map(|day| fs::read_dir(day.unwrap().path()).unwrap()).count()
    }

    #[test]
    fn only_an_abandoned_upload_gives_way() {
        let root = tempfile::tempdir().unwrap();
        let (uploads, start) = (Uploads::new(root.path().into()), Instant::now());
        for _ in 0..UNFINISHED_UPLOADS {
            uploads.receive(&first_chunk(), start).unwrap();
        }
        assert_eq!(uploads.receive(&first_chunk(), start + ABANDONED_AFTER).unwrap_err().code, ErrorCode::RateLimited);
        uploads.receive(&first_chunk(), start + 2 * ABANDONED_AFTER).unwrap();
        uploads.sweep();
        assert_eq!(parts(&uploads), UNFINISHED_UPLOADS);
    }

    #[test]
    fn a_file_may_reach_the_limit_but_not_pass_it() {
        let root = tempfile::tempdir().unwrap();
        let (uploads, now) = (Uploads::new(root.path().into()), Instant::now());
        let transfer = uploads.begin("big", now).unwrap();
        transfer.create().unwrap();
        *transfer.progress.lock() = Progress::Received(UPLOAD_BYTES - 1);
        uploads.append(&transfer, Some(UPLOAD_BYTES - 1), b"a", false).unwrap();
        assert_eq!(uploads.append(&transfer, Some(UPLOAD_BYTES), b"a", true).unwrap_err().code, ErrorCode::TooLarge);
        assert_eq!(parts(&uploads), 0);
    }
}
