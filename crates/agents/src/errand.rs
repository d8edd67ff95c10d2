//! What the desk wants of a session, and can't wait for.

use jucode_outbox::Reply;
use jucode_protocol::{ApprovalMode, Interrupt, Role, SessionClose, SessionId, SetApprovalMode};
use jucode_sessions::SessionService;

pub(crate) enum Errand {
    SetMode(SessionId, ApprovalMode),
    Interrupt(SessionId),
    Close(SessionId),
    CloseIfUnused(SessionId),
}

impl Errand {
    pub(crate) async fn run(self, sessions: SessionService) {
        let (role, (reply, done)) = (Role::Device, Reply::channel());
        match self {
            Self::SetMode(session, mode) => {
                sessions.set_approval_mode(role, SetApprovalMode { session, mode }, reply).await
            }
            Self::Interrupt(session) => sessions.interrupt(role, Interrupt { session }, reply).await,
            Self::Close(session) => sessions.session_close(role, SessionClose { session }, reply).await,
            Self::CloseIfUnused(session) => return sessions.close_if_unused(&session).await,
        }
        if let Err(error) = done.await {
            tracing::warn!(cause = ?error.message, "a session did not follow its agent");
        }
    }
}
