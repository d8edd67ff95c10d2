//! A requirement's images. Each is in its new place before the requirement is saved, and leaves the old one after.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use base64::prelude::*;
use jucode_config::Home;
use jucode_protocol::{Error, Result, image_mime, limits::IMAGE_BYTES, text};
use jucode_store::{create_private_dir, write_atomic};

const MOST: usize = 4;
/// The sweep of old uploads spares it.
const FOLDER: &str = "requirements";

/// An upload that is known to be an image.
pub(super) struct Upload {
    path: PathBuf,
    extension: &'static str,
    bytes: Vec<u8>,
}

pub(super) fn read_uploads(home: &Home, paths: &[String]) -> Result<Vec<Upload>> {
    if paths.len() > MOST {
        return Err(Error::too_large(format!("a requirement may have at most {MOST} images")));
    }
    let root = fs::canonicalize(home.uploads()).ok();
    let is_upload = |path: &PathBuf| {
        let day = path.parent().filter(|day| !day.ends_with(FOLDER));
        day.is_some_and(|day| day.parent() == root.as_deref()) && path.extension().is_none_or(|it| it != "part")
    };
    let read_one = |given: &String| {
        let refused = |cause: &str| Error::bad_request(format!("the image {} {cause}", text::head(given, 300)));
        let path = fs::canonicalize(given).ok().filter(is_upload);
        let path = path.ok_or_else(|| refused("is not a finished upload: send it with `upload` first"))?;
        let (mime, bytes) = read(&path).map_err(|cause| refused(&cause))?;
        Ok(Upload { path, extension: mime.trim_start_matches("image/"), bytes })
    };
    paths.iter().map(read_one).collect()
}

/// Copies them to the requirement's folder, and gives their paths there.
pub(super) fn keep(home: &Home, id: &str, uploads: &[Upload]) -> Result<Vec<String>> {
    let folder = folder(home, id);
    // What is there may belong to a requirements.json that was moved away.
    let mut free =
        (1..).filter(|number| entries(&folder).all(|it| it.file_stem() != Some(number.to_string().as_ref())));
    let keep_one = |upload: &Upload| {
        create_private_dir(&folder)?;
        let path = folder.join(format!("{}.{}", free.next().unwrap_or(0u32), upload.extension));
        write_atomic(&path, &upload.bytes)?;
        Ok(path.to_string_lossy().into_owned())
    };
    uploads.iter().map(keep_one).collect()
}

/// One that stays goes with the sweep.
pub(super) fn remove_uploads(uploads: &[Upload]) {
    uploads.iter().for_each(|upload| drop(fs::remove_file(&upload.path)));
}

/// Removes those that lie in the requirement's own folder, whatever else an edit by hand has named.
pub(super) fn remove(home: &Home, id: &str, images: &[String]) {
    let folder = folder(home, id);
    if id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        let own = images.iter().map(Path::new).filter(|image| image.parent() == Some(&folder));
        own.for_each(|image| drop(fs::remove_file(image)));
        let _ = fs::remove_dir(folder);
    }
}

pub(super) fn data_url(path: &str) -> Result<String> {
    let (mime, bytes) = read(path.as_ref()).map_err(|cause| Error::not_found(format!("the image {path} {cause}")))?;
    Ok(format!("data:{mime};base64,{}", BASE64_STANDARD.encode(bytes)))
}

fn folder(home: &Home, id: &str) -> PathBuf {
    home.uploads().join(FOLDER).join(id)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn read(path: &Path) -> Result<(&'static str, Vec<u8>), String> {
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err("is missing, or not a regular file".to_owned());
    }
    let mut bytes = Vec::new();
    let whole = fs::File::open(path).and_then(|file| file.take(IMAGE_BYTES as u64 + 1).read_to_end(&mut bytes));
    if whole.map_err(|error| format!("can't be read: {error}"))? > IMAGE_BYTES {
        return Err(format!("is over {} MiB", IMAGE_BYTES >> 20));
    }
    Ok((image_mime(&bytes).ok_or("is not a PNG, JPEG, GIF or WebP image")?, bytes))
}
