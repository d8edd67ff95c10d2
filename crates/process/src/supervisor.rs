//! Who owns which processes: one supervisor a process, one scope a session.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use jucode_config::Home;
use parking_lot::Mutex;
use tokio::process::{Child, Command};

use crate::members::Target;
use crate::record::{self, Record};
use crate::system::{self, Identity};
use crate::{Tree, ending, environment};

/// The owner of every child of this process; it touches no file until the first one starts.
#[derive(Clone)]
pub struct Supervisor(Arc<Owner>);

impl Supervisor {
    /// Makes a supervisor whose record will lie in this home.
    pub fn new(home: &Home) -> Self {
        Self(Arc::new(Owner {
            name: jucode_store::random_hex(8),
            directory: record::directory(home),
            serial: AtomicU64::new(1),
            record: Mutex::new(None),
        }))
    }

    /// What [`sweep_owner`](crate::sweep_owner) knows it by.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Makes a scope, which costs nothing until it starts a process.
    pub fn scope(&self) -> Scope {
        let mark = self.0.mark_under(&format!("{}.", self.0.name));
        Scope(Arc::new(ScopeState { owner: self.0.clone(), mark, used: AtomicBool::new(false) }))
    }
}

/// The processes of one session, ended together, at the latest when the last clone and its last tree are dropped.
#[derive(Clone)]
pub struct Scope(Arc<ScopeState>);

struct ScopeState {
    owner: Arc<Owner>,
    mark: String,
    used: AtomicBool,
}

impl Scope {
    /// Starts the command in a session of its own, marked and with a clean environment.
    pub async fn spawn(&self, command: Command) -> io::Result<Tree> {
        let scope = self.clone();
        self.0.used.store(true, Ordering::SeqCst);
        // The tree is made on the other thread, so that it is dropped, and ended, if the caller stops waiting.
        let start = move || {
            let mark = scope.0.owner.mark_under(&scope.0.mark);
            let child = scope.0.owner.start(command, &mark)?;
            Ok(Tree::new(child, mark, scope))
        };
        tokio::task::spawn_blocking(start).await?
    }

    /// The variable that makes a process one of this scope's, though something else starts it. It blocks.
    pub fn mark_for_outsider(&self) -> io::Result<(OsString, OsString)> {
        self.0.owner.ensure_record()?;
        self.0.used.store(true, Ordering::SeqCst);
        Ok((environment::MARK_VARIABLE.into(), environment::marks_with(&self.0.mark).into()))
    }

    /// Ends all that this scope ever started, background leftovers included, and waits until it is gone.
    pub async fn end(&self) {
        if self.0.used.load(Ordering::SeqCst) {
            let scope = self.clone();
            ending::off_thread(move || {
                scope.0.used.store(false, Ordering::SeqCst);
                scope.0.owner.end(&scope.0.mark);
            })
            .await;
        }
    }

    pub(crate) fn owner(&self) -> Arc<Owner> {
        self.0.owner.clone()
    }
}

impl Drop for ScopeState {
    fn drop(&mut self) {
        if *self.used.get_mut() {
            let (owner, mark) = (self.owner.clone(), std::mem::take(&mut self.mark));
            ending::in_background(move || owner.end(&mark));
        }
    }
}

/// What a supervisor's scopes and trees share. Its methods that touch processes block.
pub(crate) struct Owner {
    name: String,
    directory: PathBuf,
    serial: AtomicU64,
    record: Mutex<Option<Record>>,
}

impl Owner {
    fn mark_under(&self, parent: &str) -> String {
        format!("{parent}{}.", self.serial.fetch_add(1, Ordering::Relaxed))
    }

    fn start(&self, mut command: Command, mark: &str) -> io::Result<Child> {
        self.ensure_record()?;
        environment::prepare(&mut command, mark);
        system::detach(&mut command);
        let child = command.spawn()?;
        let root = child.id().and_then(|pid| Some(Identity { pid, started: system::started(pid)? }));
        self.remember(mark, root.as_slice());
        Ok(child)
    }

    /// The record exists before any child does, so no crash leaves a child that a sweep can't find.
    fn ensure_record(&self) -> io::Result<()> {
        let mut record = self.record.lock();
        if record.is_none() {
            let failed = |error| io::Error::other(format!("cannot record child processes: {error}"));
            *record = Some(Record::create(&self.directory, &self.name).map_err(failed)?);
        }
        Ok(())
    }

    pub(crate) fn end(&self, mark: &str) {
        ending::end(self.target(mark));
        self.remember(mark, &[]);
    }

    pub(crate) fn interrupt(&self, mark: &str, pid: u32) {
        let table = system::list();
        let members = self.target(mark).members(&table, std::process::id());
        let mut family: Vec<_> = table.iter().filter(|it| it.id.pid == pid && members.contains(&it.id)).collect();
        while let Some(process) = family.pop() {
            system::interrupt(process.id.pid);
            family.extend(table.iter().filter(|it| it.parent == process.id.pid && it.leader == process.leader));
        }
    }

    /// Records what a finished child left running in its place, since its own pid may now be reused.
    pub(crate) fn adopt_leftovers(&self, mark: &str, leader: u32) {
        let mut leftovers = Vec::new();
        if system::group_exists(leader) {
            let table = system::list();
            let mut target = self.target(mark);
            target.known.extend(table.iter().filter(|process| process.leader == leader).map(|process| process.id));
            leftovers = target.members(&table, std::process::id());
        }
        self.remember(mark, &leftovers);
    }

    fn target(&self, mark: &str) -> Target {
        let known = self.record.lock().as_ref().map(|record| record.under(mark)).unwrap_or_default();
        Target { mark: mark.to_owned(), known }
    }

    fn remember(&self, mark: &str, processes: &[Identity]) {
        if let Some(record) = self.record.lock().as_mut() {
            record.set(mark, processes);
        }
    }
}
