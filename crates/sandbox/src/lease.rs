//! Does for bubblewrap what a mount can't: protects what is not there, and what is a symlink. All of it blocks.
//!
//! A mount needs something to sit on, so a protected path that is missing gets an empty folder as a stand-in. Removing
//! one would unmount it in every sandbox, so each sandbox lists those that it needs in a file, which is locked for as
//! long as any of its processes lives. A stand-in goes when no locked file lists it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};

use jucode_config::Home;
use jucode_store::random_hex;
use rustix::fs::{FlockOperation, fcntl_lock};

use crate::Policy;

/// The sticky bit tells a stand-in from a folder that merely is empty.
const MARK: u32 = 0o1000;

/// What one sandbox needs of the disk. Keep it until the program has ended. Dropping it releases it.
#[derive(Debug, Default)]
pub struct Lease(Option<(PathBuf, Locked)>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Term {
    StandIn(PathBuf),
    /// A symlink, and its target.
    Link(PathBuf, PathBuf),
    Absent(PathBuf),
}

#[derive(Debug)]
struct Locked(File);

pub(crate) fn folder(home: &Home) -> PathBuf {
    home.root().join("sandbox")
}

/// Clears up after sandboxes that a crash left behind, once their processes are gone (blocking).
pub fn sweep(home: &Home) {
    if let Ok(_alone) = File::open(folder(home)).and_then(Locked::wait_for) {
        settle(&folder(home));
    }
}

/// The nearest folder that has a `.git` which is no stand-in (blocking).
pub fn repository_of(folder: &Path) -> Option<&Path> {
    let is_empty = |path: &Path| fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none());
    let is_real = |git: &Path| git.metadata().is_ok_and(|found| found.mode() & MARK == 0 || !is_empty(git));
    folder.ancestors().find(|folder| is_real(&folder.join(".git")))
}

impl Lease {
    /// Afterwards every protected place of the policy exists, unless it could not be made.
    pub(crate) fn take(home: &Home, policy: &Policy) -> io::Result<Self> {
        let (folder, protected) = (folder(home), policy.protected());
        if protected.is_empty() && policy.links.is_empty() && policy.absent.is_empty() {
            return Ok(Self(None));
        }
        jucode_store::create_private_dir(&folder).map_err(io::Error::other)?;
        let alone = Locked::wait_for(File::open(&folder)?)?;
        let others: BTreeSet<Term> = leases(&folder).flat_map(|(_, terms)| terms).collect();
        let stand_ins: BTreeSet<&Path> = (protected.into_iter().flat_map(Path::ancestors))
            .filter(|path| is_missing(path) || others.contains(&Term::StandIn(path.to_path_buf())))
            .collect();
        // While another sandbox runs, a link may be one that it has put in the true one's place.
        let is_held = |link: &Path| others.iter().any(|term| matches!(term, Term::Link(held, _) if held == link));
        let held_links =
            others.iter().filter(|term| matches!(term, Term::Link(it, _) if policy.links.contains_key(it)));
        let terms: Vec<Term> = (stand_ins.iter().map(|path| Term::StandIn(path.into())))
            .chain(policy.links.iter().filter(|(link, _)| !is_held(link)).map(|(a, b)| Term::Link(a.into(), b.into())))
            .chain(held_links.cloned())
            .chain(policy.absent.iter().cloned().map(Term::Absent))
            .collect();

        let path = folder.join(random_hex(8));
        let mut file = Locked::wait_for(File::create_new(&path)?)?;
        let made = file.0.write_all(&encode(&terms)).and_then(|()| stand_ins.into_iter().try_for_each(make_folder));
        drop(alone);
        let lease = Self(Some((path, file)));
        made.map(|()| lease)
    }

    /// The file for the sandbox's first process to lock, which may outlive this one.
    pub(crate) fn file(&self) -> Option<&Path> {
        self.0.as_ref().map(|(path, _)| path.as_path())
    }

    /// Clears up, and gives the protected paths whose change it undid (blocking).
    ///
    /// What the program left in the background holds the lease by itself. Call this again when their output ends.
    pub fn release(&self) -> Vec<PathBuf> {
        let Some((path, file)) = &self.0 else { return Vec::new() };
        let Some(folder) = path.parent().filter(|_| path.exists()) else { return Vec::new() };
        let Ok(_alone) = File::open(folder).and_then(Locked::wait_for) else { return Vec::new() };
        let terms = decode(&fs::read(path).unwrap_or_default());
        let mended = terms.iter().filter_map(Term::mend).map(Path::to_owned).collect();
        let _ = file.0.unlock();
        settle(folder);
        mended
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.release();
    }
}

