//! The `send` command: gets a message admitted.

use std::{io, path::PathBuf, process::ExitCode};

use anyhow::{Context, ensure};
use jucode_client::{FollowOptions, Follower};
use jucode_protocol::{AdmissionGet, AdmissionState, SessionId, SessionState, encode};
use tokio::signal::unix::{SignalKind, signal};

use super::{
    Shell,
    find::{self, SessionArg},
    live::Live,
    manage,
    stream::Streamer,
    turn::Turn,
};
use crate::display::{
    keyboard::read_message,
    screen::Screen,
    view::{Output, Target, View},
};

/// The exit code for a turn that did not complete.
const NOT_COMPLETED: u8 = 2;

/// The arguments of `send`.
#[derive(clap::Args)]
pub(crate) struct SendArgs {
    #[command(flatten)]
    session: SessionArg,
    /// The message. With none, or with `-`, it is read from stdin.
    text: Vec<String>,
    /// Attach a PNG, JPEG, GIF or WebP file. May be repeated.
    #[arg(long, value_name = "PATH")]
    image: Vec<PathBuf>,
    /// Run the message once, however often it is sent under this key.
    #[arg(long, value_name = "DEDUPE_KEY", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// Return as soon as the message is on the daemon's disk.
    #[arg(long, short)]
    detach: bool,
    /// Print events as JSON, one a line.
    #[arg(long)]
    json: bool,
}

struct Message {
    content: String,
    images: Vec<String>,
    key: String,
}

pub(super) async fn send(mut shell: Shell<'_>, args: SendArgs) -> anyhow::Result<ExitCode> {
    let target = args.session.find(&mut shell.client).await?;
    let is_repeat = match args.key.clone() {
        Some(dedupe_key) => {
            let admission = shell.client.call(&AdmissionGet { session: target.id.clone(), dedupe_key }).await?;
            admission.state != AdmissionState::Unknown
        }
        None => false,
    };
    let message = compose(shell.screen, &args).await?;
    if is_repeat {
        shell.screen.note("A message was sent under this key before, so nothing runs again.");
    }
    if args.detach {
        return detach(shell, &target, &message, args.json).await.map(|()| ExitCode::SUCCESS);
    }
    show_turn(shell, &target, message, is_repeat, args.json).await
}

/// Shows the turn of a message that a session has admitted under `key`.
pub(crate) async fn show_admitted(
    mut shell: Shell<'_>,
    session: SessionId,
    key: String,
    content: String,
    json: bool,
) -> anyhow::Result<ExitCode> {
    let rows = find::sessions(&mut shell.client).await?;
    let state = rows.iter().find(|row| row.session == session).map(|row| row.state).unwrap_or_default();
    let target = Target { short: find::short_id(&session, &rows).to_owned(), id: session, state };
    show_turn(shell, &target, Message { content, images: Vec::new(), key }, true, json).await
}

async fn show_turn(
    shell: Shell<'_>,
    target: &Target,
    message: Message,
    is_repeat: bool,
    json: bool,
) -> anyhow::Result<ExitCode> {
    drop(shell.client);
    let view = View::new(shell.screen, target, if json { Output::Json } else { Output::Replies });
    let live = Live::start(&shell.daemon, view, is_repeat).await?;
    let completed = tokio::select! {
        completed = stream(live, message, json) => completed?,
        left = second_ctrl_c() => {
            left?;
            shell.screen.echoed();
            shell.screen.note(&format!("Left. See how it went with `jucode session watch {}`.", target.short));
            false
        }
    };
    Ok(if completed { ExitCode::SUCCESS } else { NOT_COMPLETED.into() })
}

async fn stream(mut live: Live<'_>, message: Message, json: bool) -> anyhow::Result<bool> {
    let admitted = live.follower.send(&message.content, &message.images, &message.key).await?;
    if json {
        live.view.screen.json(&encode(&admitted, None));
    }
    Streamer::new(live, Turn::new(admitted.execution_id), message.key).run().await
}

async fn detach(shell: Shell<'_>, target: &Target, message: &Message, json: bool) -> anyhow::Result<()> {
    let options = FollowOptions { attend: false, history: false };
    let mut follower = Follower::start(shell.daemon, target.id.clone(), options).await?;
    let admitted = follower.send(&message.content, &message.images, &message.key).await?;
    let short = &target.short;
    if json {
        shell.screen.json(&encode(&admitted, None));
    }
    if target.state == SessionState::Blocked {
        shell
            .screen
            .note(&format!("The message waits, because the session is blocked: see `jucode session watch {short}`."));
    } else if !json {
        shell.screen.note(&format!("Follow it with `jucode session watch {short}`."));
    }
    Ok(())
}

async fn second_ctrl_c() -> io::Result<()> {
    let mut ctrl_c = signal(SignalKind::interrupt())?;
    ctrl_c.recv().await;
    ctrl_c.recv().await;
    Ok(())
}

async fn compose(screen: &mut Screen, args: &SendArgs) -> anyhow::Result<Message> {
    let mut images = Vec::new();
    for path in &args.image {
        tokio::fs::metadata(path).await.with_context(|| format!("can't attach {}", path.display()))?;
        images.push(manage::absolute(path)?);
    }
    let content =
        if args.text.is_empty() || args.text == ["-"] { read_message(screen).await? } else { args.text.join(" ") };
    ensure!(!content.trim().is_empty() || !images.is_empty(), "the message is empty");
    Ok(Message { content, images, key: args.key.clone().map_or_else(random_key, Ok)? })
}

fn random_key() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).context("the system gives no random numbers")?;
    Ok(hex::encode(bytes))
}
