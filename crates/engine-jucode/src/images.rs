//! Puts a session's kept images into a request, as far as providers accept them. The rest become notes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jucode_engine::Folder;
use jucode_models::{Image, Message};
use jucode_protocol::image_mime;

use crate::files;
use crate::history::Entry;

/// 5 MB in base64, the most that every provider takes.
pub(crate) const MAX_IMAGE_BYTES: u64 = 3_750_000;
/// Past either of these, a request leaves out its oldest images.
const MAX_IMAGES: usize = 20;
const MAX_TOTAL_BYTES: usize = 16 << 20;
const CROWDED_OUT: &str = "An earlier image is left out to make room for newer ones.";

/// What a request's images add up to, counted from the newest.
#[derive(Default)]
struct Load {
    images: usize,
    bytes: usize,
}

impl Load {
    fn add(&mut self, image: &Image) -> bool {
        self.images += 1;
        self.bytes += image.base64.len();
        !self.is_over()
    }

    fn is_over(&self) -> bool {
        self.images > MAX_IMAGES || self.bytes > MAX_TOTAL_BYTES
    }
}

/// Adds entries to a conversation; only images take it to the disk.
pub(crate) async fn append(messages: &mut Vec<Message>, mut entries: Vec<Entry>, folder: &Folder) {
    if entries.iter().any(|entry| !entry.images.is_empty()) {
        let (folder, mut load) = (folder.clone(), Load::default());
        (entries, load) = jucode_store::blocking(move || {
            entries.iter_mut().rev().for_each(|entry| attach(entry, &folder, &mut load));
            (entries, load)
        })
        .await;
        remove(messages, CROWDED_OUT, |image| !load.add(image));
    }
    messages.extend(entries.into_iter().map(|entry| entry.message));
}

/// Says whether there were any.
pub(crate) fn remove_all(messages: &mut [Message]) -> bool {
    remove(messages, "An image is left out because the provider refused it.", |_| true)
}

fn remove(messages: &mut [Message], why: &str, mut unwanted: impl FnMut(&Image) -> bool) -> bool {
    let mut any = false;
    for (text, images) in messages.iter_mut().rev().filter_map(contents) {
        for _ in images.extract_if(.., |image| unwanted(image)) {
            note(text, why);
            any = true;
        }
    }
    any
}

fn attach(entry: &mut Entry, folder: &Folder, load: &mut Load) {
    let Some((text, images)) = contents(&mut entry.message) else { return };
    for kept in &entry.images {
        match (!load.is_over()).then(|| read(folder, kept)) {
            Some(Ok(image)) if load.add(&image) => images.push(image),
            Some(Err(why)) => note(text, &format!("The image {} is left out: {why}.", kept.path)),
            _ => note(text, CROWDED_OUT),
        }
    }
}

fn read(folder: &Folder, kept: &jucode_engine::Image) -> Result<Image, &'static str> {
    let path = folder.artifacts().join(&kept.artifact);
    let (bytes, metadata) = files::read_start(&path, MAX_IMAGE_BYTES).map_err(|_| "its copy is missing")?;
    if metadata.len() > MAX_IMAGE_BYTES {
        return Err("it is too large to send; a smaller copy can be read");
    }
    let mime = image_mime(&bytes).ok_or("its copy is damaged")?;
    Ok(Image { mime: mime.to_owned(), base64: BASE64_STANDARD.encode(bytes) })
}

fn contents(message: &mut Message) -> Option<(&mut String, &mut Vec<Image>)> {
    match message {
        Message::User { text, images } | Message::ToolResult { output: text, images, .. } => Some((text, images)),
        Message::Assistant { .. } => None,
    }
}

fn note(text: &mut String, note: &str) {
    text.extend(["\n<note>", note, "</note>"]);
}

#[cfg(test)]
mod tests {
    use jucode_config::Home;

    use super::*;

    #[tokio::test]
    async fn images_that_are_missing_too_large_or_crowded_out_become_notes() {
        let home = tempfile::tempdir().unwrap();
        let folder = Folder::of(&Home::at(home.path()), &"s".parse().unwrap());
        let keep = |bytes: &[u8]| folder.keep_image("a.gif", "image/gif", bytes).unwrap();
        let entry =
            |image| Entry { message: Message::User { text: String::new(), images: Vec::new() }, images: vec![image] };
        let small = keep(b"GIF89a");
        let large = keep(&[b"GIF89a", &vec![0; MAX_IMAGE_BYTES as usize][..]].concat());
        let missing = jucode_engine::Image { artifact: "gone".into(), ..small.clone() };

        let mut messages = Vec::new();
        append(&mut messages, [small.clone(), large, missing].map(entry).into(), &folder).await;
        append(&mut messages, vec![small; MAX_IMAGES].into_iter().map(entry).collect(), &folder).await;

        let parts: Vec<_> = messages.iter_mut().filter_map(contents).collect();
        for ((text, images), why) in parts.iter().zip(["make room", "too large", "missing"]) {
            assert!(text.contains(why) && images.is_empty(), "{text}");
        }
        assert!(parts[3..].iter().all(|(text, images)| text.is_empty() && images.len() == 1));
    }
}
