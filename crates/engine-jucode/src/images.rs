//! Puts a session's kept images into a request, as far as providers accept them. The rest become notes.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jucode_engine::Folder;
use jucode_models::{Image, Message};
use jucode_protocol::image_mime;

use crate::context::{Context, Shown};
use crate::files;
use crate::history::Entry;

/// 5 MB in base64, the most that every provider takes.
pub(crate) const MAX_IMAGE_BYTES: u64 = 3_750_000;
/// Past either of these, a request leaves out its oldest images.
const MAX_IMAGES: usize = 20;
const MAX_TOTAL_BYTES: usize = 16 << 20;
const CROWDED_OUT: &str = "An earlier image is left out to make room for newer ones.";
const REFUSED: &str = "An image is left out because the provider refused it.";

/// The images that a turn no longer sends. One that a provider refuses stays in the journal, and would otherwise fail
/// every later request as well.
#[derive(Clone, Default)]
pub(crate) struct Refused(HashSet<String>);

impl Refused {
    /// Adds the next suspects, since a provider does not say which image it means: those of earlier requests, and only
    /// then the current one's. False if none is left.
    pub(crate) fn widen(&mut self, context: &Context) -> bool {
        let (earlier, current) = context.live.split_at(context.current_start());
        self.add(earlier) || self.add(current)
    }

    fn add(&mut self, entries: &[Entry]) -> bool {
        let known = self.0.len();
        self.0.extend(entries.iter().flat_map(Entry::images).map(|image| image.artifact.clone()));
        self.0.len() > known
    }
}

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

/// The messages with their images, or with a note for each that is left out.
pub(crate) async fn attach(mut shown: Vec<Shown>, folder: &Folder, refused: &Refused) -> Vec<Message> {
    if shown.iter().any(|message| !message.images.is_empty()) {
        let (folder, refused, mut load) = (folder.clone(), refused.clone(), Load::default());
        shown = jucode_store::blocking(move || {
            shown.iter_mut().rev().for_each(|message| attach_to(message, &folder, &mut load, &refused));
            shown
        })
        .await;
    }
    shown.into_iter().map(|shown| shown.message).collect()
}

fn attach_to(shown: &mut Shown, folder: &Folder, load: &mut Load, refused: &Refused) {
    let Some((text, images)) = contents(&mut shown.message) else { return };
    for kept in &shown.images {
        let is_refused = refused.0.contains(&kept.artifact);
        match (!is_refused && !load.is_over()).then(|| read(folder, kept)) {
            Some(Ok(image)) if load.add(&image) => images.push(image),
            Some(Err(why)) => note(text, &format!("The image {} is left out: {why}.", kept.path)),
            _ => note(text, if is_refused { REFUSED } else { CROWDED_OUT }),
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
        let small = keep(b"GIF89a");
        let large = keep(&[b"GIF89a", &vec![0; MAX_IMAGE_BYTES as usize][..]].concat());
        let missing = jucode_engine::Image { artifact: "gone".into(), ..small.clone() };

        let images = [vec![small.clone(); 2], vec![large, missing], vec![small; MAX_IMAGES - 1]].concat();
        let shown = images.into_iter().map(|image| Shown::user(String::new(), vec![image])).collect();
        let mut messages = attach(shown, &folder, &Refused::default()).await;
        messages.remove(1);

        let parts: Vec<_> = messages.iter_mut().filter_map(contents).collect();
        for ((text, images), why) in parts.iter().zip(["make room", "too large", "missing"]) {
            assert!(text.contains(why) && images.is_empty(), "{text}");
        }
        assert!(parts[3..].iter().all(|(text, images)| text.is_empty() && images.len() == 1));
    }
}
