//! One session at a time, and the ops on it: what `serve` and the chat have in common.

use jucode_outbox::{Call, Reply};
use jucode_protocol::{
    Done, Error, Event, Pong, Request, Result, ResumeItem, Role, SessionClose, SessionDelete, SessionId,
    SessionOptions, encode_event,
};
use jucode_sessions::{Recap, Resume};

use super::Front;
use crate::display::text;

/// How each session of a seat starts.
pub(crate) struct Habits {
    /// For a new session; a resumed one keeps its own.
    pub(crate) options: SessionOptions,
    pub(crate) attended: bool,
    pub(crate) recap: Recap,
    /// A session that was made here and never got a message is erased when it is left.
    pub(crate) drops_unused: bool,
}

pub(crate) struct Seat {
    pub(crate) front: Front,
    pub(crate) session: SessionId,
    habits: Habits,
    is_new: bool,
}

/// What follows an op.
#[derive(PartialEq)]
pub(crate) enum Next {
    GoOn,
    Quit,
}

impl Seat {
    /// Starts a session in a directory, or else a chat.
    pub(crate) async fn create(front: Front, cwd: Option<String>, habits: Habits) -> Result<Self> {
        let session = front.create(cwd, habits.options.clone(), habits.attended).await?;
        Ok(Self { front, session, habits, is_new: true })
    }

    pub(crate) async fn resume(front: Front, session: SessionId, habits: Habits) -> Result<Self> {
        let Habits { attended, recap, .. } = habits;
        front.resume(&session, Resume { cwd: None, options: habits.options.clone(), attended, recap }).await?;
        Ok(Self { front, session, habits, is_new: false })
    }

    /// Handles an op. Its answer joins the front's frames.
    pub(crate) async fn handle(&mut self, id: Option<serde_json::Value>, request: Request) -> Next {
        let call = Call { client: self.front.client.clone(), id, session: Some(self.session.clone()) };
        let service = self.front.service().clone();
        match request {
            Request::Ping(_) => call.answer(Ok(Pong {})),
            Request::SetAttended(op) => call.answer(self.attend(op.attended).await),
            Request::TranscriptPage(op) => call.answer(service.transcript_page(op).await),
            Request::OutputRead(op) => call.answer(service.output_read(op).await),
            Request::UserMessage(op) => {
                let wanted = call.id.is_some() || op.dedupe_key.is_some();
                call.through_if(wanted, |reply| service.user_message(Role::Local, op, reply)).await;
            }
            Request::SlashCommand(op) => match op.input.split_whitespace().collect::<Vec<_>>()[..] {
                ["/quit" | "/exit", ..] => {
                    call.answer(Ok(Done {}));
                    return Next::Quit;
                }
                ["/new"] => call.answer(self.start_anew().await),
                ["/resume"] => call.answer(self.offer_saved().await),
                ["/resume", typed] => call.answer(self.switch_to(typed).await),
                ["/new" | "/resume", ..] => call.refuse(&Error::bad_request("use /new, /resume or /resume ID")),
                _ => call.through(|reply| service.command(Role::Local, op, reply)).await,
            },
            request => {
                if service.forward(&call, request).await.is_some() {
                    call.refuse(&Error::unknown_op("that op needs the daemon: this process has one session"));
                }
            }
        }
        Next::GoOn
    }

    /// Ends the work. Returns whether the session is kept.
    pub(crate) async fn leave(&self) -> bool {
        let is_kept = !self.drop_if_unused(&self.session).await;
        self.front.stop().await;
        is_kept
    }

    async fn attend(&mut self, attended: bool) -> Result<Done> {
        self.habits.attended = attended;
        self.tell(&Event::Attended { attended });
        self.front.sessions.attend(&self.session, attended).await
    }

    async fn start_anew(&mut self) -> Result<Done> {
        self.check_idle().await?;
        let session = self.front.create(Some(self.cwd()), self.habits.options.clone(), self.habits.attended).await?;
        self.move_to(session, true).await
    }

    async fn switch_to(&mut self, typed: &str) -> Result<Done> {
        let session = self.front.find(typed, &self.cwd()).await?;
        if session == self.session {
            return Ok(Done {});
        }
        self.check_idle().await?;
        let Habits { attended, recap, .. } = self.habits;
        let options = SessionOptions { mcp: self.habits.options.mcp, ..SessionOptions::default() };
        self.front.sessions.resume(&session, &self.cwd(), Resume { cwd: None, options, attended, recap }).await?;
        self.move_to(session, false).await
    }

    /// The next session is open already, so that one which refuses to open costs nothing.
    async fn move_to(&mut self, next: SessionId, is_new: bool) -> Result<Done> {
        let session = std::mem::replace(&mut self.session, next);
        self.front.sessions.attend(&session, false).await?;
        let is_gone = self.drop_if_unused(&session).await;
        self.is_new = is_new;
        if is_gone { Ok(Done {}) } else { self.front.ask(SessionClose { session }).await }
    }

    async fn drop_if_unused(&self, session: &SessionId) -> bool {
        if !self.habits.drops_unused || !self.is_new {
            return false;
        }
        let standing = self.front.sessions.standing(session).await;
        if !standing.is_ok_and(|it| it.outcome.is_none() && !it.working && it.queued == 0) {
            return false;
        }
        let (reply, deleted) = Reply::channel();
        self.front.service().session_delete(SessionDelete { session: session.clone() }, reply).await;
        deleted.await.is_ok()
    }

    async fn check_idle(&self) -> Result<()> {
        match self.front.sessions.standing(&self.session).await?.working {
            true => Err(Error::conflict("a turn is running: wait for it, or interrupt it first")),
            false => Ok(()),
        }
    }

    async fn offer_saved(&self) -> Result<Done> {
        let items = self.front.conversations(self.cwd()).await?.into_iter().map(|row| ResumeItem {
            label: row.title.unwrap_or_else(|| row.session.to_string()),
            detail: text::ago(row.updated_at),
            active: row.session == self.session,
            id: row.session,
        });
        self.tell(&Event::ResumeView { items: items.collect() });
        Ok(Done {})
    }

    fn cwd(&self) -> String {
        self.front.service().directory(&self.session).unwrap_or_default().to_string_lossy().into_owned()
    }

    fn tell(&self, event: &Event) {
        self.front.client.send(encode_event(&self.session, None, event).into());
    }
}
