//! The `read` tool.

use std::io::{self, BufRead, BufReader, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use encoding_rs_io::DecodeReaderBytesBuilder;
use jucode_config::redact;
use jucode_engine::Folder;
use jucode_protocol::image_mime;
use jucode_protocol::text::head;
use jucode_store::encoding::Spelling;
use serde::Deserialize;
use serde_json::json;

use super::access::Access;
use super::arguments::count;
use super::output::Output;
use super::real_path;
use crate::images::MAX_IMAGE_BYTES;

const DEFAULT_LINES: u64 = 2000;
const MAX_BYTES: usize = 50 * 1024;
const MAX_LINE_BYTES: usize = 2000;
/// Kept of each line until it is redacted, so that the cut never leaves half of a key.
const LINE_BUFFER_BYTES: u64 = 8 * 1024;
const SAMPLE_BYTES: u64 = 1 << 20;
/// How far into a file one call goes, which keeps the answer prompt.
const SCANNED_MIB: u64 = 256;

#[derive(Debug, Deserialize)]
pub(super) struct ReadFile {
    #[serde(alias = "file_path")]
    pub(super) path: String,
    #[serde(default, deserialize_with = "count")]
    offset: Option<u64>,
    #[serde(default, deserialize_with = "count")]
    limit: Option<u64>,
}

#[derive(Debug, Default, PartialEq)]
struct Page {
    content: String,
    numbered: String,
    lines: u64,
    lines_skipped: u64,
    has_cut_line: bool,
    has_more: bool,
}

impl ReadFile {
    pub(super) fn run(&self, access: &Access, folder: &Folder) -> Result<Output, String> {
        let file = access.for_reading(&self.path)?;
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::IsADirectory => format!("{} is a directory; list it with `ls`.", self.path),
            _ => format!("Cannot read {}: {error}.", self.path),
        };
        let (mut source, metadata) = real_path::open_regular(&file.real).map_err(failed)?;
        let mut start = Vec::new();
        (&mut source).take(SAMPLE_BYTES).read_to_end(&mut start).map_err(failed)?;

        if let Some(mime) = image_mime(&start) {
            source.take(MAX_IMAGE_BYTES).read_to_end(&mut start).map_err(failed)?;
            return image(&file.shown, mime, &start, folder);
        }
        let Some(spelling) = Spelling::detect(&start, metadata.len() > SAMPLE_BYTES) else {
            let card = json!({"path": file.shown, "kind": "binary", "bytes": metadata.len()});
            return Ok(Output::new(card, format!("A binary file of {} bytes.", metadata.len())));
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(spelling.encoding)).strip_bom(true).bom_override(true);
        let mut text = BufReader::new(decoder.build(start.chain(source))).take(SCANNED_MIB << 20);
        let offset = self.offset.unwrap_or(1).max(1);
        let limit = self.limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LINES);
        let page = Page::read(&mut text, offset, limit).map_err(failed)?;
        let gave_up = text.limit() == 0;
        let card = json!({
            "path": file.shown,
            "kind": "text",
            "content": page.content,
            "hashlines": page.numbered,
            "offset": offset,
            "lines_read": page.lines,
            "encoding": spelling.encoding.name().to_lowercase(),
            "truncated": page.has_more || page.has_cut_line || gave_up,
        });
        Ok(Output::new(card, page.numbered.clone()).noting(page.note(offset, gave_up)))
    }
}

fn image(path: &str, mime: &str, bytes: &[u8], folder: &Folder) -> Result<Output, String> {
    if bytes.len() as u64 > MAX_IMAGE_BYTES {
        return Err(format!("{path} is over the {MAX_IMAGE_BYTES} bytes that an image may have; read a smaller copy."));
    }
    let base64 = BASE64_STANDARD.encode(bytes);
    let card = json!({"path": path, "kind": "image", "mime": mime, "bytes": bytes.len(), "base64": base64});
    let kept =
        folder.keep_image(path, mime, bytes).map_err(|error| format!("Cannot keep a copy of {path}: {error}."))?;
    Ok(Output { images: vec![kept], ..Output::new(card, format!("The image {path}.")) })
}

impl Page {
    fn read(text: &mut impl BufRead, offset: u64, limit: u64) -> io::Result<Self> {
        let mut page = Self::default();
        while page.lines_skipped + 1 < offset && text.skip_until(b'\n')? > 0 {
            page.lines_skipped += 1;
        }
        let mut line = Vec::new();
        while page.lines < limit && page.numbered.len() < MAX_BYTES {
            line.clear();
            if text.take(LINE_BUFFER_BYTES).read_until(b'\n', &mut line)? == 0 {
                break;
            }
            if !line.ends_with(b"\n") {
                text.skip_until(b'\n')?;
            }
            page.push(&redact(&String::from_utf8_lossy(&line)));
        }
        page.has_more = !text.fill_buf()?.is_empty();
        Ok(page)
    }

    fn push(&mut self, line: &str) {
        self.lines += 1;
        let bare = line.trim_end_matches(['\r', '\n']);
        let shown = head(bare, MAX_LINE_BYTES);
        let is_cut = shown.len() < bare.len();
        let marker = if is_cut { " [… line cut]" } else { "" };
        self.has_cut_line |= is_cut;
        self.content.extend([shown, marker, if is_cut { "\n" } else { &line[bare.len()..] }]);
        self.numbered.extend([&(self.lines_skipped + self.lines).to_string(), "\t", shown, marker, "\n"]);
    }

    fn note(&self, offset: u64, gave_up: bool) -> Option<String> {
        match self {
            _ if gave_up => Some(format!("`read` stops {SCANNED_MIB} MiB into a file; use a command for the rest.")),
            Self { has_more: true, .. } => Some(format!("More follows: read on with offset {}.", offset + self.lines)),
            Self { lines: 0, lines_skipped: 0, .. } => Some("The file is empty.".to_owned()),
            Self { lines: 0, lines_skipped, .. } => Some(format!("The file ends at line {lines_skipped}.")),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(text: &str, offset: u64, limit: u64) -> (String, String) {
        let page = Page::read(&mut text.as_bytes(), offset, limit).unwrap();
        (page.numbered.clone(), page.note(offset, false).unwrap_or_default())
    }

    #[test]
    fn a_page_says_where_it_stands() {
        assert_eq!(page("a\r\nb\nc", 2, 1), ("2\tb\n".into(), "More follows: read on with offset 3.".into()));
        assert_eq!(page("a\r\nb\nc", 1, 3), ("1\ta\n2\tb\n3\tc\n".into(), String::new()));
        assert_eq!(page("a\n", u64::MAX, u64::MAX), (String::new(), "The file ends at line 1.".into()));
        assert_eq!(page("", 1, 9), (String::new(), "The file is empty.".into()));
    }

    #[test]
    fn long_lines_and_long_files_are_bounded() {
        let (numbered, _) = page(&format!("{}\nnext\n", "项".repeat(100_000)), 1, 9);
        assert_eq!(numbered, format!("1\t{} [… line cut]\n2\tnext\n", "项".repeat(666)));
        assert!(page(&"some text\n".repeat(100_000), 1, u64::MAX).0.len() < MAX_BYTES + 100);
    }
}
