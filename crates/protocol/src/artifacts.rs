//! Ops and frames about the files that cells write, and the comments on them.

use macro_rules_attribute::apply;

use crate::SessionId;

/// A file's bytes as a cell left them. They never change.
#[apply(wire!)]
pub struct ArtifactVersion {
    /// Unique on this computer. `GET /api/v1/artifacts/<version>` downloads it.
    pub version: String,
    /// Relative to the session's directory.
    pub path: String,
    /// 1, 2, 3 … for each path.
    pub number: u64,
    pub size: u64,
    pub sha256: String,
    pub mime: String,
    /// The cell that produced it.
    pub cell: String,
    pub created_at: u64,
    /// Later cells that wrote the same bytes.
    pub also_by: Vec<String>,
}

#[apply(request!)]
pub struct ArtifactList {
    pub session: SessionId,
}

/// Each list has its oldest first.
#[apply(wire!)]
pub struct Artifacts {
    pub session: SessionId,
    pub versions: Vec<ArtifactVersion>,
    pub comments: Vec<Comment>,
    pub deliveries: Vec<Delivery>,
}

#[apply(request!)]
pub struct ArtifactRead {
    pub version: String,
    /// In bytes; 0 by default.
    pub offset: Option<u64>,
}

/// A part of a version's bytes.
#[apply(wire!)]
pub struct ArtifactBytes {
    pub version: String,
    pub offset: u64,
    /// Base64.
    pub data: String,
    /// Where the next part starts; `null` at the end.
    pub next_offset: Option<u64>,
    /// The whole version's size.
    pub size: u64,
}

/// What a turn handed over. Its versions were checked against their checksums first.
#[apply(wire!)]
pub struct Delivery {
    pub delivery_id: String,
    pub execution_id: String,
    pub links: Vec<DeliveryLink>,
}

/// One file of a delivery.
#[apply(wire!)]
pub struct DeliveryLink {
    pub version: String,
    pub path: String,
    /// The download's path on the daemon.
    pub url: String,
    pub size: u64,
    pub sha256: String,
}

/// The place that a comment is about.
#[apply(wire!)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Anchor {
    /// In a text, from 1.
    Line { line: u64 },
    /// In an image, from 0 to 1, starting at the top left.
    Point { x: f64, y: f64 },
}

/// Whether a turn has had a comment.
#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum CommentState {
    /// Any message may take it.
    Pinned,
    /// It goes with a message that waits.
    Reserved,
    /// A turn has read it.
    Sent,
}

/// A person's remark on an artifact, for the agent.
#[apply(wire!)]
pub struct Comment {
    pub comment: String,
    pub version: String,
    pub text: String,
    pub anchor: Option<Anchor>,
    pub state: CommentState,
    /// The key of the message that took it.
    pub dedupe_key: Option<String>,
    pub created_at: u64,
}

#[apply(request!)]
pub struct CommentPin {
    pub session: SessionId,
    pub version: String,
    pub text: String,
    pub anchor: Option<Anchor>,
}

/// A comment is on disk.
#[apply(wire!)]
pub struct CommentPinned {
    pub session: SessionId,
    pub comment: Comment,
}

#[apply(request!)]
pub struct CommentRemove {
    pub session: SessionId,
    pub comment: String,
}
