//! The agents' folders, read again whenever a file in one has changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use jucode_config::Home;
use jucode_engine::AgentRef;
use jucode_protocol::{Agent, Error, Result, text};
use jucode_store::{Durability, Log, now_ms};
use parking_lot::Mutex;

use crate::{
    Host, Project,
    brief::{self, Page},
    jsonc::{self, in_file},
    register::{Limits, Line, Profile, Register},
    schedule_file::{self, Task},
    settings,
};

pub(crate) struct Roster {
    pub(crate) home: Home,
    pub(crate) host: Arc<dyn Host>,
    pub(crate) register: Arc<Mutex<Register>>,
    pub(crate) entries: BTreeMap<String, Entry>,
    log: Log,
}

pub(crate) struct Entry {
    pub(crate) profile: Arc<Profile>,
    pub(crate) tasks: Vec<Task>,
    /// Whether the tasks' next runs have been worked out since they were read.
    pub(crate) planned: bool,
    stamps: Vec<Option<Stamp>>,
    project: Option<PathBuf>,
}

/// Differs once a file has been replaced, rewritten or made readable.
type Stamp = (u64, u64, i64, i64);

/// What a look at an agent's folder found.
pub(crate) enum Found {
    Same,
    Changed,
    Gone,
}

impl Roster {
    pub(crate) fn open(home: Home, host: Arc<dyn Host>, warnings: &mut Vec<String>) -> Result<Self> {
        let (log, mut register) = (Log::new(home.daemon().join("agents.jsonl")), Register::default());
        log.read_past_damage(warnings, |line| line.into_iter().for_each(|line| register.apply(line)))?;
        let mut roster = Self { home, host, register: Arc::new(register.into()), entries: BTreeMap::new(), log };
        let projects = roster.host.projects();
        for id in roster.ids() {
            roster.look(&id, &projects);
        }
        Ok(roster)
    }

    pub(crate) fn root(&self) -> PathBuf {
        self.home.root().join("agents")
    }

    /// Those that have a folder, and those that had one.
    pub(crate) fn ids(&self) -> BTreeSet<String> {
        let folders = fs::read_dir(self.root()).into_iter().flatten().flatten();
        let names = folders.filter_map(|folder| folder.file_name().into_string().ok());
        names.chain(self.entries.keys().cloned()).chain(self.register.lock().undeleted()).collect()
    }

    pub(crate) fn get(&self, id: &str) -> Result<Arc<Profile>> {
        let entry = self.entries.get(id);
        let missing = || Error::not_found(format!("there is no agent {:?}", text::head(id, 64)));
        entry.map(|entry| entry.profile.clone()).ok_or_else(missing)
    }

    /// Reads an agent's files if they have changed.
    pub(crate) fn look(&mut self, id: &str, projects: &[Project]) -> Found {
        if !settings::is_id(id) || id == settings::RESERVED {
            return Found::Same;
        }
        let folder = self.root().join(id);
        let names = [settings::FILE, schedule_file::FILE].into_iter().chain(brief::FILES);
        let stamps: Vec<_> = names.map(|name| stamp(&folder.join(name))).collect();
        if stamps[0].is_none() {
            let is_known = self.entries.contains_key(id) || self.register.lock().undeleted().iter().any(|it| it == id);
            if !is_known {
                return Found::Same;
            }
            // A link to a disk that is not mounted, or a folder that can't be read, is no deletion.
            if fs::symlink_metadata(&folder).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                return Found::Gone;
            }
        }
        let project_of = |agent: &Agent| {
            projects.iter().find(|project| Some(&project.id) == agent.project.as_ref()).map(|it| it.path.clone())
        };
        if self.entries.get(id).is_some_and(|old| old.stamps == stamps && old.project == project_of(&old.profile.agent))
        {
            return Found::Same;
        }
        let (profile, tasks) = self.read(id, folder, projects);
        let (project, profile) = (project_of(&profile.agent), Arc::new(profile));
        self.register.lock().profiles.insert(id.to_owned(), profile.clone());
        self.entries.insert(id.to_owned(), Entry { profile, tasks, planned: false, stamps, project });
        Found::Changed
    }

    /// Makes the next look read the files, however soon after the last they were written.
    pub(crate) fn doubt(&mut self, id: &str) {
        self.entries.get_mut(id).into_iter().for_each(|entry| entry.stamps.clear());
    }

    /// What a broken file would have said stays as it last was.
    fn read(&mut self, id: &str, folder: PathBuf, projects: &[Project]) -> (Profile, Vec<Task>) {
        let (key, mut problem) = (self.register.lock().key(id), None);
        let mut broken = |error: Error| problem = problem.take().or(Some(error.message));
        let mut agent = match self.read_settings(&key, &folder, projects).map_err(in_file(settings::FILE)) {
            Ok(agent) => agent,
            Err(error) => {
                broken(error);
                let last = self.get(id).map_or_else(|_| settings::defaults(id), |old| old.agent.clone());
                let Limits { approval_mode, confinement } = self.register.lock().limits(&key);
                Agent { approval_mode, confinement, ..last }
            }
        };
        let others = || self.entries.iter().filter(|(other, _)| *other != id).flat_map(|(_, entry)| &entry.tasks);
        let tasks = schedule_file::read(&folder, id, |task| others().any(|other| other.schedule.id == task));
        let last_tasks = || self.entries.get(id).map(|old| old.tasks.clone()).unwrap_or_default();
        let tasks = tasks.map_err(&mut broken).unwrap_or_else(|()| last_tasks());
        let [role, ..] =
            brief::FILES.map(|name| Page::named(&folder, name).and_then(|page| page.read()).map_err(&mut broken));
        agent.enabled &= problem.is_none();
        agent.problem = problem;
        (Profile { key, agent, summary: brief::summary(&role.unwrap_or_default()), folder }, tasks)
    }

    fn read_settings(&mut self, key: &AgentRef, folder: &Path, projects: &[Project]) -> Result<Agent> {
        let text = jsonc::read(&folder.join(settings::FILE))?.ok_or_else(|| Error::not_found("the file is missing"))?;
        let agent = settings::read(&key.id, &text, &self.home, projects)?;
        settings::check(&agent, &*self.host)?;
        let limits = Limits { approval_mode: agent.approval_mode, confinement: agent.confinement.clone() };
        if !self.register.lock().has(key, &limits) {
            let line = Line::Limits { agent: key.clone(), limits, at: now_ms() };
            // The file rules for as long as it is there, and its deletion syncs this.
            if let Err(error) = self.log.append(&line, Durability::Written) {
                tracing::warn!("{error}");
            }
            self.register.lock().apply(line);
        }
        Ok(agent)
    }

    /// Records that the agent with this id is no more.
    pub(crate) fn strike(&mut self, id: &str) -> Result<()> {
        let line = Line::Deleted { agent: self.register.lock().key(id), at: now_ms() };
        self.log.append(&line, Durability::Synced)?;
        self.register.lock().apply(line);
        self.entries.remove(id);
        Ok(())
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|file| (file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}
