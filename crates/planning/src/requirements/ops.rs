//! The handlers of the ops that only change or read the list.

use jucode_outbox::Reply;
use jucode_protocol::*;
use jucode_sessions::{Glance, SessionService};
use jucode_store::{blocking, now_ms};

use super::{
    RequirementService,
    book::first_words,
    checked_text,
    desk::{Desk, project_at},
    images,
};

impl RequirementService {
    /// Handles `requirement_list`. The answer leaves from the desk, so it never follows a newer broadcast.
    pub async fn list(&self, reply: Reply<Requirements>) {
        self.at_desk(|desk, sessions| reply.send(Ok(desk.publish(sessions).clone()))).await;
    }

    /// Handles `requirement_create`.
    pub async fn create(&self, role: Role, op: RequirementCreate) -> Result<RequirementCreated> {
        let requirement = self.at_desk(move |desk, sessions| desk.create(role, op, sessions)).await?;
        Ok(RequirementCreated { requirement })
    }

    /// Handles `requirement_update`.
    pub async fn update(&self, op: RequirementUpdate) -> Result<RequirementSaved> {
        Ok(RequirementSaved { requirement: self.at_desk(|desk, _| desk.update(op)).await? })
    }

    /// Handles `requirement_delete`.
    pub async fn delete(&self, RequirementDelete { requirement }: RequirementDelete) -> Result<RequirementDeleted> {
        self.at_desk(|desk, _| desk.delete(&requirement).map(|()| RequirementDeleted { requirement })).await
    }

    pub(crate) async fn get(&self, requirement: &str) -> Result<Requirement> {
        let id = requirement.to_owned();
        self.at_desk(move |desk, _| desk.get(&id).map(|entry| entry.it.clone())).await
    }

    /// Has a session work on a requirement, which becomes open. The session leaves any other, and that one's gate.
    pub(crate) async fn link(&self, requirement: &str, session: &SessionId) -> Result<Requirement> {
        let (id, session) = (requirement.to_owned(), session.clone());
        self.at_desk(move |desk, sessions| {
            hosted(sessions, &session)?;
            desk.change(|book| book.link(&id, &session).map(|entry| entry.it.clone()))
        })
        .await
    }

    /// Handles `requirement_link`.
    pub async fn requirement_link(&self, op: RequirementLink) -> Result<RequirementLinked> {
        self.link(&op.requirement, &op.session).await?;
        Ok(RequirementLinked { requirement: op.requirement, session: op.session })
    }

    /// Handles `requirement_unlink`.
    pub async fn unlink(&self, op: RequirementUnlink) -> Result<RequirementUnlinked> {
        let RequirementUnlink { requirement, session } = op;
        self.at_desk(|desk, _| {
            desk.change(|book| book.get_mut(&requirement).map(|entry| entry.unlink(&session)))?;
            Ok(RequirementUnlinked { requirement, session })
        })
        .await
    }

    /// Handles `requirement_image`.
    pub async fn image(
        &self,
        RequirementImageGet { requirement, index }: RequirementImageGet,
    ) -> Result<RequirementImage> {
        let (id, index) = (requirement.clone(), index.unwrap_or(0));
        let path = self.at_desk(move |desk, _| desk.get(&id).map(|entry| entry.it.images.get(index).cloned())).await?;
        let path = path.ok_or_else(|| Error::not_found(format!("{requirement} has no image {index}")))?;
        Ok(RequirementImage { requirement, index, data: blocking(move || images::data_url(&path)).await? })
    }

    /// Handles `requirement_proposal`.
    pub async fn decide(&self, op: RequirementProposal) -> Result<RequirementProposalDecided> {
        let RequirementProposal { requirement, accept } = op;
        self.at_desk(move |desk, _| {
            desk.decide(&requirement, accept)?;
            Ok(RequirementProposalDecided { requirement, accept })
        })
        .await
    }
}

