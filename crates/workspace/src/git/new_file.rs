//! The diff of an untracked file. Git would need a process for each, or a write to the index.

use std::os::unix::fs::PermissionsExt;

use jucode_protocol::limits::TEXT_BYTES;
use jucode_store::encoding;

use crate::{CheckedPath, files::Start};

/// As far as git looks for a zero byte, the sign of a binary file.
const SNIFFED_BYTES: usize = 8000;

/// Appends the file as git shows a new one, and tells whether it was cut. What can't be read is left out (blocking).
pub(super) fn write_diff(diff: &mut String, path: &CheckedPath, name: &[u8]) -> bool {
    let Some((mode, text, cut)) = read(path) else { return false };
    let (old, new) = (quote("a/", name), quote("b/", name));
    *diff += &format!("diff --git {old} {new}\nnew file mode {mode:o}\n");
    let Some(text) = text else {
        *diff += &format!("Binary files /dev/null and {new} differ\n");
        return false;
    };
    let range = match text.split_inclusive('\n').count() {
        0 => return cut,
        1 => "1".to_owned(),
        lines => format!("1,{lines}"),
    };
    let end_of_name = if name.contains(&b' ') { "\t" } else { "" };
    *diff += &format!("--- /dev/null\n+++ {new}{end_of_name}\n@@ -0,0 +{range} @@\n");
    diff.extend(text.split_inclusive('\n').flat_map(|line| ["+", line]));
    if !cut && !text.ends_with('\n') {
        *diff += "\n\\ No newline at end of file\n";
    }
    cut
}

/// Git's mode, the text unless it is binary, and whether that was cut. A symlink is its own text, not its target's.
fn read(path: &CheckedPath) -> Option<(u32, Option<String>, bool)> {
    if let Some(target) = path.read_link() {
        return Some((0o120_000, Some(String::from_utf8_lossy(&target).into_owned()), false));
    }
    let mut start = Start::read(path, SNIFFED_BYTES).ok()?;
    let mut text = encoding::decode(&start.bytes, start.cut);
    if start.cut && text.is_some() {
        start = Start::read(path, TEXT_BYTES).ok()?;
        // A zero byte further on does not make it binary; that would have a diff read without end.
        text = encoding::decode(&start.bytes, start.cut).or_else(|| Some(String::from_utf8_lossy(&start.bytes).into()));
    }
    let is_program = start.metadata.permissions().mode() & 0o100 != 0;
    Some((if is_program { 0o100_755 } else { 0o100_644 }, text, start.cut))
}

/// A name in git's notation: in quotes and with C's escapes, if it needs any.
fn quote(side: &str, name: &[u8]) -> String {
    let mut escaped = String::new();
    for chunk in name.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' | '\t' | '\n' | '\r' => escaped.extend(character.escape_default()),
                _ if character.is_ascii_control() => escaped += &format!("\\{:03o}", u32::from(character)),
                _ => escaped.push(character),
            }
        }
        escaped.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:03o}")));
    }
    if escaped.as_bytes() == name { format!("{side}{escaped}") } else { format!("\"{side}{escaped}\"") }
}
