//! Cuts output into whole escape sequences and runs of whole characters.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
/// These abandon a sequence.
const CANCEL: [u8; 2] = [0x18, 0x1a];
/// Bytes kept of a sequence that has not ended.
const LONGEST_SEQUENCE: usize = 4096;

/// The first piece and what follows it, unless there is none or it has not ended.
pub(super) fn split_first(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let length = match memchr::memchr(ESC, bytes) {
        Some(0) => sequence_length(bytes)?,
        Some(text) => text,
        None => bytes.len() - cut_character(bytes),
    };
    (length > 0).then(|| bytes.split_at(length))
}

fn sequence_length(bytes: &[u8]) -> Option<usize> {
    let (body, is_last): (usize, fn(u8) -> bool) = match bytes.get(1)? {
        b'[' => (2, |byte| matches!(byte, 0x40..=0x7e)),
        b']' => (2, |byte| byte == BEL),
        b'P' | b'X' | b'^' | b'_' => (2, |_| false),
        _ => (1, |byte| matches!(byte, 0x30..=0x7e)),
    };
    let end = body + bytes[body..].iter().position(|&byte| is_last(byte) || byte == ESC || CANCEL.contains(&byte))?;
    // An escape begins the next piece, even the one in a string's terminator.
    Some(end + usize::from(bytes[end] != ESC))
}

/// How many bytes at the end are the start of a character.
fn cut_character(bytes: &[u8]) -> usize {
    let is_cut =
        |tail| str::from_utf8(tail).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none());
    (1..=bytes.len().min(3)).find(|length| is_cut(&bytes[bytes.len() - length..])).unwrap_or(0)
}

/// The unfinished piece or, for one as long as an image, the start of one that ends alike and does nothing.
pub(super) fn bounded(unfinished: &[u8]) -> &[u8] {
    match unfinished {
        _ if unfinished.len() <= LONGEST_SEQUENCE => unfinished,
        [_, b'[', ..] => b"\x1b[0<",
        [_, b']', ..] => b"\x1b]99999;",
        [_, b'P' | b'X' | b'^' | b'_', ..] => b"\x1b^",
        _ => b"\x1b!!",
    }
}
