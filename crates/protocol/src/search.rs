//! Searching the conversations of every session.

use macro_rules_attribute::apply;

use crate::SessionId;

#[apply(request!)]
pub struct SessionSearch {
    /// Words that a message must all have, as plain text. The last one may be unfinished. A query with no word finds
    /// nothing, but brings the index up to date.
    pub query: String,
    /// 20 hits by default, and at most 200.
    pub limit: Option<usize>,
}

/// The messages that match, newest first.
#[apply(wire!)]
pub struct Hits {
    pub hits: Vec<Hit>,
    /// Whether `limit` left some out.
    pub has_more: bool,
}

/// A message that matches.
#[apply(wire!)]
pub struct Hit {
    pub session: SessionId,
    /// `user` or `assistant`.
    pub role: String,
    /// One line of plain text around the first match.
    pub snippet: String,
    /// The matches in `snippet`, as `[start, end)` in UTF-16 code units.
    pub marks: Vec<(usize, usize)>,
    /// When it was written, in milliseconds since 1970.
    pub at: u64,
    /// With this as `before`, the last item of a `transcript_page` is the message.
    pub before: String,
    /// The session's title.
    pub title: Option<String>,
    /// Where the session works.
    pub cwd: String,
    pub engine: String,
    /// False for a session that is not in the list, such as one of `jucode run`: `session_open` takes it up.
    pub listed: bool,
}
