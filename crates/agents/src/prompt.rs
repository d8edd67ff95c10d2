//! What an agent is told at each turn: who it is, its brief, what it remembers and who else there is.

use std::sync::Arc;

use jucode_protocol::DirectoryMode;

use crate::{
    Project,
    brief::{self, Page},
    register::Profile,
};

const WAYS: &str = include_str!("prompt.md");

/// It holds no time of day, so that a provider's cache of it lasts. It blocks.
pub(crate) fn compose(own: &Profile, all: &[Arc<Profile>], projects: &[Project]) -> String {
    let agent = &own.agent;
    let mut text = format!("# You are the agent \"{}\" (id `{}`)\n\n{WAYS}", agent.name, agent.id);
    let mut line = |line: String| text.extend([line.as_str(), "\n"]);

    if let Some(project) = projects.iter().find(|project| Some(&project.id) == agent.project.as_ref()) {
        line(format!("\nYour project is \"{}\", in {}.", project.name, project.path.display()));
        project.dirs.iter().for_each(|dir| line(format!("It also has the directory {dir}.")));
    }
    for directory in &agent.confinement.directories {
        let may = if directory.mode == DirectoryMode::Rw { "read and write" } else { "read" };
        line(format!("You may {may} {}.", directory.path));
    }
    for name in brief::FILES {
        let content = Page::named(&own.folder, name).and_then(|page| page.read());
        let content = content.unwrap_or_else(|error| format!("(It can't be read. Tell the user: {error})"));
        line(format!("\n## {name}\n\n{}", if content.trim().is_empty() { "(empty)" } else { content.trim() }));
    }

    let notes = brief::notes(&own.folder);
    line(format!("\n## Memory\n{}", if notes.is_empty() { "\n(no notes yet)" } else { "" }));
    notes.iter().for_each(|note| line(format!("- {}: {}", note.name, note.summary())));

    let others: Vec<_> = all.iter().filter(|other| other.key != own.key && other.agent.enabled).collect();
    line(format!("\n## Other agents\n{}", if others.is_empty() { "\n(none)" } else { "" }));
    others.iter().for_each(|other| line(format!("- `{}` ({}): {}", other.agent.id, other.agent.name, other.summary)));
    text
}
