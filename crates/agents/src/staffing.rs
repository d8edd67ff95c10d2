//! Creating, changing and deleting agents, by an op or by hand.

use std::{fs, path::Path, sync::Arc};

use jucode_protocol::{
    Agent, AgentChange, AgentCreate, Error, Result,
    limits::{LABEL_BYTES, check_size, check_text},
    text,
};
use jucode_store::{create_private_dir, sync_dir, write_atomic};

use crate::{
    Project,
    brief::{self, Page},
    desk::Desk,
    errand::Errand,
    jsonc::{self, in_file},
    register::Profile,
    roster::Found,
    settings,
};

impl Desk {
    /// Takes up whatever was edited by hand.
    pub(crate) fn refresh_all(&mut self) {
        let projects = self.roster.host.projects();
        self.roster.ids().iter().for_each(|id| self.refresh(id, &projects));
    }

    /// An agent as its files are at this moment.
    pub(crate) fn agent(&mut self, id: &str) -> Result<Arc<Profile>> {
        self.refresh(id, &self.roster.host.projects());
        self.roster.get(id)
    }

    /// As [`Desk::agent`], for one that takes messages.
    pub(crate) fn enabled_agent(&mut self, id: &str) -> Result<Arc<Profile>> {
        let profile = self.agent(id)?;
        why_disabled(&profile.agent).map_or(Ok(profile), |why| Err(Error::conflict(why)))
    }

    fn refresh(&mut self, id: &str, projects: &[Project]) {
        let before = self.roster.entries.get(id).map(|entry| entry.profile.clone());
        match self.roster.look(id, projects) {
            Found::Same => return,
            Found::Changed => self.follow_settings(id, before),
            Found::Gone => self.retire(id).unwrap_or_else(|error| tracing::warn!(agent = id, "{error}")),
        }
        (self.changed.agents, self.changed.schedules) = (true, true);
    }

    fn follow_settings(&mut self, id: &str, before: Option<Arc<Profile>>) {
        let (Some(before), Ok(now)) = (before, self.roster.get(id)) else { return };
        if before.agent != now.agent {
            self.router.retry_now(|held| held.agent == id);
        }
        if before.agent.approval_mode != now.agent.approval_mode {
            let open = self.sessions.open_sessions_of(&now.key);
            self.errands.extend(open.into_iter().map(|session| Errand::SetMode(session, now.agent.approval_mode)));
        }
    }

    pub(crate) fn create_agent(&mut self, op: AgentCreate) -> Result<Agent> {
        let AgentCreate { agent: id, cwd, settings: change } = op;
        if !settings::is_id(&id) {
            return Err(Error::bad_request("an agent's id is 1 to 40 small letters, digits and `-`"));
        }
        if id == settings::RESERVED {
            return Err(Error::bad_request(format!("the id `{id}` is reserved")));
        }
        if self.agent(&id).is_ok() {
            return Err(Error::conflict(format!("there is an agent `{id}` already")));
        }
        let cwd = match (self.project_dir(&change)?, cwd) {
            (Some(dir), _) => dir,
            (None, Some(cwd)) => settings::working_dir(&self.roster.home.expand(&cwd))?,
            (None, None) => return Err(Error::bad_request("agent_create: give `cwd` or `project`")),
        };
        let text = self.checked_settings(&id, &settings::new_file(&id), &change, Some(cwd))?;
        // An earlier program may have deleted one of this id, or the disk may have refused the record of that.
        let key = self.roster.register.lock().key(&id);
        if self.sessions.agent_counts().contains_key(&key) || self.roster.register.lock().undeleted().contains(&id) {
            self.retire(&id)?;
        }
        let folder = self.roster.root().join(&id);
        create_private_dir(&folder.join("memory"))?;
        for path in brief::FILES.map(|name| folder.join(name)) {
            jucode_store::private_file().append(true).open(&path).map_err(jucode_store::Error::io("create", &path))?;
        }
        self.save_agent(&id, &folder, &text, change.role.as_deref())
    }

