//! Collects one stream of output: redacted, its two ends in memory, and on disk once it is too long for the model.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use encoding_rs::{Decoder, UTF_8};
use jucode_config::redact;
use jucode_protocol::text::{head, tail};

const HEAD_BYTES: usize = 8 * 1024;
const TAIL_BYTES: usize = 16 * 1024;
const SAVED_MIB: usize = 64;
/// The longest key that is still recognised when it arrives in two reads.
const HELD_BYTES: usize = 2048;

/// One stream. Its methods block, except `preview`.
pub(super) struct Capture {
    folder: PathBuf,
    decoder: Decoder,
    /// The last word, which the next read may turn into a key.
    held: String,
    window: Window,
}

/// What came since the last report.
#[derive(Default)]
struct Window {
    length: usize,
    /// All of it while it is short; after that, its end.
    text: String,
    overflow: Option<Overflow>,
}

struct Overflow {
    head: String,
    saved: io::Result<(PathBuf, File)>,
}

/// Output as the model gets it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Excerpt {
    pub(super) text: String,
    pub(super) truncated: bool,
    /// The name of the file that holds more of it.
    pub(super) artifact: Option<String>,
}

impl Capture {
    pub(super) fn new(folder: &Path) -> Self {
        let decoder = UTF_8.new_decoder_without_bom_handling();
        Self { folder: folder.to_owned(), decoder, held: String::new(), window: Window::default() }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let text = self.decode(bytes, false);
        let word = tail(&text, HELD_BYTES).rsplit(char::is_whitespace).next().unwrap_or_default();
        word.clone_into(&mut self.held);
        self.window.push(&text[..text.len() - word.len()], &self.folder);
    }

    /// Lets go of the last word, for a stream that has gone quiet.
    pub(super) fn flush(&mut self) {
        self.window.push(&std::mem::take(&mut self.held), &self.folder);
    }

    /// Lets go of everything, for a stream that has ended.
    pub(super) fn finish(&mut self) {
        self.held = self.decode(&[], true);
        self.decoder = UTF_8.new_decoder_without_bom_handling();
        self.flush();
    }

    pub(super) fn preview(&self, max_bytes: usize) -> &str {
        tail(&self.window.text, max_bytes)
    }

    /// What came since the last call.
    pub(super) fn take(&mut self) -> Excerpt {
        let Window { length, text, overflow } = std::mem::take(&mut self.window);
        let Some(Overflow { head, saved }) = overflow else { return Excerpt { text, ..Excerpt::default() } };
        let end = tail(&text, TAIL_BYTES);
        let whereabouts = match &saved {
            Ok((path, _)) if length <= SAVED_MIB << 20 => format!("the whole output is in {}", path.display()),
            Ok((path, _)) => format!("the first {SAVED_MIB} MiB are in {}", path.display()),
            Err(error) => format!("they could not be saved: {error}"),
        };
        let omitted = length - head.len() - end.len();
        let artifact = saved.ok().and_then(|(path, _)| Some(path.file_name()?.to_str()?.to_owned()));
        let text = format!("{head}\n[… {omitted} bytes left out; {whereabouts} …]\n{end}");
        Excerpt { text, truncated: true, artifact }
    }

    fn decode(&mut self, bytes: &[u8], last: bool) -> String {
        let mut text = std::mem::take(&mut self.held);
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _ = self.decoder.decode_to_string(bytes, &mut text, last);
        redact(&text).into_owned()
    }
}

impl Window {
    fn push(&mut self, text: &str, folder: &Path) {
        let room = (SAVED_MIB << 20).saturating_sub(self.length);
        self.length += text.len();
        self.text.push_str(text);
        if let Some(overflow) = &mut self.overflow {
            overflow.save(head(text, room));
        } else if self.length > HEAD_BYTES + TAIL_BYTES {
            let mut overflow = Overflow { head: head(&self.text, HEAD_BYTES).to_owned(), saved: create_file(folder) };
            overflow.save(&self.text);
            self.overflow = Some(overflow);
        }
        if self.text.len() > 4 * TAIL_BYTES {
            self.text = tail(&self.text, TAIL_BYTES).to_owned();
        }
    }
}

impl Overflow {
    fn save(&mut self, text: &str) {
        if let Ok((_, file)) = &mut self.saved
            && let Err(error) = file.write_all(text.as_bytes())
        {
            self.saved = Err(error);
        }
    }
}

fn create_file(folder: &Path) -> io::Result<(PathBuf, File)> {
    jucode_store::create_private_dir(folder).map_err(io::Error::other)?;
    let path = folder.join(format!("output-{}.txt", jucode_store::random_hex(6)));
    let file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
    Ok((path, file))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neither_a_key_nor_a_character_is_harmed_by_where_a_read_ends() {
        jucode_config::remember_secret("sk-capture-0123456789");
        let bytes = ["键=sk-capture-0123456789 ".as_bytes(), b"\xff \xe9"].concat();
        for size in 1..bytes.len() {
            let mut capture = Capture::new(Path::new("unused"));
            bytes.chunks(size).for_each(|chunk| capture.push(chunk));
            capture.finish();
            assert_eq!(capture.take().text, "键=[redacted] \u{fffd} \u{fffd}");
        }
    }

    #[test]
    fn long_output_keeps_its_ends_and_is_saved_whole() {
        let folder = tempfile::tempdir().unwrap();
        let whole: String = (0..50_000).map(|line| format!("行{line}\n")).collect();
        let mut capture = Capture::new(folder.path());
        whole.as_bytes().chunks(1000).for_each(|chunk| capture.push(chunk));
        capture.finish();

        let Excerpt { text, truncated, .. } = capture.take();
        let saved = folder.path().read_dir().unwrap().next().unwrap().unwrap().path();
        assert!(truncated && text.starts_with("行0\n") && text.ends_with("行49999\n") && text.len() < 25 * 1024);
        assert!(text.contains(saved.to_str().unwrap()));
        assert_eq!(std::fs::read_to_string(saved).unwrap(), whole);
        assert_eq!(capture.take(), Excerpt::default());
    }
}
