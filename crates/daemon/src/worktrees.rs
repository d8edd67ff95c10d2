//! Sessions in git worktrees of their own.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jucode_outbox::Reply;
use jucode_protocol::{Error, Result, Role, SessionCreate, SessionCreated, SessionId};

use crate::app::App;

/// Makes the worktree and then the session, and takes the worktree back if the session fails.
pub(crate) async fn create_session(app: Arc<App>, role: Role, op: SessionCreate, reply: Reply<SessionCreated>) {
    let dir = match create(&app, &op).await {
        Ok(dir) => dir,
        Err(error) => return reply.send(Err(error)),
    };
    let (failed, failure) = tokio::sync::oneshot::channel();
    // A success is passed on at once, so that it comes before the session's first events.
    let first = Reply::new(move |answer| match answer {
        Ok(created) => reply.send(Ok(created)),
        Err(error) => drop(failed.send((reply, error))),
    });
    app.sessions
        .session_create(role, SessionCreate { cwd: Some(dir.to_string_lossy().into_owned()), ..op }, first)
        .await;
    if let Ok((reply, error)) = failure.await {
        remove_if_safe(&app, &dir).await;
        reply.send(Err(error));
    }
}

async fn create(app: &App, op: &SessionCreate) -> Result<PathBuf> {
    match &op.cwd {
        Some(cwd) if op.chat != Some(true) => app.workspace.create_worktree(cwd).await,
        _ => Err(Error::bad_request("session_create: `worktree` needs `cwd`, and does not go with `chat`")),
    }
}

/// The session's directory, if that lies in one of our worktrees.
pub(crate) async fn of(app: &App, session: &SessionId) -> Option<PathBuf> {
    let dir = app.sessions.directory(session)?;
    app.workspace.is_in_worktree(&dir).await.then_some(dir)
}

/// A worktree that stays does no harm, so a failure is only logged.
pub(crate) async fn remove_if_safe(app: &App, dir: &Path) {
    match app.workspace.remove_worktree_if_safe(dir).await {
        Ok(true) => {}
        Ok(false) => tracing::info!(?dir, "the worktree stays, since it is in use or holds work"),
        Err(error) => tracing::warn!(?dir, cause = ?error.message, "the worktree stays"),
    }
}
