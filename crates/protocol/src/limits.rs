//! The limits that a client can meet.

use crate::{Error, Result};

/// Bytes in one frame from a client.
pub const FRAME_BYTES: usize = 8 << 20;
/// Levels of nesting in one frame from a client.
pub(crate) const FRAME_DEPTH: usize = 128;
/// Bytes in a message's text.
pub const MESSAGE_BYTES: usize = 1 << 20;
/// Images attached to one message.
pub const MESSAGE_IMAGES: usize = 32;
/// Bytes in an image.
pub const IMAGE_BYTES: usize = 16 << 20;
/// Bytes in a dedupe key, a title, a group or a reason.
pub const LABEL_BYTES: usize = 1024;
/// Messages that wait in one session.
pub const QUEUED_MESSAGES: usize = 100;
/// Bytes of broadcast events that a client may be behind.
pub const BACKLOG_BYTES: usize = 16 << 20;
/// Bytes of events that a session keeps for clients that resume.
pub const REPLAY_BYTES: usize = 4 << 20;
/// Bytes in a page of a transcript or of an output.
pub const PAGE_BYTES: usize = 64 << 10;
/// Bytes in one item of a transcript page.
pub const ITEM_BYTES: usize = 16 << 10;
/// Wrong pairing codes in a minute.
pub const WRONG_CODES: usize = 10;
/// Connections at one time.
pub const CONNECTIONS: usize = 1024;
/// Seconds in which a connection must send its request.
pub const HANDSHAKE_SECONDS: u64 = 10;
/// Seconds in which a request to `/api/v1` must send its body.
pub const BODY_SECONDS: u64 = 60;
/// Seconds that a request to `/api/v1` may wait for a turn or a cell.
pub const WAIT_SECONDS: u64 = 3600;
/// Terminals that one connection holds.
pub const CLIENT_TERMINALS: usize = 4;
/// Persistent terminals of one device, or of all local clients together.
pub const PERSISTENT_TERMINALS: usize = 16;
/// Bytes in one `term_output`, before encoding.
pub const TERMINAL_OUTPUT_BYTES: usize = 64 << 10;
/// Bytes of input that wait for a terminal's program to read them.
pub const TERMINAL_INPUT_BYTES: usize = 8 << 20;
/// Bytes of text in a file or a diff that a client reads.
pub const TEXT_BYTES: usize = 1 << 20;
/// Entries in a folder's listing.
pub const LISTED_ENTRIES: usize = 2000;
/// Files in a git status.
pub const CHANGED_FILES: usize = 5000;
/// Decoded bytes in one chunk of an upload.
pub const CHUNK_BYTES: usize = 4 << 20;
/// Bytes in an uploaded file.
pub const UPLOAD_BYTES: u64 = 100 << 20;
/// Uploads that are unfinished at one time.
pub const UNFINISHED_UPLOADS: usize = 32;

/// Refuses a field of more than `most` bytes.
pub fn check_size(name: &str, text: &str, most: usize) -> Result<()> {
    match text.len() > most {
        true => Err(Error::too_large(format!("`{name}` may be at most {most} bytes"))),
        false => Ok(()),
    }
}

/// The same for a field that can't be left blank.
pub fn check_text(name: &str, text: &str, most: usize) -> Result<()> {
    match text.trim().is_empty() {
        true => Err(Error::bad_request(format!("`{name}` is empty"))),
        false => check_size(name, text, most),
    }
}
