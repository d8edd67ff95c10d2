//! Where a loop's context comes from, and where its compactions go.

use jucode_engine::{Compaction, Host, Input, Record};
use jucode_protocol::{Event, Result};
use jucode_search::Recall;
use jucode_store::blocking;
use tokio_util::sync::CancellationToken;

use super::{Budget, Cause, Context, Gauges, Overflow, checkpoint};
use crate::history::Entry;

const RELATED_PASSAGES: usize = 2;

/// The context of one run of a loop, which adds to it what it reports to its host.
pub(crate) struct Memory<'a> {
    pub(crate) context: Context,
    source: Source<'a>,
}

enum Source<'a> {
    Journal(&'a Gauges),
    Apart(&'a Inbox),
}

/// The messages that wait for a conversation apart from the session's own.
pub(crate) type Inbox = parking_lot::Mutex<Vec<Input>>;

impl<'a> Memory<'a> {
    /// The session's own conversation.
    pub(crate) async fn of_session(host: &Host, gauges: &'a Gauges) -> Result<Self> {
        gauges.take_rewrite();
        let folder = host.folder().clone();
        let (context, _) = blocking(move || checkpoint::load(&folder)).await?;
        Ok(Self { context, source: Source::Journal(gauges) })
    }

    /// A conversation that lives only here, such as a subagent's. A message is pinned if its origin is a person.
    pub(crate) fn apart(inbox: &'a Inbox) -> Self {
        Self { context: Context::default(), source: Source::Apart(inbox) }
    }

    /// Takes in what commands and steering have added since the last request. Says whether a message came.
    pub(crate) async fn catch_up(&mut self, host: &Host) -> Result<bool> {
        let steered = match self.source {
            Source::Journal(gauges) => {
                if gauges.take_rewrite() {
                    (self.context, _) = read(host).await?;
                }
                host.take_steered().await?
            }
            Source::Apart(inbox) => {
                let unread = std::mem::take(&mut *inbox.lock());
                for input in &unread {
                    host.keep(Record::User(input.clone())).await?;
                }
                unread
            }
        };
        let any = !steered.is_empty();
        steered.into_iter().for_each(|input| self.context.receive(None, input));
        Ok(any)
    }

    pub(crate) async fn compact(
        &mut self,
        host: &Host,
        budget: Budget,
        cause: Cause,
        cancel: &CancellationToken,
    ) -> Result<Result<(), Overflow>> {
        if let Source::Apart(_) = self.source {
            let mut shorter = self.context.clone();
            return Ok(shorter.compact(budget, cause).map(|()| self.context = shorter));
        }
        host.emit(Event::status("compacting")).await;
        Ok(compact_session(host, budget, cause, cancel).await?.map(|context| self.context = context))
    }
}

/// The session's context with all that was reported so far, and the last record that it covers.
pub(super) async fn read(host: &Host) -> Result<(Context, u64)> {
    host.flush().await?;
    let folder = host.folder().clone();
    Ok(blocking(move || checkpoint::load(&folder)).await?)
}

/// Starts from the journal, since only that knows the numbers by which rows point to their records.
pub(super) async fn compact_session(
    host: &Host,
    budget: Budget,
    cause: Cause,
    cancel: &CancellationToken,
) -> Result<Result<Context, Overflow>> {
    host.emit(Event::CompactionStart).await;
    let compacted = shorten(host, budget, cause, cancel).await;
    let failure = match &compacted {
        Ok(Ok(_)) => None,
        Ok(Err(_)) => Some("The pinned requests do not fit the context.".to_owned()),
        Err(error) => Some(error.message.clone()),
    };
    host.emit(failure.map_or(Event::CompactionEnd, |error| Event::CompactionFailed { error })).await;
    compacted
}

async fn shorten(
    host: &Host,
    budget: Budget,
    cause: Cause,
    cancel: &CancellationToken,
) -> Result<Result<Context, Overflow>> {
    let (mut context, through) = read(host).await?;
    let (folder, cancel, before) = (host.folder().clone(), cancel.clone(), context.size());
    let saved = blocking(move || {
        let was_too_large = cause == Cause::Pressure && context.is_too_large(budget);
        context.compact(budget, cause)?;
        if was_too_large {
            relate(&mut context, budget, &Recall { folder: &folder, wanted: &|| !cancel.is_cancelled() });
        }
        Ok((checkpoint::save(&folder, &context, through), context))
    });
    let (name, context) = match saved.await {
        Ok((name, context)) => (name?, context),
        Err(overflow) => return Ok(Err(overflow)),
    };
    let summary = format!(
        "The context went from {} to {} KB. The requests stay word for word, and the rest can be recalled.",
        before.div_ceil(1000),
        context.size().div_ceil(1000)
    );
    let (audience, method) = ("model".to_owned(), "deterministic".to_owned());
    host.keep(Record::Compaction(Compaction { audience, through, checkpoint: name.clone(), method, summary })).await?;
    let folder = host.folder().clone();
    blocking(move || checkpoint::remove_others(&folder, &name)).await;
    Ok(Ok(context))
}

/// Brings back archived output that has to do with the current request, if there is room and the index works.
fn relate(context: &mut Context, budget: Budget, recall: &Recall) {
    let Some((_, request)) = context.current().filter(|_| context.archive.calls > 0) else { return };
    let first_live = context.live.iter().find_map(|entry| if let Entry::Input(it) = entry { it.seq } else { None });
    let passages = recall.related(&request.text, first_live.unwrap_or(0), RELATED_PASSAGES);
    for passage in passages.inspect_err(|error| tracing::info!(%error, "no related output")).unwrap_or_default() {
        context.archive.relate(&passage);
        if context.size() > context.threshold(budget) / 4 * 3 {
            context.archive.related.pop();
        }
    }
}
