//! The bundled index of github.com/anthropics/skills.

use jucode_config::Home;
use jucode_protocol::{CatalogSkill, Error, Result, SkillSource, text};

use self::Licence::{Apache, Reserved, Unstated};
use super::{Content, github::Repository};

const REPOSITORY: &str = "anthropics/skills";
const COMMIT: &str = "9d2f1ae187231d8199c64b5b762e1bdf2244733d";

#[derive(Clone, Copy, PartialEq)]
enum Licence {
    Apache,
    /// Its folder has no licence file.
    Unstated,
    Reserved,
}

/// By id: its licence, a tag and what it is for.
const INDEX: [(&str, Licence, &str, &str); 17] = [
    ("algorithmic-art", Apache, "design", "Makes generative art with p5.js."),
    ("brand-guidelines", Apache, "design", "Applies Anthropic's colours and type."),
    ("canvas-design", Apache, "design", "Designs posters and art as PNG or PDF."),
    ("claude-api", Apache, "development", "A reference to the Claude API and its SDKs."),
    ("doc-coauthoring", Unstated, "writing", "Writes a document together with you."),
    ("docx", Reserved, "documents", "Reads and writes Word documents."),
    ("frontend-design", Apache, "design", "Guides the visual design of interfaces."),
    ("internal-comms", Apache, "writing", "Writes updates for the people of a company."),
    ("mcp-builder", Apache, "development", "Writes MCP servers."),
    ("pdf", Reserved, "documents", "Reads and writes PDF files."),
    ("pptx", Reserved, "documents", "Reads and writes PowerPoint slides."),
    ("skill-creator", Apache, "development", "Writes skills, and measures how well they work."),
    ("slack-gif-creator", Apache, "design", "Makes animated GIFs for Slack."),
    ("theme-factory", Apache, "design", "Gives slides and pages a theme."),
    ("web-artifacts-builder", Apache, "development", "Builds web artifacts with React."),
    ("webapp-testing", Apache, "development", "Tests local web apps with Playwright."),
    ("xlsx", Reserved, "documents", "Reads and writes Excel spreadsheets."),
];

pub(super) fn rows() -> impl Iterator<Item = CatalogSkill> {
    INDEX.into_iter().map(|(id, licence, tag, description)| CatalogSkill {
        id: id.to_owned(),
        name: id.to_owned(),
        description: description.to_owned(),
        tags: vec![tag.to_owned()],
        source: SkillSource::Anthropic,
        is_default: false,
        installed: false,
        license: match licence {
            Apache => "Apache-2.0",
            Unstated => "",
            Reserved => "All rights reserved",
        }
        .to_owned(),
        redistributable: licence != Reserved,
        homepage: format!("https://github.com/{REPOSITORY}/tree/{COMMIT}/skills/{id}"),
    })
}

pub(super) async fn download(home: &Home, id: &str) -> Result<Content> {
    let missing = || Error::not_found(format!("Anthropic's index has no skill `{}`", text::head(id, 128)));
    if !rows().find(|skill| skill.id == id).ok_or_else(missing)?.redistributable {
        return Err(Error::forbidden(format!("`{id}` can't be installed: its licence does not allow redistribution")));
    }
    Repository::at(home, REPOSITORY, COMMIT).await?.folder(&format!("skills/{id}")).await.map(Content::Files)
}
