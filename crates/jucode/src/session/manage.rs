//! The commands that start, steer and end a session.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use jucode_protocol::{
    AckInterrupted, ApprovalMode, Interrupt, SessionClose, SessionCreate, SessionDelete, SessionMeta, SessionOptions,
    SessionState, SetApprovalMode,
};

use super::{Shell, find::SessionArg};

/// The arguments of `new`.
#[derive(clap::Args)]
pub(crate) struct NewArgs {
    /// The folder to work in [default: this one].
    dir: Option<PathBuf>,
    /// A conversation with no project.
    #[arg(long, conflicts_with = "dir")]
    chat: bool,
    /// Work in a new git worktree and branch.
    #[arg(long, conflicts_with = "chat")]
    worktree: bool,
    /// jucode, claude, codex or acp [default: jucode, or acp if a command is given].
    #[arg(long)]
    engine: Option<String>,
    /// Which tool calls ask for approval.
    #[arg(long, alias = "approval-mode", value_parser = crate::arguments::Mode)]
    mode: Option<ApprovalMode>,
    /// The model, in place of the engine's default.
    #[arg(long)]
    model: Option<String>,
    /// A title, in place of the automatic one.
    #[arg(long)]
    title: Option<String>,
    /// The command line of an ACP agent.
    #[arg(last = true)]
    command: Vec<String>,
}

pub(super) async fn new(mut shell: Shell<'_>, args: NewArgs) -> anyhow::Result<()> {
    let cwd = if args.chat { None } else { Some(absolute(args.dir.as_deref().unwrap_or(Path::new(".")))?) };
    let mut options = SessionOptions { approval_mode: args.mode, model: args.model, ..SessionOptions::default() };
    if let [program, arguments @ ..] = &args.command[..] {
        (options.program.command, options.program.args) = (Some(program.clone()), Some(arguments.to_vec()));
    }
    let engine = args.engine.or_else(|| options.program.command.as_ref().map(|_| "acp".to_owned()));
    let chat = args.chat.then_some(true);
    let create = SessionCreate {
        cwd,
        chat,
        engine,
        options: Some(options),
        worktree: args.worktree.then_some(true),
        agent: None,
    };
    let session = shell.client.call(&create).await?.session;
    shell.screen.print(session.as_str());
    if args.title.is_some() {
        let meta = SessionMeta { session, title: args.title, archived: None, hidden: None, group: None };
        shell.client.call(&meta).await.context("the session has started, but without its title")?;
    }
    Ok(())
}

pub(super) async fn interrupt(mut shell: Shell<'_>, session: SessionArg) -> anyhow::Result<()> {
    let target = session.find(&mut shell.client).await?;
    shell.client.call(&Interrupt { session: target.id }).await?;
    shell.screen.note(&match target.state {
        SessionState::Running | SessionState::Waiting => format!("Interrupted {}.", target.short),
        _ => format!("No turn is running in {}.", target.short),
    });
    Ok(())
}

pub(super) async fn acknowledge(mut shell: Shell<'_>, session: SessionArg) -> anyhow::Result<()> {
    let target = session.find(&mut shell.client).await?;
    shell.client.call(&AckInterrupted { session: target.id }).await?;
    shell.screen.note(&match target.state {
        SessionState::Blocked => {
            format!("The session goes on. Follow it with `jucode session watch {}`.", target.short)
        }
        _ => format!("{} is not blocked.", target.short),
    });
    Ok(())
}

pub(super) async fn set_mode(mut shell: Shell<'_>, session: SessionArg, mode: ApprovalMode) -> anyhow::Result<()> {
    let target = session.find(&mut shell.client).await?;
    shell.client.call(&SetApprovalMode { session: target.id, mode }).await?;
    shell.screen.note(&format!("{} is now in {mode} mode.", target.short));
    Ok(())
}

pub(super) async fn close(mut shell: Shell<'_>, session: SessionArg) -> anyhow::Result<()> {
    let target = session.find(&mut shell.client).await?;
    shell.client.call(&SessionClose { session: target.id }).await?;
    shell.screen.note(&format!("Closed {}. A message reopens it.", target.short));
    Ok(())
}

pub(super) async fn delete(mut shell: Shell<'_>, session: SessionArg) -> anyhow::Result<()> {
    let target = session.find(&mut shell.client).await?;
    shell.client.call(&SessionDelete { session: target.id }).await?;
    shell.screen.note(&format!("Deleted {}.", target.short));
    Ok(())
}

/// A path as the daemon needs it, since it works in another folder.
pub(crate) fn absolute(path: &Path) -> anyhow::Result<String> {
    let whole = std::path::absolute(path).with_context(|| format!("can't find {}", path.display()))?;
    whole.into_os_string().into_string().map_err(|_| anyhow!("the path {} is not valid Unicode", path.display()))
}
