//! Reads a file as text or as an image.

use std::{fs::Metadata, io::Read};

use base64::prelude::{BASE64_STANDARD, Engine};
use jucode_protocol::{Error, FileImage, FileText, FsImage, FsRead, Result, image_mime, limits, text};
use jucode_store::encoding;

use crate::{CheckedPath, Workspace, checked::Reach};

impl Workspace {
    /// Answers `fs_read`.
    pub async fn fs_read(&self, request: FsRead) -> Result<FileText> {
        self.on_disk(move |shared| read_text(&shared.guard().check(&request.path, Reach::Known)?)).await
    }

    /// Answers `fs_image`.
    pub async fn fs_image(&self, request: FsImage) -> Result<FileImage> {
        self.on_disk(move |shared| read_image(&shared.guard().check(&request.path, Reach::Images)?)).await
    }
}

/// The first bytes of a regular file.
pub(crate) struct Start {
    pub(crate) bytes: Vec<u8>,
    /// The file goes on.
    pub(crate) cut: bool,
    pub(crate) metadata: Metadata,
}

impl Start {
    pub(crate) fn read(path: &CheckedPath, limit: usize) -> Result<Self> {
        let (file, metadata) = path.open_file()?;
        let mut bytes = Vec::with_capacity(metadata.len().min(limit as u64) as usize + 1);
        file.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| path.failure(cause))?;
        let cut = bytes.len() > limit;
        bytes.truncate(limit);
        Ok(Self { bytes, cut, metadata })
    }
}

fn read_text(path: &CheckedPath) -> Result<FileText> {
    let Start { bytes, cut, metadata } = Start::read(path, limits::TEXT_BYTES)?;
    let text = encoding::decode(&bytes, cut);
    Ok(FileText {
        path: path.text(),
        size: metadata.len(),
        binary: text.is_none(),
        // Other encodings can grow on their way to UTF-8.
        truncated: text.as_ref().is_some_and(|text| cut || text.len() > limits::TEXT_BYTES),
        text: text.map(|whole| text::head(&whole, limits::TEXT_BYTES).to_owned()),
    })
}

fn read_image(path: &CheckedPath) -> Result<FileImage> {
    let (Start { bytes, cut, .. }, path) = (Start::read(path, limits::IMAGE_BYTES)?, path.text());
    let mime = image_mime(&bytes);
    let mime = mime.ok_or_else(|| Error::bad_request(format!("{path} is not a PNG, JPEG, GIF or WebP image")))?;
    if cut {
        return Err(Error::too_large(format!("{path} is over the {} MiB of an image", limits::IMAGE_BYTES >> 20)));
    }
    let mut data = String::with_capacity(bytes.len() / 3 * 4 + 32);
    data.extend(["data:", mime, ";base64,"]);
    BASE64_STANDARD.encode_string(&bytes, &mut data);
    Ok(FileImage { path, data })
}