impl Desk {
    fn create(&mut self, role: Role, op: RequirementCreate, sessions: &SessionService) -> Result<Requirement> {
        let text = checked_text("text", &op.text)?;
        let noted_in = op.session.as_ref().map(|session| hosted(sessions, session)).transpose()?;
        let project = match op.project {
            Some(project) => self.known_project(project)?,
            None => noted_in.and_then(|session| project_at(&*self.host, session.cwd.as_ref())),
        };
        let source = match (op.source, &op.session, role) {
            (Some(RequirementSource::Agent), ..) => {
                return Err(Error::bad_request("only an agent is the source `agent`"));
            }
            (Some(source), ..) => source,
            (None, Some(_), _) => RequirementSource::Session,
            (None, None, Role::Device) => RequirementSource::Phone,
            (None, None, Role::Local) => RequirementSource::Desktop,
        };
        let (home, uploads) = (self.home.clone(), images::read_uploads(&self.home, &op.images.unwrap_or_default())?);
        let mut noted = None;
        let saved = self.change(|book| {
            let it = book.add(text, source, now_ms());
            (it.project, it.source_session, it.images) = (project, op.session, images::keep(&home, &it.id, &uploads)?);
            Ok(noted.insert(it.clone()).clone())
        });
        match &saved {
            Ok(it) => {
                images::remove_uploads(&uploads);
                self.jobs.want_title(it);
            }
            Err(_) => noted.iter().for_each(|it| images::remove(&home, &it.id, &it.images)),
        }
        saved
    }

    fn update(&mut self, op: RequirementUpdate) -> Result<Requirement> {
        let old = self.get(&op.requirement)?.it.text.clone();
        let text = op.text.map(|text| checked_text("text", &text)).transpose()?.filter(|text| *text != old);
        let project = op.project.map(|project| self.known_project(project)).transpose()?;
        let is_reworded = text.is_some();
        self.change(|book| {
            let entry = book.get_mut(&op.requirement)?;
            if let Some(text) = text {
                (entry.it.title, entry.it.title_auto, entry.it.text) = (first_words(&text), false, text);
            }
            if let Some(project) = project {
                (entry.it.project, entry.projects) = (project, None);
            }
            op.state.into_iter().for_each(|state| entry.set_state(state));
            Ok(())
        })?;
        let saved = self.get(&op.requirement)?.it.clone();
        if is_reworded {
            self.jobs.want_title(&saved);
        }
        Ok(saved)
    }

    fn delete(&mut self, id: &str) -> Result<()> {
        let kept = self.get(id)?.it.images.clone();
        self.change(|book| book.remove(id))?;
        images::remove(&self.home, id, &kept);
        Ok(())
    }

    fn decide(&mut self, id: &str, accept: bool) -> Result<()> {
        let it = &self.get(id)?.it;
        let closing = it.proposal.as_ref().filter(|proposal| proposal.kind == ProposalKind::Close);
        let state = match (it.state, closing) {
            (RequirementState::Proposed, _) if accept => RequirementState::Idea,
            (RequirementState::Proposed, _) => return self.delete(id),
            (_, Some(proposal)) if accept => proposal.outcome.unwrap_or(RequirementState::Done),
            (state, Some(_)) => state,
            (_, None) => return Err(Error::conflict(format!("no proposal about {id} waits"))),
        };
        self.change(|book| {
            let entry = book.get_mut(id)?;
            entry.it.proposal = None;
            entry.set_state(state);
            Ok(())
        })
    }

    pub(super) fn known_project(&self, project: Option<String>) -> Result<Option<String>> {
        match project {
            Some(id) if !self.host.project_dirs().iter().any(|(known, _)| *known == id) => {
                Err(Error::not_found(format!("there is no project `{}`", text::head(&id, 64))))
            }
            project => Ok(project),
        }
    }
}

pub(super) fn hosted(sessions: &SessionService, session: &SessionId) -> Result<Glance> {
    sessions.glance(session).ok_or_else(|| Error::not_found("there is no such session"))
}