/// Ends the leases that nobody holds. The folder must be locked.
fn settle(folder: &Path) {
    let (held, over): (Vec<_>, Vec<_>) = leases(folder).partition(|(path, _)| is_held(path));
    let needed: BTreeSet<&Term> = held.iter().flat_map(|(_, terms)| terms).collect();
    let ended: BTreeSet<&Term> = over.iter().flat_map(|(_, terms)| terms).collect();
    for term in ended.into_iter().rev() {
        match term {
            // One that somebody has filled meanwhile is theirs, and stays.
            Term::StandIn(path) if !needed.contains(term) => drop(fs::remove_dir(path)),
            _ => drop(term.mend()),
        }
    }
    over.iter().for_each(|(path, _)| drop(fs::remove_file(path)));
}

fn leases(folder: &Path) -> impl Iterator<Item = (PathBuf, Vec<Term>)> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter_map(|path| fs::read(&path).ok().map(|bytes| (path, decode(&bytes))))
}

/// We hold a lease with `flock`, and bubblewrap with `fcntl`.
fn is_held(lease: &Path) -> bool {
    let Ok(file) = File::options().append(true).open(lease).map(Locked) else { return true };
    if file.0.try_lock().is_err() || file.0.unlock().is_err() {
        return true;
    }
    fcntl_lock(&file.0, FlockOperation::NonBlockingLockExclusive).is_err()
}

fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// Where we may not make one, neither may a command.
fn make_folder(path: &Path) -> io::Result<()> {
    use ErrorKind::{AlreadyExists, NotADirectory, NotFound, PermissionDenied, ReadOnlyFilesystem};
    fs::DirBuilder::new().mode(MARK | 0o777).create(path).or_else(|error| match error.kind() {
        AlreadyExists | NotADirectory | NotFound | PermissionDenied | ReadOnlyFilesystem => Ok(()),
        kind => Err(io::Error::new(kind, format!("cannot protect {}: {error}", path.display()))),
    })
}

impl Term {
    /// Gives the path if it had been changed. What stood there is moved aside, since it may have been the user's doing.
    fn mend(&self) -> Option<&Path> {
        let path = match self {
            Self::Link(link, target) if !fs::read_link(link).is_ok_and(|found| found == *target) => link,
            Self::Absent(path) if !is_missing(path) => path,
            _ => return None,
        };
        // The folder may have gone, or have come to lead elsewhere, since a crash.
        path.parent().filter(|folder| folder.canonicalize().is_ok_and(|real| real == *folder))?;
        let _ = fs::rename(path, path.with_added_extension(format!("refused-{}", random_hex(4))));
        if let Self::Link(link, target) = self
            && let Err(error) = symlink(target, link)
        {
            tracing::warn!(%error, link = %link.display(), "cannot put back a protected symlink");
        }
        Some(path)
    }
}

/// Three fields a term, each ended by NUL, the one byte that no path has.
fn encode(terms: &[Term]) -> Vec<u8> {
    let none = Path::new("");
    let fields = terms.iter().flat_map(|term| match term {
        Term::StandIn(path) => [Path::new("stand-in"), path, none],
        Term::Link(link, target) => [Path::new("link"), link, target],
        Term::Absent(path) => [Path::new("absent"), path, none],
    });
    fields.flat_map(|field| field.as_os_str().as_bytes().iter().copied().chain([0])).collect()
}

fn decode(bytes: &[u8]) -> Vec<Term> {
    let fields: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == 0).filter_map(|it| it.strip_suffix(b"\0")).collect();
    let path = |field| PathBuf::from(OsStr::from_bytes(field));
    let terms = fields.as_chunks().0.iter().filter_map(|&[kind, first, second]| match kind {
        b"stand-in" => Some(Term::StandIn(path(first))),
        b"link" => Some(Term::Link(path(first), path(second))),
        b"absent" => Some(Term::Absent(path(first))),
        _ => None,
    });
    terms.collect()
}

impl Locked {
    fn wait_for(file: File) -> io::Result<Self> {
        file.lock().map(|()| Self(file))
    }
}

impl Drop for Locked {
    fn drop(&mut self) {
        // A child that is between fork and exec shares the descriptor, and would keep the lock for a moment.
        let _ = self.0.unlock();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_file_gives_only_its_whole_terms() {
        let terms = [Term::StandIn("/a\nb".into()), Term::Link("/c".into(), "../d".into()), Term::Absent("/e".into())];
        let bytes = encode(&terms);
        assert_eq!(decode(&bytes), terms);
        for length in 0..bytes.len() {
            let read = decode(&bytes[..length]);
            assert!(read.len() < terms.len() && terms.starts_with(&read), "{length}");
        }
    }
}
