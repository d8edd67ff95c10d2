//! Where a path really leads, and whether a file tool may go there. All of it blocks.

use std::path::{Path, PathBuf};

use jucode_config::{Home, SecretPaths};
use jucode_store::resolve;

/// Names whose contents steer git or an agent, so that writing there amounts to running a command.
const PROTECTED_NAMES: [&str; 6] = [".git", ".jucode", ".agents", ".claude", ".codex", ".mcp.json"];

/// The places that matter to one session, as they stand at the moment of one call.
pub(super) struct Access {
    workspace: PathBuf,
    extra_dirs: Vec<PathBuf>,
    home: Home,
    secrets: SecretPaths,
    /// The session's own outputs and images: readable, although they lie among the secrets.
    artifacts: PathBuf,
}

/// A path without symlinks or `..` that a tool may touch.
pub(super) struct Allowed {
    pub(super) real: PathBuf,
    /// Relative to the workspace when it lies inside.
    pub(super) shown: String,
}

impl Access {
    pub(super) fn new(workspace: &Path, extra_dirs: &[PathBuf], home: &Home, artifacts: &Path) -> Self {
        let real = |path: &Path| resolve(path).unwrap_or_else(|| path.to_owned());
        Self {
            workspace: real(workspace),
            extra_dirs: extra_dirs.to_vec(),
            home: home.clone(),
            secrets: home.secret_paths(),
            artifacts: real(artifacts),
        }
    }

    pub(super) fn for_reading(&self, path: &str) -> Result<Allowed, String> {
        self.allow(path, |real| self.may_read(real))
    }

    pub(super) fn for_writing(&self, path: &str) -> Result<Allowed, String> {
        self.allow(path, |real| !self.secrets.covers(real))
    }

    pub(super) fn may_read(&self, real: &Path) -> bool {
        !self.secrets.covers(real) || real.starts_with(&self.artifacts)
    }

    /// Whether writing here is an ordinary edit of the project.
    pub(super) fn is_ordinary_edit(&self, real: &Path) -> bool {
        let roots = || self.extra_dirs.iter().chain([&self.workspace]);
        let protected_in = |root: &PathBuf| {
            PROTECTED_NAMES.iter().any(|name| {
                real.strip_prefix(root).is_ok_and(|inside| inside.iter().any(|part| part.eq_ignore_ascii_case(name)))
                    || resolve(&root.join(name)).is_some_and(|target| real.starts_with(target))
            })
        };
        roots().any(|root| real.starts_with(root)) && !roots().any(protected_in)
    }

    pub(super) fn show(&self, real: &Path) -> String {
        match real.strip_prefix(&self.workspace) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            Ok(inside) => inside.display().to_string(),
            Err(_) => real.display().to_string(),
        }
    }

    fn allow(&self, path: &str, permitted: impl Fn(&Path) -> bool) -> Result<Allowed, String> {
        if path.is_empty() || path.contains('\0') {
            return Err("`path` must name a file: it is empty or has a NUL character.".to_owned());
        }
        let given = self.workspace.join(self.home.expand(path));
        let real = resolve(&given).ok_or_else(|| format!("{path} leads through a loop of symbolic links."))?;
        if !permitted(&real) {
            return Err(format!("{path} holds credentials or private state, which tools may not touch."));
        }
        Ok(Allowed { shown: self.show(&real), real })
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn paths_are_judged_by_where_they_lead() {
        let home = tempfile::tempdir().unwrap();
        let at = |path: &str| home.path().join(path);
        std::fs::create_dir_all(at("project")).unwrap();
        let links =
            [("../.ssh/new", "dangling"), ("..", "up"), ("loop", "loop"), (".git/hooks", "hooks"), ("cfg", ".claude")];
        for (target, link) in links {
            symlink(target, at("project").join(link)).unwrap();
        }
        let access = Access::new(&at("project"), &[], &Home::at(home.path()), &at(".jucode/sessions/me/outputs"));
        let write = |path| access.for_writing(path).ok().map(|allowed| access.is_ordinary_edit(&allowed.real));

        for path in ["a/new.rs", "up/project/a", ".gitignore", "~/project/b"] {
            assert_eq!(write(path), Some(true), "{path}");
        }
        for path in
            ["../a", "up/a", "none/../../a", "hooks/pre-commit", "sub/.GIT/config", ".mcp.json", "cfg/a", "../.sshd"]
        {
            assert_eq!(write(path), Some(false), "{path}");
        }
        for path in ["dangling", "~/.ssh/id", "none/../up/.ssh", "loop", "", "~/.jucode/sessions/me/outputs/a"] {
            assert_eq!(write(path), None, "{path}");
        }
        assert!(access.for_reading("~/.jucode/sessions/me/outputs/a").is_ok());
        assert!(access.for_reading("~/.jucode/sessions/me/outputs/../events.jsonl").is_err());
    }
}
