//! One skill or command.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use jucode_config::{Home, SecretPaths, redact};
use jucode_protocol::text::head;
use jucode_store::encoding;

use crate::front_matter::Document;

const MAX_FILE_BYTES: u64 = 256 * 1024;
/// So much of a file is read to list it.
const HEADER_BYTES: u64 = 16 * 1024;
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 1024;
const MAX_HINT_BYTES: usize = 100;
const ARGUMENTS: &str = "$ARGUMENTS";

/// How a file is used.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// `skills/<name>/SKILL.md`, which the model reads when a task calls for it.
    Skill,
    /// `commands/<name>.md`, a prompt that a person sends by its name.
    Command,
}

/// A skill or a command, without its instructions.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Skill {
    /// One word, which follows the slash.
    pub name: String,
    /// One line.
    pub description: String,
    /// What it takes after its name, for people.
    pub hint: String,
    /// How it is used.
    pub kind: Kind,
    /// Whether the model is told of it.
    pub for_model: bool,
    /// Its Markdown file.
    pub path: PathBuf,
}

impl Skill {
    pub(crate) fn read(path: &Path, kind: Kind, secrets: &SecretPaths) -> Result<Self, String> {
        let text = read_text(path, HEADER_BYTES, secrets)?;
        let document = Document::parse(&text)?;
        let (names, first_line) = match kind {
            Kind::Skill => ([document.field("name"), word(path.parent().and_then(Path::file_name))], None),
            Kind::Command => ([word(path.file_stem()), None], document.body.lines().next()),
        };
        let description = document.field("description").or(first_line.map(|line| line.trim_matches(['#', ' ']).into()));
        let description = description.ok_or(match kind {
            Kind::Skill => "it needs a `description:` in front matter, between two lines of `---`",
            Kind::Command => "it is empty",
        })?;
        let name = names.into_iter().flatten().find(|name| is_name(name));
        Ok(Self {
            name: name.ok_or("its name must be at most 64 letters, digits, `-`, `_` or `.`")?,
            description: head(&description, MAX_DESCRIPTION_BYTES).to_owned(),
            hint: head(&document.field("argument-hint").unwrap_or_default(), MAX_HINT_BYTES).to_owned(),
            for_model: kind == Kind::Skill && document.field("disable-model-invocation").is_none_or(|it| it != "true"),
            kind,
            path: path.to_owned(),
        })
    }

    /// The message that `/<name> <arguments>` stands for.
    pub fn message(&self, home: &Home, arguments: &str) -> Result<String, String> {
        let failed = |cause: &str| format!("can't use {}: {cause}", self.path.display());
        let text = read_text(&self.path, MAX_FILE_BYTES, &home.secret_paths()).map_err(|cause| failed(&cause))?;
        let body = Document::parse(&text).map_err(failed)?.body;
        let filled = body.replace(ARGUMENTS, arguments);
        Ok(match self.kind {
            Kind::Command if arguments.is_empty() || body.contains(ARGUMENTS) => filled,
            Kind::Command => format!("{filled}\n\n{arguments}"),
            Kind::Skill => format!(
                "{}\n\nFollow this skill. Paths in it are relative to {}.\n\n<skill name=\"{}\">\n{filled}\n</skill>",
                format!("/{} {arguments}", self.name).trim_end(),
                self.path.parent().unwrap_or(&self.path).display(),
                self.name,
            ),
        })
    }
}

fn word(name: Option<&std::ffi::OsStr>) -> Option<String> {
    name?.to_str().map(str::to_owned)
}

fn is_name(name: &str) -> bool {
    name.len() <= MAX_NAME_BYTES && name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
}

fn read_text(path: &Path, limit: u64, secrets: &SecretPaths) -> Result<String, String> {
    let real = fs::canonicalize(path).map_err(|error| error.to_string())?;
    let file = fs::metadata(&real).map_err(|error| error.to_string())?;
    // A cloned repository can hold a link to the user's keys, and opening a pipe would wait for ever.
    if secrets.covers(&real) {
        return Err("it leads to a secret, which is never read".to_owned());
    } else if !file.is_file() {
        return Err("it is not a regular file".to_owned());
    } else if file.len() > MAX_FILE_BYTES {
        return Err(format!("it is over {} KiB", MAX_FILE_BYTES / 1024));
    }
    let mut bytes = Vec::new();
    File::open(&real).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(|error| error.to_string())?;
    let text = encoding::decode(&bytes, file.len() > limit).ok_or("it is not text")?;
    Ok(redact(text.trim_start_matches('\u{feff}')).replace("\r\n", "\n"))
}
