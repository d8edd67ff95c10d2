//! Finds out where a session's settings lead on the disk as it is now. All of it blocks.

mod git;
mod nested;
mod usual;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jucode_config::Home;
use jucode_protocol::{Confinement, DirectoryMode, SandboxMode};
use jucode_store::resolve;

pub(crate) use self::usual::SOCKET_VARIABLES;
use crate::policy::{Access, PROTECTED_NAMES, Policy};

/// The folders of `~/.jucode` that sessions work in.
const WORKING_FOLDERS: [&str; 2] = ["chats", "worktrees"];
/// As many symlinks as Linux follows.
const MAX_LINKS: usize = 40;
/// Of one protected folder, so many entries are checked for being symlinks.
const MAX_ENTRIES: usize = 256;

/// Where a session works.
#[derive(Debug, Clone)]
pub struct Site {
    /// The user's folders.
    pub home: Home,
    /// The working directory.
    pub cwd: PathBuf,
    /// The project's other directories.
    pub extra_dirs: Vec<PathBuf>,
    /// The session's own outputs and images: readable, although they lie among the secrets.
    pub artifacts: Option<PathBuf>,
}

impl Site {
    /// The policy for these settings (blocking). `full-access`, which has no sandbox, gives that of `workspace-write`.
    pub fn policy(&self, confinement: &Confinement) -> Policy {
        self.survey(confinement, false)
    }

    /// As [`Site::policy`], with the workspace's repositories writable but for their settings and hooks.
    pub fn policy_for_git(&self, confinement: &Confinement) -> Policy {
        self.survey(confinement, true)
    }

    fn survey(&self, confinement: &Confinement, for_git: bool) -> Policy {
        let real = |path: &Path| resolve(path).unwrap_or_else(|| path.to_owned());
        let directories =
            |mode| confinement.directories.iter().filter(move |it| it.mode == mode).map(|it| PathBuf::from(&it.path));
        let (user, state) = (real(self.home.user()), real(&self.home.root()));
        let mut policy = Policy { user, state, network: confinement.network, ..Policy::default() };

        let own = [self.cwd.clone()].into_iter().chain(self.extra_dirs.clone()).chain(directories(DirectoryMode::Rw));
        policy.open(usual::scratch(&self.home), own.filter(|path| path.exists()).collect());
        policy.close_state(&self.home);
        directories(DirectoryMode::Ro).for_each(|directory| policy.guard(&directory));
        let closed: Vec<_> = directories(DirectoryMode::Ro).map(|directory| real(&directory)).collect();
        let is_closed = |policy: &Policy, repository: &Path| {
            !policy.inherited(repository).is_writable() && closed.iter().any(|it| repository.starts_with(it))
        };
        let mut repositories = policy.guard_names();
        repositories.retain(|repository| for_git && !is_closed(&policy, repository));
        if confinement.sandbox == SandboxMode::ReadOnly {
            policy.places.retain(|_, access| *access != Access::Scratch);
            policy.places.values_mut().for_each(|access| *access = Access::ReadOnly);
        }
        repositories.iter().for_each(|repository| policy.open_repository(repository));
        policy.hide_secrets(self);
        let links = std::mem::take(&mut policy.links);
        policy.links = links.into_iter().filter(|(link, _)| policy.inherited(link).is_writable()).collect();
        policy
    }
}

impl Policy {
    fn open(&mut self, scratch: Vec<PathBuf>, own: Vec<PathBuf>) {
        let scratch = scratch.into_iter().map(|path| (path, Access::Scratch));
        let asked = scratch.chain(own.into_iter().map(|path| (path, Access::Workspace)));
        let asked: Vec<_> = asked.filter_map(|(path, access)| Some((resolve(&path)?, path, access))).collect();
        let around = |real: &Path| real.parent().is_none() || real == self.user;
        let asked: Vec<_> = asked.into_iter().filter(|(real, _, it)| *it != Access::Scratch || !around(real)).collect();
        self.open_only(asked.iter());
        // A command may have made a link that lies in a writable place, to widen the next command's sandbox.
        let is_planted = |path| links_to(path).keys().any(|link| self.inherited(link).is_writable());
        let trusted: Vec<_> = asked.iter().filter(|(real, path, _)| real == path || !is_planted(path)).collect();
        self.open_only(trusted.into_iter());
    }

