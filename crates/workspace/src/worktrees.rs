//! Worktrees of their own for sessions, so that several can work on one repository.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
    time::Duration,
};

use jucode_protocol::{Error, Result, text};
use jucode_store::{blocking, create_private_dir, random_hex, resolve, write_atomic};
use serde::{Deserialize, Serialize};

use crate::{
    Shared, Workspace,
    checked::Reach,
    git::{Repository, literal, secrets_in},
    upload_folder::safe_name,
};

const BRANCH_PREFIX: &str = "jucode-";
/// For writing or removing all the files of a large repository.
const CHECKOUT_PATIENCE: Duration = Duration::from_secs(10 * 60);
/// What git keeps while a merge or its like is unfinished.
const UNFINISHED: [&str; 7] =
    ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-merge", "rebase-apply", "sequencer"];

/// Lies beside a worktree, and shows that it is one of ours.
#[derive(Serialize, Deserialize)]
struct Record {
    /// The repository's common git folder.
    repository: PathBuf,
    branch: String,
    /// The commit that the branch started at.
    base: String,
}

impl Workspace {
    /// Checks `HEAD` of `cwd`'s repository out in a new worktree and branch, and gives the directory there that
    /// matches `cwd`.
    pub async fn create_worktree(&self, cwd: &str) -> Result<PathBuf> {
        let typed = cwd.to_owned();
        let dir = self.on_disk(move |shared| shared.guard().check_dir(&typed, Reach::Anywhere)).await?;
        let refusal = |why| Error::bad_request(format!("can't make a worktree: {} {why}", dir.text()));
        let source = self.0.git.repository(dir.as_path()).await?.ok_or_else(|| refusal("is not in a git work tree"))?;
        let base = source.commit("HEAD").await?.ok_or_else(|| refusal("has no commit yet"))?;
        self.refuse_to_copy_secrets(&source, &base).await?;

        let id = random_hex(4);
        let project = safe_name(&source.top.file_name().unwrap_or_default().to_string_lossy());
        let name = format!("{}-{id}", text::head(project.trim_start_matches(['.', '-']), 60));
        let record = Record { repository: common_dir(&source).await?, branch: format!("{BRANCH_PREFIX}{id}"), base };
        let saved = serde_json::to_vec(&record).map_err(|_| refusal("has a path that is not UTF-8"))?;
        let root = self.on_disk(move |shared| shared.reserve(&name, &saved)).await?;
        let made = self.check_out(&source, &root, &record).await;
        if made.is_err() {
            // No session has seen it, so it holds no work.
            let _one_at_a_time = self.0.worktrees.lock().await;
            let _ = source.git(["worktree", "remove", "--force"]).args([&root]).patience(CHECKOUT_PATIENCE).run().await;
            let _ =
                source.git(["update-ref", "-d", &format!("refs/heads/{}", record.branch), &record.base]).run().await;
            blocking(move || forget(&root)).await;
        }
        made
    }

    /// Whether `cwd` lies in a worktree that [`Workspace::create_worktree`] made.
    pub async fn is_in_worktree(&self, cwd: &Path) -> bool {
        let cwd = cwd.to_owned();
        self.on_disk(move |shared| shared.own_worktree(&cwd).is_some()).await
    }

    /// Removes the worktree that `cwd` lies in, with its branch, and tells whether it did.
    ///
    /// It stays unless [`Workspace::create_worktree`] made it, no known directory lies in it and it holds no work.
    pub async fn remove_worktree_if_safe(&self, cwd: &Path) -> Result<bool> {
        let cwd = cwd.to_owned();
        let _one_at_a_time = self.0.worktrees.lock().await;
        let unused =
            move |shared: &Shared| shared.own_worktree(&cwd).filter(|(root, _)| !shared.guard().knows_any_in(root));
        let Some((root, record)) = self.on_disk(unused).await else { return Ok(false) };
        let Some(worktree) = self.0.git.repository(&root).await? else { return Ok(false) };
        let is_ours = worktree.top == root && common_dir(&worktree).await? == record.repository;
        if !is_ours || has_loose_work(&worktree).await? || has_unmerged_commits(&worktree, &record).await? {
            return Ok(false);
        }
        // Without `--force`, git looks once more, and keeps a worktree that someone has locked.
        worktree.git(["worktree", "remove"]).args([&root]).patience(CHECKOUT_PATIENCE).whole().await?;
        let repository = worktree.git_in(&record.repository);
        repository.args(["--git-dir=.", "branch", "--delete", "--force", "--", &record.branch]).run().await?;
        blocking(move || forget(&root)).await;
        Ok(true)
    }

    /// A copy of a secret would not be one, and clients could read it.
    async fn refuse_to_copy_secrets(&self, source: &Repository, commit: &str) -> Result<()> {
        let top = source.top.clone();
        let secrets = self.on_disk(move |shared| secrets_in(&shared.home, &top)).await;
        let tracked = source.git(["ls-tree", "--full-tree", commit, "--"]).args(secrets.iter().map(|one| literal(one)));
        if secrets.is_empty() || tracked.whole().await?.is_empty() {
            return Ok(());
        }
        Err(Error::forbidden(format!("can't make a worktree: {} has credentials committed", source.top.display())))
    }

