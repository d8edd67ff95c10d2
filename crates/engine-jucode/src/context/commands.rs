//! `/compact`, `/unpin` and `/context`. None of them asks a model.

use jucode_engine::{Host, Record};
use jucode_protocol::{Error, Event, Result};
use tokio_util::sync::CancellationToken;

use super::memory::{compact_session, read};
use super::{BYTES_PER_TOKEN, Cause, Context};
use crate::conversation::Agent;
use crate::turn;

pub(crate) async fn compact(agent: &Agent, host: &Host) -> Result<Event> {
    let room = turn::room(agent);
    let compacted = compact_session(host, room.budget, Cause::Asked, &CancellationToken::new()).await?;
    let context = compacted.map_err(|overflow| Error::too_large(overflow.message()))?;
    agent.gauges.note_rewrite();
    let used = tokens(room.fixed + context.size());
    host.context(used as u64, "estimate").await;
    Ok(Event::info(format!("The context now holds about {used} tokens.")))
}

/// Releases all but the latest so many requests.
pub(crate) async fn unpin(agent: &Agent, host: &Host, words: &[&str]) -> Result<Event> {
    let kept = match words {
        [] => Some(1),
        [count] => count.parse::<usize>().ok(),
        _ => None,
    };
    let kept = kept.ok_or_else(|| Error::bad_request("use /unpin, or /unpin N to keep the latest N requests"))?;
    let (context, _) = read(host).await?;
    let Some((Some(newest), _)) = context.pinned().nth_back(kept) else {
        return Ok(Event::info("There is no older request to release."));
    };
    host.keep(Record::Unpinned { before: newest + 1 }).await?;
    agent.gauges.note_rewrite();
    let released = context.pinned().count() - kept;
    let noun = if released == 1 { "request" } else { "requests" };
    host.emit(Event::info(format!("Released {released} {noun}, which the agent can still recall."))).await;
    compact(agent, host).await
}

pub(crate) async fn describe(agent: &Agent, host: &Host) -> Result<Event> {
    let (room, (context, _)) = (turn::room(agent), read(host).await?);
    let window = agent.model().settings().context_window;
    Ok(Event::info(breakdown(&context, room.fixed, context.threshold(room.budget), window)))
}

fn breakdown(context: &Context, fixed: usize, threshold: usize, window: u64) -> String {
    let (size, pinned) = (context.size(), context.pinned_size());
    let archived_pins = context.archive.requests.iter().map(|(_, text)| text.len()).sum::<usize>();
    let archive = context.archive.size().saturating_sub(archived_pins).min(size.saturating_sub(pinned));
    let parts = [
        ("Instructions and tools".to_owned(), fixed),
        (format!("Pinned requests ({})", context.pinned().count()), pinned),
        (format!("Archive ({} tool calls)", context.archive.calls), archive),
        ("Replies and results".to_owned(), size.saturating_sub(pinned + archive)),
    ];
    let (used, next) = (tokens(fixed + size), tokens(fixed + threshold));
    let heading = format!("About {used} of {window} tokens are in use; the context is compacted past {next}.");
    parts.iter().fold(heading, |text, (part, bytes)| format!("{text}\n{part}: {}", tokens(*bytes)))
}

fn tokens(bytes: usize) -> usize {
    bytes.div_ceil(BYTES_PER_TOKEN)
}
