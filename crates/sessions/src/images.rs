//! Attaches images to a message.

use std::{fs, io::Read, path::Path};

use jucode_config::Home;
use jucode_engine::{Folder, Image};
use jucode_protocol::{Result, image_mime, limits::IMAGE_BYTES};

/// Keeps a copy of each image with the session. Returns them, and a notice for each that is left out.
pub(crate) fn attach(home: &Home, folder: &Folder, cwd: &str, paths: &[String]) -> Result<(Vec<Image>, Vec<String>)> {
    let (mut images, mut notices) = (Vec::new(), Vec::new());
    for given in paths {
        let path = Path::new(cwd).join(home.expand(given));
        match read(home, folder, &path) {
            Ok((mime, bytes)) => images.push(folder.keep_image(&path.to_string_lossy(), mime, &bytes)?),
            Err(cause) => notices.push(format!("The image {given} is left out: {cause}")),
        }
    }
    Ok((images, notices))
}

fn read(home: &Home, folder: &Folder, path: &Path) -> Result<(&'static str, Vec<u8>), Box<dyn std::error::Error>> {
    let resolved = fs::canonicalize(path)?;
    let own = fs::canonicalize(folder.artifacts()).is_ok_and(|artifacts| resolved.starts_with(artifacts));
    if !own && home.is_secret(&resolved) {
        return Err("it is among the secrets, which are never read".into());
    }
    // Opening a pipe would wait for ever.
    if !resolved.is_file() {
        return Err("it is not a regular file".into());
    }
    let mut bytes = Vec::new();
    fs::File::open(&resolved)?.take(IMAGE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > IMAGE_BYTES {
        return Err(format!("it is over {} MiB", IMAGE_BYTES >> 20).into());
    }
    Ok((image_mime(&bytes).ok_or("it is not a PNG, JPEG, GIF or WebP image")?, bytes))
}

/// Where a client finds an image: where it came from, or the session's copy once that is gone.
pub(crate) fn shown_path(folder: &Folder, image: Image) -> String {
    if Path::new(&image.path).exists() {
        image.path
    } else {
        folder.artifacts().join(image.artifact).to_string_lossy().into_owned()
    }
}
