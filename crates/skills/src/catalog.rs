//! The skills that can be installed, and installing or removing one.

mod anthropic;
mod archive;
mod download;
mod github;
mod marketplace;
mod staging;

use std::path::{Path, PathBuf};

use jucode_config::Home;
use jucode_protocol::{
    Done, Error, Result, SkillInstall, SkillInstalled, SkillRemove, SkillSource, SkillsCatalog, SkillsCatalogGet, text,
};
use jucode_store::blocking;

use self::staging::Staging;

const SKILL_FILE: &str = "SKILL.md";

/// A skill as it was downloaded and checked.
enum Content {
    Files(Vec<SkillFile>),
    /// A zip or a tar.gz.
    Archive(Vec<u8>),
}

struct SkillFile {
    /// Below the skill's folder.
    path: String,
    executable: bool,
    bytes: Vec<u8>,
}

/// Handles `skills_catalog`.
pub async fn catalog(home: &Home, op: SkillsCatalogGet) -> SkillsCatalog {
    let (mut skills, warnings) = match marketplace::list(home).await {
        Ok(listing) => (listing.rows(), listing.warnings),
        Err(error) => (Vec::new(), vec![error.message]),
    };
    skills.extend(anthropic::rows());
    let folder = install_dir(home, op.backend.as_deref());
    blocking(move || {
        for skill in &mut skills {
            skill.installed = is_installed(&folder, &skill.id);
        }
        SkillsCatalog { skills, warnings, install_dir: folder.display().to_string() }
    })
    .await
}

/// Handles `skill_install`. Until it succeeds, an older install stays as it is.
pub async fn install(home: &Home, op: SkillInstall) -> Result<SkillInstalled> {
    let content = match op.source {
        SkillSource::Jucode => marketplace::download(home, &op.skill).await?,
        SkillSource::Anthropic => anthropic::download(home, &op.skill).await?,
    };
    let folder = install_dir(home, op.backend.as_deref());
    blocking(move || {
        let mut staging = Staging::begin(folder)?;
        match content {
            Content::Archive(bytes) => archive::unpack(&bytes, &mut staging)?,
            Content::Files(files) => {
                files.iter().try_for_each(|it| staging.add_file(&it.path, it.executable, &mut &it.bytes[..]))?;
            }
        }
        Ok(SkillInstalled { path: staging.commit(&folder_name(&op.skill))?.display().to_string() })
    })
    .await
}

/// Handles `skill_remove`. No session sees half of a skill.
pub async fn remove(home: &Home, op: SkillRemove) -> Result<Done> {
    let folder = install_dir(home, op.backend.as_deref());
    blocking(move || {
        if !is_installed(&folder, &op.skill) {
            let (skill, folder) = (text::head(&op.skill, 128), folder.display());
            return Err(Error::not_found(format!("no skill `{skill}` is installed in {folder}")));
        }
        Staging::begin(folder)?.discard(&folder_name(&op.skill)).map(|()| Done {})
    })
    .await
}

fn is_installed(folder: &Path, id: &str) -> bool {
    !id.is_empty() && folder.join(folder_name(id)).join(SKILL_FILE).is_file()
}

fn install_dir(home: &Home, backend: Option<&str>) -> PathBuf {
    if backend == Some("claude") { home.user().join(".claude") } else { home.root() }.join("skills")
}

fn folder_name(id: &str) -> String {
    id.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' }).collect()
}
