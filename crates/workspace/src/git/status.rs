//! What has changed in a directory.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::Path,
};

use jucode_protocol::{ChangedFile, Changes, GitStatus, Result, limits::CHANGED_FILES};
use jucode_store::blocking;

use super::{Repository, command::records, excluded, secrets_in};
use crate::{
    CheckedPath, Workspace,
    checked::{Reach, to_wire},
};

/// Enough for the files that are listed, unless their names are very long.
const STATUS_BYTES: usize = 2 << 20;
/// Submodules, nested ones included, that one status looks into.
const SUBMODULES: usize = 64;

/// A directory in a work tree. Git is never asked about what lies outside it, nor about the secrets in it.
pub(super) struct View {
    pub(super) dir: CheckedPath,
    pub(super) repository: Repository,
    /// Pathspecs that leave the secrets out.
    pub(super) exclusions: Vec<OsString>,
}

impl Workspace {
    /// Answers `git_status`.
    pub async fn git_status(&self, request: GitStatus) -> Result<Changes> {
        let dir = self.checked_dir(&request.path).await?;
        let Some(view) = self.view(&dir).await? else {
            return Ok(Changes { path: dir.text(), repo: false, branch: None, files: Vec::new(), truncated: false });
        };
        let mut changes = view.status().await?;
        let mut budget = SUBMODULES;
        self.mark_changed_submodules(&view, &mut changes.files, &mut budget).await;
        Ok(changes)
    }

    pub(super) async fn view(&self, dir: &CheckedPath) -> Result<Option<View>> {
        let Some(repository) = self.0.git.repository(dir.as_path()).await? else { return Ok(None) };
        let (dir, git_dir) = (dir.clone(), repository.folder("--git-common-dir").await?);
        self.on_disk(move |shared| {
            // A `.git` file can lead to a repository that is kept among the secrets.
            if shared.guard().admit(&git_dir, Reach::Anywhere).is_none() {
                return Ok(None);
            }
            let exclusions = secrets_in(&shared.home, dir.as_path()).iter().map(|path| excluded(path)).collect();
            Ok(Some(View { dir, repository, exclusions }))
        })
        .await
    }

    /// Looks into submodules from here, because git would do so with their configuration armed.
    async fn mark_changed_submodules(&self, view: &View, files: &mut Vec<ChangedFile>, budget: &mut usize) {
        for (path, dir) in view.submodules().await {
            let Some(left) = budget.checked_sub(1) else { return };
            *budget = left;
            let Ok(Some(inner)) = self.view(&dir).await else { continue };
            if inner.repository.top != dir.as_path() {
                continue;
            }
            let mut changed = inner.status().await.map(|changes| changes.files).unwrap_or_default();
            if changed.is_empty() {
                Box::pin(self.mark_changed_submodules(&inner, &mut changed, budget)).await;
            }
            match files.iter_mut().find(|file| file.path.trim_end_matches('/') == path) {
                _ if changed.is_empty() => {}
                Some(staged) if staged.status.len() == 1 => staged.status.push('M'),
                Some(_) => {}
                None => files.push(ChangedFile { path, status: " M".into(), from: None }),
            }
        }
    }
}

impl View {
    async fn status(&self) -> Result<Changes> {
        let status = self.repository.git(["status", "--porcelain", "-z", "--branch", "--no-ahead-behind"]);
        let status = status.args(["--untracked-files=all", "--ignore-submodules=dirty", "--", "."]);
        let output = status.args(&self.exclusions).limit(STATUS_BYTES).run().await?.succeeded()?;
        let (dir, prefix) = (self.dir.clone(), self.repository.prefix.clone());
        blocking(move || {
            // Git went by the path, so it must still be the directory that was checked.
            dir.open_dir()?;
            let mut records = records(&output.bytes);
            let branch = records.next().map(|header| branch(&String::from_utf8_lossy(header)));
            let mut changed = std::iter::from_fn(|| read_change(&mut records, &dir, &prefix)).flatten();
            let files = changed.by_ref().take(CHANGED_FILES).collect();
            Ok(Changes {
                path: dir.text(),
                repo: true,
                branch,
                files,
                truncated: output.cut || changed.next().is_some(),
            })
        })
        .await
    }

    /// The submodules below the directory whose content counts, with their names from here.
    async fn submodules(&self) -> Vec<(String, CheckedPath)> {
        let file = self.repository.top.join(".gitmodules");
        if !tokio::fs::symlink_metadata(&file).await.is_ok_and(|file| file.is_file()) {
            return Vec::new();
        }
        let list = ["config", "--list", "-z", "--no-includes", "--file"].map(OsStr::new);
        let settings = self.repository.list(list.into_iter().chain([file.as_os_str()])).await.unwrap_or_default();
        let settings: Vec<_> = settings.iter().filter_map(|one| str::from_utf8(one).ok()?.split_once('\n')).collect();
        let submodule = |&(key, path): &(&str, &str)| {
            let ignore = format!("{}.ignore", key.strip_suffix(".path")?);
            let path = Path::new(path).strip_prefix(&self.repository.prefix).ok()?.to_str()?;
            let counts = !path.is_empty() && !settings.iter().any(|&(key, value)| key == ignore && value != "none");
            Some((path.to_owned(), self.dir.below(path.as_ref()).filter(|_| counts)?))
        };
        settings.iter().take(8 * SUBMODULES).filter_map(submodule).collect()
    }
}

/// The next change, if there is one; and within that, if it may be shown.
fn read_change<'a>(
    records: &mut impl Iterator<Item = &'a [u8]>,
    dir: &CheckedPath,
    prefix: &Path,
) -> Option<Option<ChangedFile>> {
    let (code, path) = records.next()?.split_at_checked(3)?;
    let from = if code.contains(&b'R') || code.contains(&b'C') { Some(records.next()?) } else { None };
    let shown = |path: &[u8]| {
        let relative = Path::new(OsStr::from_bytes(path)).strip_prefix(prefix).ok()?;
        dir.below(relative).map(|_| to_wire(relative))
    };
    let status = String::from_utf8_lossy(code).trim_end().to_owned();
    // Only a repository inside this one is listed as a folder.
    let slash = if path.ends_with(b"/") { "/" } else { "" };
    let path = shown(path).map(|path| format!("{}{slash}", path.trim_end_matches('/')));
    Some(path.map(|path| ChangedFile { path, status, from: from.and_then(shown) }))
}

/// Reads a header such as `## main...origin/main [different]`. A branch's name has no space and no `..`.
fn branch(header: &str) -> String {
    let header = header.trim_start_matches("## ").trim_start_matches("No commits yet on ");
    let name = header.split(' ').next().unwrap_or(header);
    name.split_once("...").map_or(name, |(local, _)| local).to_owned()
}
