//! The ops that move the gate and write to a session.
//!
//! A move and its message reach the disk in one write. The message is then handed to the session, under a key. If the
//! session refuses it, the move is taken back; if the daemon dies, the next one hands it over.

use jucode_outbox::Reply;
use jucode_protocol::*;
use jucode_sessions::{GateMessage, SessionService};
use jucode_store::random_hex;

use super::{
    RequirementService,
    book::{Book, Entry, Step, Unsent},
    checked_text,
    desk::Desk,
    gate,
    journal::Answer,
    ops::hosted,
    unsent::Fate,
    words,
};

/// A move of the gate that is on disk.
struct Move {
    label: String,
    unsent: Unsent,
    /// The entries that it changed, as they were.
    before: Vec<Entry>,
}

/// Where a reply goes.
enum Target {
    Session(SessionId),
    New(Box<SessionCreate>),
}

impl RequirementService {
    /// Handles `requirement_begin`.
    pub async fn begin(&self, role: Role, op: RequirementBegin) -> Result<RequirementBegun> {
        let begun = RequirementBegun { requirement: op.requirement.clone(), session: op.session.clone() };
        self.send(role, self.at_desk(|desk, sessions| desk.begin(op, sessions)).await?).await?;
        Ok(begun)
    }

    /// Handles `requirement_confirm`.
    pub async fn confirm(&self, role: Role, op: RequirementConfirm) -> Result<RequirementConfirmed> {
        let requirement = op.requirement.clone();
        let (stage, made) = self.at_desk(|desk, sessions| desk.confirm(op, sessions)).await?;
        self.send(role, made).await?;
        Ok(RequirementConfirmed { requirement, stage })
    }

    /// Handles `requirement_reply`.
    pub async fn reply(&self, role: Role, op: RequirementReply) -> Result<RequirementReplied> {
        let asked = op.clone();
        let session = match self.at_desk(move |desk, sessions| desk.target(&asked, sessions)).await? {
            Target::Session(session) => self.reply_in(role, session, &op).await?,
            Target::New(create) => self.begin_in_new_session(role, *create, &op).await?,
        };
        Ok(RequirementReplied { requirement: op.requirement, session })
    }

    async fn reply_in(&self, role: Role, session: SessionId, op: &RequirementReply) -> Result<SessionId> {
        let content = op.text.clone().unwrap_or_default();
        let (reply, admitted) = Reply::channel();
        let message = UserMessage::new(session.clone(), content);
        self.sessions().await.user_message(role, message, reply).await;
        admitted.await?;
        let id = op.requirement.clone();
        let reopen = move |book: &mut Book| book.get_mut(&id).map(|entry| entry.set_state(RequirementState::Open));
        self.at_desk(|desk, _| desk.change_quietly(reopen)).await;
        Ok(session)
    }

    async fn begin_in_new_session(
        &self,
        role: Role,
        create: SessionCreate,
        op: &RequirementReply,
    ) -> Result<SessionId> {
        let (sessions, (reply, created)) = (self.sessions().await, Reply::channel());
        sessions.session_create(role, create, reply).await;
        let session = created.await?.session;
        let RequirementReply { requirement, text, plan, mode, lang, .. } = op.clone();
        let begun =
            self.begin(role, RequirementBegin { requirement, session: session.clone(), plan, mode, text, lang });
        if let Err(error) = begun.await {
            let (reply, deleted) = Reply::channel();
            sessions.session_delete(SessionDelete { session }, reply).await;
            let _ = deleted.await;
            return Err(error);
        }
        Ok(session)
    }

    async fn send(&self, role: Role, Move { label, unsent, before }: Move) -> Result<()> {
        let (session, key) = (unsent.session.clone(), unsent.key.clone());
        let sent = self.sessions().await.take_gate_message(role, &session, message(unsent, label)).await;
        let undo = sent.is_err().then_some(before);
        self.at_desk(move |desk, sessions| desk.settle(key, undo, sessions)).await;
        sent
    }

    /// For a message that a crash left unsent. It may have reached its session, so its move is never taken back.
    pub(super) async fn send_again(self, it: Requirement, unsent: Unsent) {
        let message = message(unsent.clone(), it.title.clone());
        // Whoever made the move had the right to open the session.
        let sent = self.sessions().await.take_gate_message(Role::Local, &unsent.session, message).await;
        self.at_desk(move |desk, sessions| match sent {
            Ok(()) => desk.settle(unsent.key, None, sessions),
            Err(error) => desk.note_refusal(&it, unsent, error.message, sessions),
        })
        .await;
    }
}

