//! Puts a session's kept images into a request, as far as providers accept them. The rest become notes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jucode_engine::Folder;
use jucode_models::{Image, Message};
use jucode_protocol::image_mime;

use crate::context::Shown;
use crate::files;

/// 5 MB in base64, the most that every provider takes.
pub(crate) const MAX_IMAGE_BYTES: u64 = 3_750_000;
/// Past either of these, a request leaves out its oldest images.
const MAX_IMAGES: usize = 20;
const MAX_TOTAL_BYTES: usize = 16 << 20;
const CROWDED_OUT: &str = "An earlier image is left out to make room for newer ones.";
const REFUSED: &str = "An image is left out because the provider refused it.";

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

/// The messages with their images, or with a note for each if the provider has `refused` them.
pub(crate) async fn attach(mut shown: Vec<Shown>, folder: &Folder, refused: bool) -> Vec<Message> {
    if shown.iter().any(|message| !message.images.is_empty()) {
        let (folder, mut load) = (folder.clone(), Load::default());
        shown = jucode_store::blocking(move || {
            shown.iter_mut().rev().for_each(|message| attach_to(message, &folder, &mut load, refused));
            shown
        })
        .await;
    }
    shown.into_iter().map(|shown| shown.message).collect()
}

fn attach_to(shown: &mut Shown, folder: &Folder, load: &mut Load, refused: bool) {
    let Some((text, images)) = contents(&mut shown.message) else { return };
    for kept in &shown.images {
        match (!refused && !load.is_over()).then(|| read(folder, kept)) {
            Some(Ok(image)) if load.add(&image) => images.push(image),
            Some(Err(why)) => note(text, &format!("The image {} is left out: {why}.", kept.path)),
            _ => note(text, if refused { REFUSED } else { CROWDED_OUT }),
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
        let mut messages = attach(shown, &folder, false).await;
        messages.remove(1);

        let parts: Vec<_> = messages.iter_mut().filter_map(contents).collect();
        for ((text, images), why) in parts.iter().zip(["make room", "too large", "missing"]) {
            assert!(text.contains(why) && images.is_empty(), "{text}");
        }
        assert!(parts[3..].iter().all(|(text, images)| text.is_empty() && images.len() == 1));
    }
}
