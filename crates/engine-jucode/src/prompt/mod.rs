//! The system prompt. It is fixed when the session opens, so that the provider's cache keeps hitting.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use jucode_config::{Home, redact};
use jucode_engine::Folder;
use jucode_protocol::text::head;
use jucode_store::encoding;
use parking_lot::Mutex;

use crate::files;

const MAX_FILE_BYTES: usize = 32 * 1024;
const MAX_PROJECT_BYTES: usize = 64 * 1024;

/// Sessions of one project have the same instructions, and share one copy.
static SHARED: Mutex<Vec<Weak<str>>> = Mutex::new(Vec::new());

pub(crate) struct Prompt {
    base: &'static str,
    instructions: Arc<str>,
    environment: String,
}

impl Prompt {
    /// Reads the user's and the project's instructions (blocking).
    pub(crate) fn load(home: &Home, cwd: &Path, chat: bool, include_project: bool) -> Self {
        let mut instructions = String::new();
        if let Some(text) = read_instructions(home, &home.prompt(), MAX_FILE_BYTES) {
            instructions = format!("\n# The user's instructions\n\nThese take precedence over the above.\n\n{text}\n");
        }
        let repository = jucode_sandbox::repository_of(cwd).filter(|_| !chat);
        if include_project && !chat {
            instructions.push_str(&project_instructions(home, repository.unwrap_or(cwd), cwd));
        }
        let base = if chat { include_str!("chat.md") } else { include_str!("coding.md") };
        Self { base, instructions: share(&instructions), environment: environment(cwd, repository) }
    }

    /// Names the project's other directories.
    pub(crate) fn with_dirs(mut self, dirs: &[PathBuf]) -> Self {
        for dir in dirs {
            let _ = writeln!(self.environment, "- Also part of the workspace: {}", dir.display());
        }
        self
    }

    /// Adds what an imported conversation had pinned (blocking).
    pub(crate) fn with_imported(mut self, folder: &Folder) -> Self {
        if let Ok((notes, _)) = files::read_start(&folder.imported_notes(), MAX_PROJECT_BYTES as u64) {
            self.environment.extend(["\n# From earlier in this conversation\n\n", &String::from_utf8_lossy(&notes)]);
        }
        self
    }

    /// What changes least comes first.
    pub(crate) fn text(&self) -> String {
        [self.base, &self.instructions, &self.environment].concat()
    }
}

fn project_instructions(home: &Home, root: &Path, cwd: &Path) -> String {
    let mut sections = Vec::new();
    let mut room = MAX_PROJECT_BYTES;
    // The nearest file matters most, so it has the first claim on the room.
    for path in cwd.ancestors().take_while(|folder| folder.starts_with(root)).map(|folder| folder.join("AGENTS.md")) {
        if let Some(text) = read_instructions(home, &path, room.min(MAX_FILE_BYTES)) {
            room = room.saturating_sub(text.len());
            sections.push(format!("\n## {}\n\n{text}\n", path.display()));
        }
    }
    let heading = "\n# The project's instructions\n\n\
        An AGENTS.md file governs its folder and all below it. A deeper file takes precedence, and the user's own \
        words over any file. Before you work in a subfolder, check whether it has one of its own.\n";
    sections.into_iter().rev().fold(heading.to_owned(), |all, section| all + &section)
}

fn read_instructions(home: &Home, path: &Path, max_bytes: usize) -> Option<String> {
    // A cloned repository can hold an AGENTS.md that is a link to the user's keys.
    let real = path.canonicalize().ok().filter(|real| !home.is_secret(real))?;
    // No encoding takes more than twice the bytes of UTF-8.
    let (bytes, file) = files::read_start(&real, 2 * MAX_FILE_BYTES as u64 + 4)
        .inspect_err(|error| tracing::warn!(%error, path = %path.display(), "cannot read instructions"))
        .ok()?;
    let text = redact(&encoding::decode(&bytes, file.len() > bytes.len() as u64)?).replace("\r\n", "\n");
    let (whole, kept) = (text.trim(), head(text.trim(), max_bytes));
    let marker = if kept.len() < whole.len() { "\n[… cut here; read the file for the rest]" } else { "" };
    (!whole.is_empty()).then(|| [kept, marker].concat())
}

fn environment(cwd: &Path, repository: Option<&Path>) -> String {
    let now = httpdate::fmt_http_date(SystemTime::now());
    let (day, system) = (head(&now, "Fri, 25 Dec 2026".len()), std::env::consts::OS);
    let mut text = format!("\n# Environment\n\n- Working directory: {}\n", cwd.display());
    if let Some(repository) = repository {
        let _ = writeln!(text, "- Git repository: {}", repository.display());
    }
    text + &format!("- System: {system}\n- Session opened: {day} (UTC)\n")
}

fn share(instructions: &str) -> Arc<str> {
    let mut shared = SHARED.lock();
    shared.retain(|copy| copy.strong_count() > 0);
    shared.iter().filter_map(Weak::upgrade).find(|copy| **copy == *instructions).unwrap_or_else(|| {
        let copy = Arc::from(instructions);
        shared.push(Arc::downgrade(&copy));
        copy
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &[u8])]) -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        for (path, bytes) in files {
            let path = folder.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
        let home = Home::at(folder.path());
        (folder, home)
    }

    #[test]
    fn instructions_run_from_the_user_through_the_repository_root_to_the_working_directory() {
        let (folder, home) = tree(&[
            (".jucode/prompt.txt", b"RULE-user"),
            ("AGENTS.md", b"RULE-outside"),
            ("repo/.git", b""),
            ("repo/AGENTS.md", b"\xff\xfeR\0U\0L\0E\0-\0r\0o\0o\0t\0"),
            ("repo/a/b/AGENTS.md", b"RULE-near\r\n"),
            (".ssh/key", b"RULE-secret"),
        ]);
        std::os::unix::fs::symlink("../../.ssh/key", folder.path().join("repo/a/AGENTS.md")).unwrap();
        let rules = |chat, include_project| {
            let text = Prompt::load(&home, &folder.path().join("repo/a/b"), chat, include_project).text();
            text.lines().filter_map(|line| line.strip_prefix("RULE-")).collect::<Vec<_>>().join(" ")
        };
        assert_eq!([rules(false, true), rules(false, false), rules(true, true)], ["user root near", "user", "user"]);
    }

    #[test]
    fn long_instructions_are_cut_and_shared() {
        let (folder, home) = tree(&[("AGENTS.md", "规则".repeat(100_000).as_bytes())]);
        let [first, second] = [(); 2].map(|()| Prompt::load(&home, folder.path(), false, true));
        assert!(first.instructions.len() < MAX_FILE_BYTES + 1024 && first.instructions.contains("cut here"));
        assert!(Arc::ptr_eq(&first.instructions, &second.instructions));
    }
}