impl Desk {
    fn begin(&mut self, op: RequirementBegin, sessions: &SessionService) -> Result<Move> {
        let RequirementBegin { requirement, session, plan, mode, text, lang } = op;
        let (entry, added, lang) = (self.get(&requirement)?, added_words(text)?, lang.unwrap_or_default());
        hosted(sessions, &session)?;
        let text = words::for_stage(GateStage::Understand, &entry.it, added.as_deref(), lang);
        let unsent = Unsent { session: session.clone(), key: key(), text, images: entry.it.images.clone(), mode: None };
        let gate = gate::begin(session, plan == Some(true), mode.unwrap_or_default());
        self.make_move(requirement, Some(gate), unsent, lang)
    }

    fn confirm(&mut self, op: RequirementConfirm, sessions: &SessionService) -> Result<(GateStage, Move)> {
        let (entry, added) = (self.get(&op.requirement)?, added_words(op.text)?);
        let no_gate = || Error::conflict(format!("{} has no gate to confirm", entry.it.id));
        let standing = entry.it.gate.as_ref().ok_or_else(no_gate)?;
        if let Some(why) = self.refusal(entry) {
            return Err(Error::conflict(format!("the session has not taken this step's message: {why}")));
        }
        // The journal first: a turn that it shows as ended is also shown so by the glance, or as still running.
        let is_coming = entry.unsent.is_some() || self.answer(entry) == Answer::Coming;
        let session = hosted(sessions, &standing.session)?;
        let is_busy = is_coming || matches!(session.state, SessionState::Running | SessionState::Waiting);
        let next = gate::confirm(standing, is_busy, op.stage)?;

        let stage = next.as_ref().map_or(GateStage::Go, |gate| gate.stage);
        let lang = op.lang.or(entry.step.as_ref().map(|step| step.lang)).unwrap_or_default();
        let unsent = Unsent {
            session: standing.session.clone(),
            key: key(),
            text: words::for_stage(stage, &entry.it, added.as_deref(), lang),
            images: Vec::new(),
            mode: next.is_none().then(|| gate::approval_mode(standing.mode, &session.engine)),
        };
        Ok((stage, self.make_move(op.requirement, next, unsent, lang)?))
    }

    fn make_move(&mut self, requirement: String, gate: Option<Gate>, unsent: Unsent, lang: Lang) -> Result<Move> {
        let entry = self.get(&requirement)?;
        let left = self.book.of_session(&unsent.session).filter(|left| left.it.id != requirement);
        let (label, before) = (entry.it.title.clone(), [entry].into_iter().chain(left).cloned().collect());
        self.change(|book| {
            let entry = book.link(&requirement, &unsent.session)?;
            entry.step = gate.as_ref().map(|_| Step { key: unsent.key.clone(), lang });
            (entry.it.gate, entry.unsent) = (gate, Some(unsent.clone()));
            Ok(())
        })?;
        // The message tells it, and so its engine starts only once.
        self.regated.retain(|session| *session != unsent.session);
        self.fates.insert(unsent.key.clone(), Fate::OnItsWay);
        Ok(Move { label, unsent, before })
    }

    fn target(&self, op: &RequirementReply, sessions: &SessionService) -> Result<Target> {
        let it = &self.get(&op.requirement)?.it;
        let latest = it.sessions.iter().rev().find_map(|session| Some((session, sessions.glance(session)?)));
        if let Some((session, _)) = latest.as_ref().filter(|_| op.new_session != Some(true)) {
            return Ok(Target::Session((*session).clone()));
        }
        added_words(op.text.clone())?;
        let (cwd, engine) = latest.map(|(_, glance)| (glance.cwd, glance.engine)).unzip();
        let project = self.host.project_dirs().into_iter().find(|(id, _)| Some(id) == it.project.as_ref());
        let cwd = op.cwd.clone().or(cwd).or(project.map(|(_, path)| path.to_string_lossy().into_owned()));
        let cwd =
            cwd.ok_or_else(|| Error::bad_request(format!("{} has no session and no project: give `cwd`", it.id)))?;
        let options = SessionOptions { approval_mode: Some(ApprovalMode::Manual), ..SessionOptions::default() };
        let (cwd, engine, options) = (Some(cwd), op.engine.clone().or(engine), Some(options));
        Ok(Target::New(Box::new(SessionCreate { cwd, engine, options, ..SessionCreate::default() })))
    }
}

fn key() -> String {
    format!("gate-{}", random_hex(12))
}

fn added_words(text: Option<String>) -> Result<Option<String>> {
    text.filter(|text| !text.trim().is_empty()).map(|text| checked_text("text", &text)).transpose()
}

fn message(Unsent { key, text, images, mode, .. }: Unsent, label: String) -> GateMessage {
    GateMessage { key, text, images, label, mode }
}
