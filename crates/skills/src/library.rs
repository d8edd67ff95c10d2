//! Finds the skills and commands that a session has.

use std::cell::LazyCell;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use jucode_config::Home;

use crate::{Kind, Project, Skill, Trust};

/// Below the home folder, and below each folder of a project.
const PLACES: [(&str, Kind); 3] =
    [(".jucode/skills", Kind::Skill), (".agents/skills", Kind::Skill), (".jucode/commands", Kind::Command)];
const MAX_PER_PLACE: usize = 500;
const MAX_PROMPT_BYTES: usize = 32 * 1024;
const PROMPT_HEADING: &str = "\n# Skills\n\n\
    A skill is a file of instructions for one kind of task. When a task matches a description below, or the user names \
    a skill, `read` its file before you start, and follow it. Paths in it are relative to its folder. Read no skill \
    that the task does not need.\n\n";

/// The skills and commands of a session at one moment.
#[derive(Debug, Default)]
pub struct Library {
    /// By name. Of two with one name, the nearer to the working directory is kept.
    pub skills: Vec<Skill>,
    /// For each file that was skipped, its path and why.
    pub skipped: Vec<String>,
    /// Given if the project brings skills or commands.
    pub trust: Option<Trust>,
}

impl Library {
    /// Looks in the home folder and, if it is trusted, in the project. Of an untrusted one, no file is opened.
    pub fn find(home: &Home, project: Option<&Project>) -> Self {
        let mut files: Vec<_> = project.into_iter().flat_map(Project::folders).flat_map(files_in).collect();
        // A project may be, or hold, the home folder.
        if !files.is_empty() {
            let user = fs::canonicalize(home.user()).unwrap_or_else(|_| home.user().to_owned());
            files.retain(|(path, _)| !PLACES.iter().any(|(place, _)| path.starts_with(user.join(place))));
        }
        let trust = project.filter(|_| !files.is_empty()).map(|project| project.trust(home));
        if trust != Some(Trust::Trusted) {
            files.clear();
        }
        files.extend(files_in(home.user()));

        let (mut library, secrets) = (Self { trust, ..Self::default() }, LazyCell::new(|| home.secret_paths()));
        for (path, kind) in files {
            match Skill::read(&path, kind, &secrets) {
                Ok(skill) if library.get(&skill.name).is_some() => {}
                Ok(skill) => library.skills.push(skill),
                Err(cause) => library.skipped.push(format!("{} was skipped: {cause}.", path.display())),
            }
        }
        library.skills.sort_by(|one, other| one.name.cmp(&other.name));
        library
    }

    /// The one with this name.
    pub fn get(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    /// What the system prompt says of the skills; nothing if there are none.
    pub fn prompt(&self) -> String {
        let (mut list, mut left_out) = (String::new(), 0);
        for skill in self.skills.iter().filter(|skill| skill.for_model) {
            if list.len() < MAX_PROMPT_BYTES {
                let _ = writeln!(list, "- {}: {} ({})", skill.name, skill.description, skill.path.display());
            } else {
                left_out += 1;
            }
        }
        if left_out > 0 {
            let _ = writeln!(list, "- {left_out} more did not fit here; they lie in the same folders.");
        }
        if list.is_empty() { list } else { format!("{PROMPT_HEADING}{list}") }
    }
}

fn files_in(folder: &Path) -> Vec<(PathBuf, Kind)> {
    let in_place = |(place, kind): (&str, Kind)| {
        let entries = fs::read_dir(folder.join(place)).into_iter().flatten().flatten();
        let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        let file = |path: PathBuf| match kind {
            Kind::Skill => Some(path.join("SKILL.md")).filter(|file| file.symlink_metadata().is_ok()),
            Kind::Command => Some(path).filter(|file| file.extension().is_some_and(|ending| ending == "md")),
        };
        let mut files: Vec<_> = visible.filter_map(|entry| file(entry.path())).take(MAX_PER_PLACE).collect();
        files.sort();
        files.into_iter().map(move |path| (path, kind))
    };
    PLACES.into_iter().flat_map(in_place).collect()
}
