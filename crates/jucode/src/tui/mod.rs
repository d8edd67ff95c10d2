//! `jucode`: a chat with the built-in engine, in the terminal.
//!
//! [`Chat`] is the state: it takes events and keys, and gives orders. This loop carries those out, and draws.

mod blocks;
mod chat;
mod conversation;
mod dialogs;
mod draw;
mod editor;
mod keys;
mod markdown;
mod menu;
mod terminal;
mod theme;
mod wrap;

use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, ensure};
use crossterm::event::EventStream;
use futures_util::StreamExt;
use jucode_config::Home;
use jucode_outbox::Text;
use jucode_protocol::{ApprovalMode, SessionOptions, Steer, TranscriptPage, UserMessage};
use jucode_sessions::Recap;
use tokio::{
    signal::unix::{SignalKind, signal},
    time::{Instant, sleep_until},
};

use self::{
    chat::{Chat, Order},
    terminal::Terminal,
};
use crate::{
    daemon::stop_signal,
    front::{
        self, Front, Heard,
        seat::{Habits, Next, Seat},
    },
    session::absolute,
};

/// The shortest time between two frames, so that a fast model or a paste does not draw for each piece.
const FRAME: Duration = Duration::from_millis(25);
/// How often the spinner turns while a turn runs. At rest, nothing wakes the chat.
const TICK: Duration = Duration::from_millis(120);
/// How many items are read at a time.
const PAGE_ITEMS: usize = 100;

#[derive(clap::Args)]
pub(crate) struct ChatArgs {
    /// Go on with a session: its id, a unique start of that, or `last`. With none, pick one.
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    resume: Option<String>,
    /// Which tool calls ask for approval.
    #[arg(long, visible_alias = "mode", value_name = "MODE", value_parser = crate::arguments::Mode)]
    approval_mode: Option<ApprovalMode>,
    /// The model to use in place of config.json's.
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Connect to no MCP server.
    #[arg(long)]
    no_mcp: bool,
    /// Where sessions are kept [default: ~/.jucode/sessions].
    #[arg(long, value_name = "PATH")]
    sessions_dir: Option<PathBuf>,
}

pub(crate) async fn run(args: ChatArgs, home: Home) -> anyhow::Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "the chat needs a terminal: see `jucode run --help` for scripts, and `jucode --help` for the rest"
    );
    let (stop, mut hang_up) = (stop_signal()?, signal(SignalKind::hangup())?);
    let mut seat = take_seat(&args, home).await?;
    let mut chat = Chat::new(seat.session.clone(), seat.front.home.user());
    if args.resume.as_deref() == Some("") {
        chat.command("/resume");
    }
    let talked = async {
        let mut terminal = Terminal::take().context("can't set up the terminal")?;
        tokio::select! {
            talked = talk(&mut seat, &mut chat, &mut terminal) => talked,
            () = stop => Ok(()),
            _ = hang_up.recv() => Ok(()),
        }
    }
    .await;
    if seat.leave().await {
        let flags = front::sessions_dir_flag(args.sessions_dir.as_deref());
        let _ = writeln!(io::stdout(), "Go on with `jucode --resume {}{flags}`.", seat.session);
    }
    talked
}

async fn take_seat(args: &ChatArgs, home: Home) -> anyhow::Result<Seat> {
    let home = match &args.sessions_dir {
        Some(folder) => home.with_sessions(absolute(folder)?.into()),
        None => home,
    };
    let front = Front::start(home).await?;
    let options = SessionOptions {
        approval_mode: args.approval_mode,
        model: args.model.clone(),
        mcp: args.no_mcp.then_some(false),
        ..SessionOptions::default()
    };
    let habits = Habits { options, attended: true, recap: Recap::Last(PAGE_ITEMS), drops_unused: true };
    Ok(match args.resume.as_deref().filter(|typed| !typed.is_empty()) {
        Some(typed) => {
            let session = front.find(typed, &front::here()?).await?;
            Seat::resume(front, session, habits).await?
        }
        None => Seat::create(front, Some(front::here()?), habits).await?,
    })
}

async fn talk(seat: &mut Seat, chat: &mut Chat, terminal: &mut Terminal) -> anyhow::Result<()> {
    let mut input = EventStream::new();
    let (mut drawn_at, mut is_stale) = (Instant::now() - FRAME, true);
    hear(chat, seat.front.waiting());
    loop {
        while let Some(order) = chat.next_order() {
            if obey(order, seat, chat, terminal).await? == Next::Quit {
                return Ok(());
            }
            // The next key finds the chat as this order has left it.
            hear(chat, seat.front.waiting());
        }
        if is_stale && drawn_at.elapsed() >= FRAME {
            terminal.draw(|frame| draw::draw(chat, frame)).context("can't draw on the terminal")?;
            (drawn_at, is_stale) = (Instant::now(), false);
        }
        tokio::select! {
            biased;
            event = input.next() => match event {
                Some(Ok(event)) => chat.input(event),
                // The terminal is gone.
                Some(Err(_)) | None => return Ok(()),
            },
            frames = seat.front.frames() => hear(chat, frames?),
            () = sleep_until(drawn_at + if is_stale { FRAME } else { TICK }), if is_stale || chat.is_working() => {}
        }
        is_stale = true;
    }
}

fn hear(chat: &mut Chat, frames: Vec<Text>) {
    frames.into_iter().filter_map(Heard::read).for_each(|heard| chat.hear(heard));
}

async fn obey(order: Order, seat: &mut Seat, chat: &mut Chat, terminal: &mut Terminal) -> anyhow::Result<Next> {
    let session = seat.session.clone();
    match order {
        Order::Send { content, images, steer } => {
            let (session, attached) = (session.clone(), Some(images.clone()));
            match seat.front.ask(UserMessage { images: attached, ..UserMessage::new(session, &content) }).await {
                Ok(admitted) if steer => chat.steer(Steer {
                    session: admitted.session,
                    index: None,
                    execution_id: Some(admitted.execution_id),
                }),
                Ok(_) => {}
                Err(error) => chat.refused(&error, &content, images),
            }
        }
        Order::Op(request) => return Ok(seat.handle(None, *request).await),
        Order::ReadOlder(before) => {
            let page = TranscriptPage { session, before: Some(before), limit: Some(PAGE_ITEMS) };
            chat.show_older(seat.front.service().transcript_page(page).await);
        }
        Order::Redraw => terminal.repaint()?,
        Order::Suspend => terminal.suspend()?,
        Order::Quit => return Ok(Next::Quit),
    }
    Ok(Next::GoOn)
}
