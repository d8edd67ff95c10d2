//! `jucode run`: one task, to its end, with no daemon.

mod ending;
mod records;
mod task;

use std::{io::IsTerminal, path::PathBuf, process::ExitCode};

use anyhow::{Context, bail, ensure};
use jucode_config::Home;
use jucode_protocol::{ApprovalMode, SessionId, SessionOptions, SessionState};
use jucode_sessions::Resume;
use serde_json::json;

use self::{
    ending::{Ending, Status},
    records::Records,
    task::{Task, Work},
};
use crate::{
    daemon::stop_signal,
    display::{
        keyboard::{Keyboard, read_message},
        screen::{PLAIN, Screen},
        table::{self, Cell},
        view::{Output, Target, View},
    },
    front::{self, Front},
    session::absolute,
};

/// The exit code for all but a task that completed, a compaction and a list.
const NOT_COMPLETED: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 if the task completed, and with 2 if it did not.")]
pub(crate) struct RunArgs {
    /// What to do. With `-`, or with none for a new session, it is read from stdin.
    prompt: Vec<String>,
    /// Print events as JSON, one a line, and last the result.
    #[arg(long)]
    json: bool,
    /// Where to work [default: the current directory, or the session's own].
    #[arg(long, value_name = "PATH")]
    workspace: Option<PathBuf>,
    /// Go on with a session: its id, a unique start of that, or `last`.
    ///
    /// With no prompt, a completed session prints its answer again, and one that failed or was cancelled tries again.
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Shorten the session's context first. With no prompt, no model is asked.
    #[arg(long, requires = "session")]
    compact: bool,
    /// List the saved sessions, or those of --workspace.
    #[arg(long, conflicts_with_all = ["prompt", "session"])]
    list: bool,
    /// Connect to no MCP server.
    #[arg(long)]
    no_mcp: bool,
    /// Where sessions are kept [default: ~/.jucode/sessions].
    #[arg(long, value_name = "PATH")]
    sessions_dir: Option<PathBuf>,
    /// Go on after a crash, once you have checked what the tool that it cut off did.
    #[arg(long, requires = "session")]
    ack_interrupted: bool,
    /// Which tool calls ask for approval.
    #[arg(long, visible_alias = "mode", value_name = "MODE", value_parser = crate::arguments::Mode)]
    approval_mode: Option<ApprovalMode>,
    /// The model to use in place of config.json's.
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Attach a PNG, JPEG, GIF or WebP file to the prompt. May be repeated.
    #[arg(long, value_name = "PATH")]
    image: Vec<PathBuf>,
}

pub(crate) async fn run(args: RunArgs, home: Home) -> anyhow::Result<ExitCode> {
    let mut screen = Screen::new();
    let status = match attempt(&args, home, &mut screen).await {
        Ok(status) => status,
        Err(error) => Ending::refused(&error).print(&mut screen, args.json),
    };
    // The exit code tells of the task, even to one who has closed stdout.
    front::farewell(screen.finish(), status == Status::Cancelled).await;
    Ok(if matches!(status, Status::Completed | Status::Compacted) { ExitCode::SUCCESS } else { NOT_COMPLETED.into() })
}

async fn attempt(args: &RunArgs, home: Home, screen: &mut Screen) -> anyhow::Result<Status> {
    let home = match &args.sessions_dir {
        Some(folder) => home.with_sessions(absolute(folder)?.into()),
        None => home,
    };
    let workspace = args.workspace.as_deref().map(absolute).transpose()?;
    let front = Front::start(home).await?;
    if args.list {
        list(&front, workspace.as_deref(), args.json, screen).await;
        return Ok(Status::Completed);
    }
    let work = read_work(args, screen).await?;
    let stop = stop_signal()?;
    let keyboard = Keyboard::open().filter(|_| !args.json);
    let is_local = work.compact && work.prompt.is_none();
    if is_local {
        // Not even a message that an earlier process left queued reaches the model.
        front.service().stop_when_idle().await;
    }
    let (id, records) = open(&front, args, workspace, keyboard.is_some()).await?;
    let target = Target { short: id.to_string(), id, state: SessionState::Idle };
    let view = View::new(screen, &target, Output::Replies);
    let ending = Task::new(front, view, keyboard, args.json.then_some(records)).finish(work, stop).await;
    Ok(ending.kept_in(args.sessions_dir.as_deref()).print(screen, args.json))
}

async fn read_work(args: &RunArgs, screen: &mut Screen) -> anyhow::Result<Work> {
    let prompt = match &args.prompt[..] {
        [] if args.session.is_some() => None,
        [] if std::io::stdin().is_terminal() => bail!("say what to do, as in `jucode run \"Make the tests pass\"`"),
        [] => Some(read_message(screen).await?),
        [dash] if dash == "-" => Some(read_message(screen).await?),
        words => Some(words.join(" ")),
    };
    ensure!(prompt.as_ref().is_none_or(|prompt| !prompt.trim().is_empty()), "the prompt is empty");
    ensure!(prompt.is_some() || args.image.is_empty(), "--image needs a prompt");
    let image = |path: &PathBuf| {
        std::fs::metadata(path).with_context(|| format!("can't attach {}", path.display()))?;
        absolute(path)
    };
    let images = args.image.iter().map(image).collect::<anyhow::Result<_>>()?;
    Ok(Work { prompt, images, compact: args.compact, acknowledge: args.ack_interrupted })
}

/// Opens the session, and marks where this run's records begin.
async fn open(
    front: &Front,
    args: &RunArgs,
    workspace: Option<String>,
    attended: bool,
) -> anyhow::Result<(SessionId, Records)> {
    let options = SessionOptions {
        approval_mode: args.approval_mode,
        model: args.model.clone(),
        mcp: args.no_mcp.then_some(false),
        ..SessionOptions::default()
    };
    let cwd = workspace.clone().map_or_else(front::here, Ok)?;
    let Some(typed) = &args.session else {
        let session = front.create(Some(cwd), options, attended).await?;
        return Ok((session.clone(), Records::from_start(&front.home, session)));
    };
    let session = front.find(typed, &cwd).await?;
    let records = Records::from_now(&front.home, session.clone());
    front.resume(&session, Resume { cwd: workspace, options, attended, ..Resume::default() }).await?;
    Ok((session, records))
}

async fn list(front: &Front, workspace: Option<&str>, json: bool, screen: &mut Screen) {
    let mut saved = front.sessions.list().await;
    saved.retain(|(_, cwd)| workspace.is_none_or(|wanted| front::same_dir(cwd, wanted)));
    if json {
        let rows = saved.iter().map(|(id, cwd)| json!({"session_id": id, "workspace": cwd}));
        screen.json(&records::transient(None, "sessions", rows.collect()));
    } else if saved.is_empty() {
        screen.note("There is no saved session.");
    } else {
        let rows = saved.iter().map(|(id, cwd)| [Cell::new(PLAIN, id.as_str()), Cell::new(PLAIN, cwd)]);
        table::print(screen, ["SESSION", "WORKSPACE"], rows.collect());
    }
}
