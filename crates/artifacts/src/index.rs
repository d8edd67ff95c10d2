//! The lines of a shelf's log, and the versions that they fold to. The lines are a stored format.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use jucode_protocol::ArtifactVersion;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Line {
    /// All that one cell wrote, so that a crash keeps the whole of it or nothing.
    Captured { cell: String, execution_id: String, at: u64, files: Vec<Entry> },
    /// A kind that a later version writes.
    #[serde(other)]
    Unknown,
}

/// A version. The first line that names it is its producer's.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) version: String,
    pub(crate) path: String,
    pub(crate) number: u64,
    pub(crate) size: u64,
    pub(crate) sha256: String,
    pub(crate) mime: String,
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    versions: IndexMap<String, ArtifactVersion>,
    /// The id of each path's newest version.
    heads: HashMap<String, String>,
    checksums: HashSet<String>,
    bytes: u64,
    /// What is wrong with the first line that could not be read.
    damage: Option<String>,
}

impl Index {
    pub(crate) fn skip(&mut self, damage: String) {
        self.damage.get_or_insert(damage);
    }

    pub(crate) fn damage(&self) -> Option<&str> {
        self.damage.as_deref()
    }

    pub(crate) fn apply(&mut self, line: Line) {
        let Line::Captured { cell, at, files, .. } = line else {
            return self.skip("a later version of JuCode has written to the log of its artifacts".into());
        };
        for Entry { version, path, number, size, sha256, mime } in files {
            if let Some(known) = self.versions.get_mut(&version) {
                known.also_by.push(cell.clone());
                continue;
            }
            if self.checksums.insert(sha256.clone()) {
                self.bytes += size;
            }
            self.heads.insert(path.clone(), version.clone());
            let (id, cell, also_by) = (version.clone(), cell.clone(), Vec::new());
            let new = ArtifactVersion { version, path, number, size, sha256, mime, cell, created_at: at, also_by };
            self.versions.insert(id, new);
        }
    }

    pub(crate) fn version(&self, id: &str) -> Option<&ArtifactVersion> {
        self.versions.get(id)
    }

    pub(crate) fn head(&self, path: &str) -> Option<&ArtifactVersion> {
        self.version(self.heads.get(path)?)
    }

    /// Each path's newest version, oldest first.
    pub(crate) fn heads(&self) -> impl Iterator<Item = &ArtifactVersion> {
        self.versions.values().filter(|it| self.heads.get(&it.path) == Some(&it.version))
    }

    pub(crate) fn has_bytes(&self, sha256: &str) -> bool {
        self.checksums.contains(sha256)
    }

    /// What the versions take on disk, where equal bytes lie once.
    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }

    pub(crate) fn len(&self) -> usize {
        self.versions.len()
    }

    pub(crate) fn into_versions(self) -> Vec<ArtifactVersion> {
        self.versions.into_values().collect()
    }
}