    pub(crate) fn update_agent(&mut self, id: &str, mut change: AgentChange) -> Result<Agent> {
        let profile = self.agent(id)?;
        // One engine's model means nothing to another.
        if change.engine.as_ref().is_some_and(|engine| *engine != profile.agent.engine) {
            change.model.get_or_insert(None);
        }
        let old = jsonc::read(&profile.folder.join(settings::FILE)).map_err(in_file(settings::FILE))?;
        let old = old.ok_or_else(|| Error::conflict(format!("{} is missing", settings::FILE)))?;
        // An agent that leaves its project stays where that had moved it.
        let leaves = change.project == Some(None) && profile.agent.project.is_some();
        let cwd = self.project_dir(&change)?.or_else(|| leaves.then(|| profile.agent.cwd.clone()));
        let text = self.checked_settings(id, &old, &change, cwd)?;
        self.save_agent(id, &profile.folder, &text, change.role.as_deref())
    }

    fn project_dir(&self, change: &AgentChange) -> Result<Option<String>> {
        let Some(Some(id)) = &change.project else { return Ok(None) };
        match self.roster.host.projects().into_iter().find(|project| project.id == *id) {
            Some(project) => settings::working_dir(&project.path).map(Some),
            None => Err(Error::not_found(format!("there is no project {:?}", text::head(id, 64)))),
        }
    }

    /// The text of `agent.json` after a change, if that leaves nothing wrong with it.
    fn checked_settings(&self, id: &str, old: &str, change: &AgentChange, cwd: Option<String>) -> Result<String> {
        change.name.iter().try_for_each(|name| check_text("name", name, LABEL_BYTES))?;
        change.role.iter().try_for_each(|role| check_size("role", role, brief::BRIEF_BYTES))?;
        let unusable = |error: Error| Error::conflict(format!("mend {} first: {error}", settings::FILE));
        let text = settings::changed(old, change, cwd).map_err(unusable)?;
        let agent = settings::read(id, &text, &self.roster.home, &self.roster.host.projects()).map_err(unusable)?;
        settings::check(&agent, &*self.roster.host).map(|()| text)
    }

    /// The settings go last, since they make a folder an agent.
    fn save_agent(&mut self, id: &str, folder: &Path, settings: &str, role: Option<&str>) -> Result<Agent> {
        role.into_iter().try_for_each(|role| Page::named(folder, brief::ROLE)?.write(role))?;
        write_atomic(&folder.join(settings::FILE), settings.as_bytes())?;
        self.roster.doubt(id);
        Ok(self.agent(id)?.agent.clone())
    }

    pub(crate) fn save_page(&mut self, id: &str, page: &Page, content: &str) -> Result<()> {
        page.write(content)?;
        self.roster.doubt(id);
        self.agent(id).map(drop)
    }

    pub(crate) fn delete_agent(&mut self, id: &str) -> Result<()> {
        let profile = self.agent(id)?;
        if self.runs.values().any(|run| run.agent == profile.key) || self.router.is_delivering_to(id) {
            return Err(Error::conflict(format!("`{id}` is at work: wait for its sessions, or interrupt them")));
        }
        // In one step, so that a crash leaves the whole agent or none. The next start would do the rest.
        let bin = self.roster.root().join(format!(".deleted-{}", jucode_store::random_hex(4)));
        fs::rename(&profile.folder, &bin).map_err(jucode_store::Error::io("remove", &profile.folder))?;
        if let Err(error) = fs::remove_dir_all(&bin) {
            tracing::warn!(folder = ?bin, %error, "a deleted agent's files stay");
        }
        sync_dir(&self.roster.root())?;
        (self.changed.agents, self.changed.schedules) = (true, true);
        self.retire(id)
    }

    /// Ends all that an agent without a folder has left. It can be repeated until its last step works.
    fn retire(&mut self, id: &str) -> Result<()> {
        self.cancel_timers_of(id)?;
        self.drop_questions_of(id)?;
        let waiting: Vec<_> =
            self.mail.pending().filter(|it| it.message.to == id).map(|it| it.message.id.clone()).collect();
        waiting.iter().try_for_each(|message| self.mail.give_up(message, "the agent was deleted"))?;
        let key = self.roster.register.lock().key(id);
        self.errands.extend(self.sessions.open_sessions_of(&key).into_iter().map(Errand::Close));
        self.router.retry_now(|held| held.agent == id);
        self.mail.forget_wakeups(id);
        self.roster.strike(id)
    }
}

pub(crate) fn why_disabled(agent: &Agent) -> Option<String> {
    match &agent.problem {
        Some(problem) => Some(format!("the agent `{}` is disabled until this is mended: {problem}", agent.id)),
        None => (!agent.enabled).then(|| format!("the agent `{}` is disabled", agent.id)),
    }
}