    async fn check_out(&self, source: &Repository, root: &Path, record: &Record) -> Result<PathBuf> {
        let add = source.git(["worktree", "add", "--quiet", "--no-checkout", "--no-track", "-b", &record.branch]);
        let one_at_a_time = self.0.worktrees.lock().await;
        add.args([root.as_os_str(), record.base.as_ref()]).whole().await?;
        drop(one_at_a_time);

        // Its configuration is read anew, because an include can depend on the branch or the folder.
        let worktree = self.0.git.repository(root).await?.filter(|worktree| worktree.top == root);
        let worktree =
            worktree.ok_or_else(|| Error::unavailable("`core.worktree` leads away from the new worktree"))?;
        worktree.git(["read-tree", "--reset", "-u", "HEAD"]).patience(CHECKOUT_PATIENCE).whole().await?;

        let dir: PathBuf = root.join(&source.prefix).components().collect();
        blocking(move || {
            if resolve(&dir).as_ref() != Some(&dir) {
                return Err(Error::conflict("can't make a worktree: in the last commit, this folder is a symlink"));
            }
            // The folder may have no committed file yet.
            fs::create_dir_all(&dir).map_err(jucode_store::Error::io("create", &dir))?;
            Ok(dir)
        })
        .await
    }
}

impl Shared {
    fn worktrees_folder(&self) -> PathBuf {
        let folder = self.home.root().join("worktrees");
        resolve(&folder).unwrap_or(folder)
    }

    fn reserve(&self, name: &str, record: &[u8]) -> Result<PathBuf> {
        create_private_dir(&self.worktrees_folder())?;
        let root = self.worktrees_folder().join(name);
        fs::create_dir(&root).map_err(jucode_store::Error::io("create", &root))?;
        write_atomic(&record_of(&root), record).inspect_err(|_| forget(&root))?;
        Ok(root)
    }

    fn own_worktree(&self, cwd: &Path) -> Option<(PathBuf, Record)> {
        let folder = self.worktrees_folder();
        let root = folder.join(resolve(cwd)?.strip_prefix(&folder).ok()?.iter().next()?);
        let record: Record = serde_json::from_slice(&fs::read(record_of(&root)).ok()?).ok()?;
        let is_sound = record.branch.starts_with(BRANCH_PREFIX) && record.base.bytes().all(|b| b.is_ascii_hexdigit());
        (is_sound && root.is_dir()).then_some((root, record))
    }
}

fn record_of(root: &Path) -> PathBuf {
    root.with_added_extension("json")
}

/// Drops the record of a worktree that is gone or was never filled.
fn forget(root: &Path) {
    let _ = fs::remove_dir(root);
    let _ = fs::remove_file(record_of(root));
}

async fn common_dir(repository: &Repository) -> Result<PathBuf> {
    let folder = repository.folder("--git-common-dir").await?;
    Ok(blocking(move || resolve(&folder).unwrap_or(folder)).await)
}

/// Whether anything is not committed. Ignored files count: `.env` and notes can't be made again.
async fn has_loose_work(worktree: &Repository) -> Result<bool> {
    let status = worktree.git(["status", "--porcelain", "--untracked-files=normal", "--ignored"]);
    if status.args(["--ignore-submodules=dirty"]).limit(0).run().await?.succeeded()?.cut {
        return Ok(true);
    }
    let index = worktree.list(["ls-files", "-z", "-v", "--stage"]).await?;
    let (top, git_dir) = (worktree.top.clone(), worktree.folder("--git-dir").await?);
    // A status overlooks the files that git was told not to watch, and the inside of submodules.
    let is_overlooked = move |entry: &Vec<u8>| {
        let path = || top.join(OsStr::from_bytes(entry.splitn(2, |&byte| byte == b'\t').last().unwrap_or_default()));
        if entry.get(2..8) == Some(b"160000") {
            return fs::read_dir(path()).is_ok_and(|mut inside| inside.next().is_some());
        }
        !entry.starts_with(b"H") && path().symlink_metadata().is_ok()
    };
    let is_unfinished = move || UNFINISHED.iter().any(|name| git_dir.join(name).exists());
    Ok(blocking(move || index.iter().any(is_overlooked) || is_unfinished()).await)
}

/// Whether the worktree or its branch has a commit that no branch of the user's has.
async fn has_unmerged_commits(worktree: &Repository, record: &Record) -> Result<bool> {
    let current = worktree.git(["branch", "--show-current"]).whole().await?;
    let current = OsStr::from_bytes(current.trim_ascii());
    let own_branch = worktree.commit(&format!("refs/heads/{}", record.branch)).await?;
    let unmerged = worktree.git(["rev-list", "--max-count=1", "HEAD"]).args(own_branch).args(["--not", &record.base]);
    let unmerged = unmerged.args(["--exclude", &format!("{BRANCH_PREFIX}*"), "--exclude"]).args([current]);
    Ok(!unmerged.args(["--branches", "--"]).whole().await?.is_empty())
}