    fn open_only<'a>(&mut self, places: impl Iterator<Item = &'a (PathBuf, PathBuf, Access)>) {
        self.places = places.map(|(real, _, access)| (real.clone(), *access)).collect();
        // A home is no temporary folder, even when it lies in one.
        if self.by_place(&self.user) == Access::Scratch {
            self.places.insert(self.user.clone(), Access::ReadOnly);
        }
    }

    /// Whoever could write in `~/.jucode` could change their own limits.
    fn close_state(&mut self, home: &Home) {
        let state = self.state.clone();
        let is_for_work = |place: &Path| WORKING_FOLDERS.iter().any(|folder| place.starts_with(state.join(folder)));
        self.places.retain(|place, _| !place.starts_with(&state) || is_for_work(place));
        self.guard(&home.root());
        symlinks_in(&state).iter().filter(|link| !is_for_work(link)).for_each(|link| self.guard(link));
    }

    /// Protects what has a protected name in the writable folders, and gives the workspace's git directories.
    fn guard_names(&mut self) -> Vec<PathBuf> {
        let (mut named, mut repositories) = (Vec::new(), Vec::new());
        for (root, access) in self.places.iter().filter(|(_, access)| access.is_writable()) {
            let at_top = PROTECTED_NAMES.iter().map(|name| root.join(name));
            if *access == Access::Scratch {
                // A stand-in for `/tmp/.git` would make every temporary folder look like part of a repository.
                named.extend(at_top.filter(|path| path.symlink_metadata().is_ok()));
            } else {
                let below = nested::protected_in(root);
                repositories.extend(self.repositories(root, &below));
                named.extend(at_top.chain(below).chain(git::marker_of(root)));
            }
        }
        for path in named {
            let is_git = path.ends_with(".git");
            let (pointed_at, hooks) =
                if is_git { (git::directories(&path), Some(path.join("hooks"))) } else { <_>::default() };
            let linked = [&path].into_iter().chain(&hooks).flat_map(|folder| symlinks_in(folder));
            linked.chain(pointed_at).for_each(|path| self.guard(&path));
            self.guard(&path);
        }
        repositories
    }

    /// Protects where a path leads, and the way there.
    fn guard(&mut self, path: &Path) {
        if let Some(real) = self.follow(path) {
            self.protect(real);
        }
    }

    fn hide_secrets(&mut self, site: &Site) {
        let records = [site.home.root().join("run"), crate::lease::folder(&site.home)];
        for secret in site.home.secrets().into_iter().chain(records).chain(usual::sockets(&site.home)) {
            if let Some(real) = self.follow(&secret) {
                self.hide(real);
            }
        }
        self.places.extend(site.artifacts.as_deref().and_then(resolve).map(|real| (real, Access::ReadOnly)));
    }

    fn follow(&mut self, path: &Path) -> Option<PathBuf> {
        let real = resolve(path);
        if real.as_deref() != Some(path) {
            self.links.extend(links_to(path));
        }
        real
    }
}

/// The symlinks that are followed on the way to a path, each with its target.
fn links_to(path: &Path) -> BTreeMap<PathBuf, PathBuf> {
    let (mut links, mut unread) = (BTreeMap::new(), vec![path.to_owned()]);
    while let Some(path) = unread.pop().filter(|_| links.len() < MAX_LINKS) {
        for step in path.ancestors() {
            if let (Ok(target), Some(name)) = (fs::read_link(step), step.file_name())
                && let Some(folder) = step.parent().and_then(resolve)
                && links.insert(folder.join(name), target.clone()).is_none()
            {
                unread.push(folder.join(target));
            }
        }
    }
    links
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn symlinks_in(folder: &Path) -> Vec<PathBuf> {
    let is_link = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_symlink());
    entries(folder).take(MAX_ENTRIES).filter(is_link).map(|entry| entry.path()).collect()
}
