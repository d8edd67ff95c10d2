//! The changes in a directory as one unified diff.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
};

use jucode_protocol::{Error, GitDiff, Result, UnifiedDiff, limits::TEXT_BYTES, text};
use jucode_store::{blocking, encoding};

use super::{
    command::{Call, Output, records},
    excluded, literal, new_file,
    status::View,
};
use crate::{CheckedPath, Workspace, checked::from_wire};

impl Workspace {
    /// Answers `git_diff`.
    pub async fn git_diff(&self, request: GitDiff) -> Result<UnifiedDiff> {
        let dir = self.checked_dir(&request.path).await?;
        let wanted = pathspec(&dir, request.file.as_deref().unwrap_or_default())?;
        let Some(view) = self.view(&dir).await? else {
            return Err(Error::bad_request(format!("{} is not in a git work tree", dir.text())));
        };
        let (tracked, untracked) = tokio::try_join!(view.tracked(&wanted), view.untracked(&wanted))?;
        blocking(move || {
            // Git went by the path, so it must still be the directory that was checked.
            dir.open_dir()?;
            let (diff, truncated) = assemble(&dir, &tracked, &untracked);
            Ok(UnifiedDiff { path: dir.text(), file: request.file, diff, truncated })
        })
        .await
    }
}

fn pathspec(dir: &CheckedPath, file: &str) -> Result<OsString> {
    let shown = text::head(file, 512);
    if file.contains('\0') || file.len() > 4096 {
        return Err(Error::bad_request(format!("{shown:?} is not a file's name")));
    }
    let file = from_wire(file);
    let relative = file.strip_prefix(dir.as_path()).unwrap_or(&file);
    let relative: PathBuf = relative.components().filter(|part| *part != Component::CurDir).collect();
    match dir.below(&relative) {
        Some(_) if relative.as_os_str().is_empty() => Ok(".".into()),
        Some(_) => Ok(literal(&relative)),
        None => Err(Error::forbidden(format!("{shown} is outside {}, or holds credentials", dir.text()))),
    }
}

impl View {
    async fn tracked(&self, wanted: &OsStr) -> Result<Output> {
        let base = match self.repository.commit("HEAD").await? {
            Some(commit) => commit,
            // Before the first commit: the empty tree, whose id depends on the repository's kind of hash.
            None => {
                let empty = self.repository.git(["hash-object", "-t", "tree", "--stdin"]).whole().await?;
                String::from_utf8_lossy(&empty).trim().to_owned()
            }
        };
        // Unlike `git diff`, this never refreshes the index and ignores the settings for how a diff looks.
        let compare = |form: &[&str]| {
            let diff = self.repository.git(["diff-index", "--relative", "--ignore-submodules=dirty"]).args(form);
            diff.args([&base, "--"]).args([wanted]).args(&self.exclusions)
        };
        let patch = compare(&["--patch", "--find-renames", "--no-ext-diff", "--no-textconv", "--submodule=short"]);
        let hard_links = self.secret_hard_links(compare(&["--name-only", "-z"])).await?;
        patch.args(hard_links).limit(TEXT_BYTES).run().await?.succeeded()
    }

    /// Pathspecs that leave out those of the listed files which are secrets under another name.
    async fn secret_hard_links(&self, list: Call) -> Result<Vec<OsString>> {
        let dir = self.dir.clone();
        let Some(dir) = blocking(move || dir.secrets().has_hard_links().then_some(dir)).await else {
            return Ok(Vec::new());
        };
        let names = list.whole().await?;
        blocking(move || {
            let names = records(&names).map(|name| Path::new(OsStr::from_bytes(name)));
            Ok(names.filter(|name| dir.secrets().covers(&dir.as_path().join(name))).map(excluded).collect())
        })
        .await
    }

    async fn untracked(&self, wanted: &OsStr) -> Result<Output> {
        let list = self.repository.git(["ls-files", "-z", "--others", "--exclude-standard", "--"]);
        list.args([wanted]).args(&self.exclusions).limit(TEXT_BYTES).run().await?.succeeded()
    }
}

/// The diff's text, and whether some is missing (blocking).
fn assemble(dir: &CheckedPath, tracked: &Output, untracked: &Output) -> (String, bool) {
    let mut diff: String = files_of(tracked).into_iter().map(encoding::decode_lines).collect();
    let mut cut = tracked.cut;
    for name in records(&untracked.bytes) {
        if cut || diff.len() > TEXT_BYTES {
            cut = true;
            break;
        }
        if let Some(path) = dir.below(OsStr::from_bytes(name).as_ref()) {
            cut = new_file::write_diff(&mut diff, &path, name);
        }
    }
    let kept = text::head(&diff, TEXT_BYTES).len();
    let truncated = cut || untracked.cut || kept < diff.len();
    diff.truncate(kept);
    (diff, truncated)
}

/// Splits a patch by file, since each may have an encoding of its own.
fn files_of(patch: &Output) -> Vec<&[u8]> {
    let mut bytes = &patch.bytes[..];
    if patch.cut {
        let half_character = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        bytes = &bytes[..bytes.len() - half_character];
    }
    let (mut files, mut start, mut at) = (Vec::new(), 0, 0);
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        if line.starts_with(b"diff ") {
            files.push(&bytes[start..at]);
            start = at;
        }
        at += line.len();
    }
    files.push(&bytes[start..]);
    files
}
