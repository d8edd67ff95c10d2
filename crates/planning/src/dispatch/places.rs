//! Where a task can go: the user's projects, their sessions, and the engines.

use std::{fs, path::Path};

use jucode_agents::Project;
use jucode_outbox::Reply;
use jucode_protocol::{EngineInfo, Error, Result, Role, SessionId, SessionList, SessionRow, SessionState, text};
use jucode_store::blocking;

use super::{DispatchService, Started, entry::Entry};

impl DispatchService {
    /// Those whose directory is there, with its symlinks resolved as a session's are.
    pub(super) async fn projects(&self) -> Vec<Project> {
        let resolve = |project: Project| Some(Project { path: fs::canonicalize(&project.path).ok()?, ..project });
        let host = self.0.host.clone();
        blocking(move || host.projects().into_iter().filter_map(resolve).collect()).await
    }

    /// The directory of the project with this id, path or name.
    pub(super) async fn project_dir(&self, wanted: &str) -> Result<String> {
        let path = self.0.home.expand(wanted);
        let path = blocking(move || fs::canonicalize(&path).ok().filter(|_| path.is_absolute())).await;
        let mut found = self.projects().await;
        found.retain(|project| project.id == wanted || project.name == wanted || Some(&project.path) == path.as_ref());
        let wanted = text::head(wanted, 200);
        match found.first() {
            None => Err(Error::not_found(format!("there is no project `{wanted}`: see `list_projects`"))),
            Some(first) if found.iter().all(|it| it.path == first.path) => Ok(first.path.display().to_string()),
            Some(_) => Err(Error::conflict(format!("several projects are called `{wanted}`: give a path"))),
        }
    }
}

impl Started {
    /// The engines on which a client with this role can start a session now.
    pub(super) async fn engines(&self, role: Role) -> Vec<String> {
        let is_usable = |engine: &EngineInfo| engine.ready && (role == Role::Local || !engine.local_only);
        self.sessions.engine_list().await.engines.into_iter().filter(is_usable).map(|it| it.engine).collect()
    }

    /// The user's own sessions in a directory, the latest first.
    pub(super) async fn sessions_in(&self, directory: &str) -> Result<Vec<SessionRow>> {
        let (reply, listed) = Reply::channel();
        self.sessions.session_list(&SessionList::default(), reply);
        let mut rows = listed.await?.sessions;
        rows.retain(|row| is_in(row, Path::new(directory)) && !row.archived);
        rows.sort_by_key(|row| std::cmp::Reverse(row.updated_at));
        Ok(rows)
    }

    /// The row of one of the user's own sessions in these directories.
    pub(super) fn session_in<'a>(
        &self,
        session: &SessionId,
        mut directories: impl Iterator<Item = &'a Path>,
    ) -> Result<SessionRow> {
        let row = self.sessions.row(session).filter(|row| directories.any(|directory| is_in(row, directory)));
        row.ok_or_else(|| Error::not_found(format!("there is no session `{session}` there: see `list_sessions`")))
    }

    /// Refuses a session that has a task, or anything else to do.
    pub(super) fn check_free(&self, session: &SessionId, dispatches: &[Entry]) -> Result<()> {
        match dispatches.iter().any(|entry| entry.task_in(session).is_some()) {
            true => Err(Error::conflict("that session is running another task")),
            false => self.check_idle(session),
        }
    }

    pub(super) fn check_idle(&self, session: &SessionId) -> Result<()> {
        let glance = self.sessions.glance(session).ok_or_else(|| Error::not_found("that session was deleted"))?;
        let why = match glance.state {
            SessionState::Running | SessionState::Waiting => "is busy",
            SessionState::Blocked => "is blocked after a crash",
            _ if glance.undecided => "has an action that waits for the user",
            _ if self.requirements.holds(session) => "is read-only until its start gate is confirmed",
            SessionState::Idle | SessionState::Failed | SessionState::Interrupted => return Ok(()),
        };
        Err(Error::conflict(format!("that session {why}")))
    }
}

/// An agent's session has limits and a mode of its own, which no dispatch may change.
fn is_in(row: &SessionRow, directory: &Path) -> bool {
    row.agent.is_none() && Path::new(&row.cwd).starts_with(directory)
}
