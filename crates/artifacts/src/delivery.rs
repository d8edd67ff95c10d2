//! Which versions a turn hands over.

use std::path::Path;

use jucode_protocol::{ArtifactVersion, DeliveryLink, Error, Result};

use crate::Shelf;

impl Shelf {
    /// Links to the last version that a turn's cells left of each file, once all are found to be what was captured.
    ///
    /// A file that has left `directory` since was scratch work, and is not among them.
    pub fn results_of(&self, turn: &str, directory: &Path) -> Result<Vec<DeliveryLink>> {
        let index = self.index_of_lines_with(&format!(r#""execution_id":"{turn}""#))?;
        if let Some(damage) = index.damage() {
            return Err(Error::unavailable(damage));
        }
        let link = |version: &ArtifactVersion| {
            self.open_checked(version)?;
            let ArtifactVersion { version, path, size, sha256, .. } = version.clone();
            Ok(DeliveryLink { url: format!("/api/v1/artifacts/{version}"), version, path, size, sha256 })
        };
        index.heads().filter(|version| directory.join(&version.path).symlink_metadata().is_ok()).map(link).collect()
    }
}
