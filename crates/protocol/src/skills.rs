//! Finding skills and installing them.

use macro_rules_attribute::apply;

#[apply(request!)]
pub struct SkillsCatalogGet {
    /// `claude` means `~/.claude/skills`; anything else means `~/.jucode/skills`.
    pub backend: Option<String>,
}

#[apply(wire!)]
pub struct SkillsCatalog {
    /// The marketplace's first, then Anthropic's; each by name.
    pub skills: Vec<CatalogSkill>,
    /// Why some are missing, such as a marketplace that can't be reached.
    pub warnings: Vec<String>,
    #[serde(rename = "installDir")]
    pub install_dir: String,
}

#[apply(wire!)]
#[derive(Copy, Eq)]
#[serde(rename_all = "snake_case")]
pub enum SkillSource {
    /// The JuCode marketplace.
    Jucode,
    /// github.com/anthropics/skills, at a pinned commit.
    Anthropic,
}

#[apply(wire!)]
pub struct CatalogSkill {
    pub id: String,
    pub name: String,
    pub description: String,
    pub tags: Vec<String>,
    pub source: SkillSource,
    /// Whether the marketplace recommends it to everybody.
    #[serde(rename = "isDefault")]
    pub is_default: bool,
    /// Whether its folder in `installDir` has a `SKILL.md`.
    pub installed: bool,
    /// Empty when the source does not say.
    pub license: String,
    /// `skill_install` refuses one that is not.
    pub redistributable: bool,
    /// Empty when there is none.
    pub homepage: String,
}

#[apply(request!)]
pub struct SkillInstall {
    pub source: SkillSource,
    /// Its `id` in the catalog.
    pub skill: String,
    /// As for `skills_catalog`.
    pub backend: Option<String>,
}

#[apply(wire!)]
pub struct SkillInstalled {
    /// The skill's folder.
    pub path: String,
}

#[apply(request!)]
pub struct SkillRemove {
    /// Its `id` in the catalog.
    pub skill: String,
    /// As for `skills_catalog`.
    pub backend: Option<String>,
}
