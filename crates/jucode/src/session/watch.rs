//! The `watch` command.

use jucode_client::{Snapshot, Update};
use jucode_protocol::{Entry, Event, Item, SessionState, encode};

use super::{Shell, find::SessionArg, live::Live};
use crate::display::view::{Output, View};

const IDLE: &str = "watching; Ctrl-C leaves";

/// The arguments of `watch`.
#[derive(clap::Args)]
pub(crate) struct WatchArgs {
    #[command(flatten)]
    session: SessionArg,
    /// Begin with only the last N messages, replies and tool calls.
    #[arg(long, short = 'n', value_name = "N")]
    tail: Option<usize>,
    /// Print events as JSON, one a line.
    #[arg(long)]
    json: bool,
}

pub(super) async fn watch(mut shell: Shell<'_>, args: WatchArgs) -> anyhow::Result<()> {
    let target = args.session.find(&mut shell.client).await?;
    drop(shell.client);
    let view = View::new(shell.screen, &target, if args.json { Output::Json } else { Output::Conversation });
    let mut live = Live::start(&shell.daemon, view, true).await?;
    let mut tail = args.tail;
    while let Some(update) = live.next().await? {
        let view = &mut live.view;
        match update {
            Update::Snapshot(mut snapshot) => {
                keep_last(&mut snapshot.items, tail.take());
                if args.json { print_frames(view, &snapshot) } else { show(view, &snapshot) }
            }
            Update::Event { seq, event } => {
                view.event(Some(seq), &event);
                if matches!(event, Event::TurnEnded { .. }) {
                    view.screen.status(IDLE);
                }
            }
            Update::Closed => view.aside("The session was closed. A message reopens it."),
            Update::Disconnected | Update::Reconnected => {}
        }
    }
    Ok(())
}

fn keep_last(items: &mut Vec<Item>, count: Option<usize>) {
    if let Some(count) = count {
        let shown = items.iter().enumerate().filter(|(_, item)| !matches!(item.entry, Entry::Reasoning { .. }));
        let first = shown.rev().take(count).last().map_or(items.len(), |(at, _)| at);
        items.drain(..first);
    }
}

fn print_frames(view: &mut View, snapshot: &Snapshot) {
    view.screen.json(&encode(&snapshot.watching, None));
    view.items(&snapshot.items, snapshot.continues);
    snapshot.events.iter().for_each(|event| view.event(None, event));
}

fn show(view: &mut View, Snapshot { watching, items, continues, events }: &Snapshot) {
    view.items(items, *continues);
    if watching.execution_id.is_none() {
        view.end_reply();
    }
    for event in events {
        if matches!(event, Event::ToolStart { .. } | Event::ToolUncertain { .. }) {
            view.event(None, event);
        }
    }
    match (watching.state, &watching.failure) {
        (Some(SessionState::Failed), Some(failure)) => view.error(failure),
        (Some(SessionState::Interrupted), _) => view.warn("The last turn was interrupted."),
        _ => {}
    }
    view.screen.status(IDLE);
}
