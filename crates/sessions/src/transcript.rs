//! A conversation's items, read backwards from its journal, so that a page costs what it holds.

use std::{collections::HashMap, fmt, fs, str::FromStr};

use jucode_engine::{Folder, Record, Reply, ToolStatus, cut_card};
use jucode_protocol::{
    Entry, Error, Item, PlanStatus, Result,
    limits::{ITEM_BYTES, PAGE_BYTES},
    text,
};
use jucode_store::{JournalReader, Stored};

use crate::{images, outputs::OutputId, state::Draft};

/// What a page leaves for the frame around its items.
const FRAME_BYTES: usize = 512;
const SUMMARY_BYTES: usize = 1024;

/// A place between two items: before the last `taken` items of the records that end at or before `end`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Cursor {
    end: u64,
    taken: usize,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.end, self.taken)
    }
}

impl FromStr for Cursor {
    type Err = Error;

    fn from_str(cursor: &str) -> Result<Self> {
        let read = |(end, taken): (&str, &str)| Some(Self { end: end.parse().ok()?, taken: taken.parse().ok()? });
        cursor.split_once('.').and_then(read).ok_or_else(|| Error::bad_request("`before` is not a transcript's cursor"))
    }
}

/// Which items to read.
#[derive(Debug, Default)]
pub(crate) struct Query {
    /// Without one, the newest.
    pub(crate) before: Option<Cursor>,
    /// With one, it is a page: limited in bytes too, and with long items cut.
    pub(crate) limit: Option<usize>,
    /// The reply being streamed, which is all in the journal. It is never left out, since live deltas go on from it.
    pub(crate) draft: Draft,
}

/// The items, oldest first, and the cursor of those before them.
pub(crate) fn read(folder: &Folder, query: Query) -> Result<(Vec<Item>, Option<String>)> {
    let Ok(journal) = fs::metadata(folder.journal()) else { return Ok(Default::default()) };
    let mut cursor = query.before.unwrap_or(Cursor { end: journal.len(), taken: 0 });
    let mut page = Page { limit: query.limit, items: Vec::new(), bytes: FRAME_BYTES };
    let draft = Reply { text: query.draft.text, reasoning: query.draft.reasoning, ..Reply::default() };
    let draft_ids = (OutputId::DraftText(cursor.end), OutputId::DraftReasoning(cursor.end));
    for (item, whole) in reply_items(draft, draft_ids) {
        page.add(item, &whole, true);
    }

    let (mut skip, mut more) = (cursor.taken, false);
    folder.walk_back(Some(cursor.end), |stored| {
        let end = stored.end;
        for (index, (item, whole)) in items(folder, stored).into_iter().enumerate() {
            if skip > 0 {
                skip -= 1;
            } else if page.add(item, &whole, false) {
                cursor = Cursor { end, taken: index + 1 };
            } else {
                more = true;
                break;
            }
        }
        !more
    })?;
    add_plan_decisions(folder, &mut page.items)?;
    page.items.reverse();
    Ok((page.items, more.then(|| cursor.to_string())))
}

/// A decision comes after its plan, so it may lie on a later page or another branch.
fn add_plan_decisions(folder: &Folder, items: &mut [Item]) -> Result<()> {
    let plans = items.iter_mut().filter_map(|item| match &mut item.entry {
        Entry::Plan { id, status, .. } => Some((id.as_str(), status)),
        _ => None,
    });
    let mut undecided: HashMap<_, _> = plans.collect();
    if undecided.is_empty() {
        return Ok(());
    }
    for stored in JournalReader::open(&folder.journal())?.only(&["plan_proposed", "plan_decided"]).backward(None)? {
        let (id, decided) = match stored?.record {
            Record::PlanDecided { id, status, .. } => (id, status),
            Record::PlanProposed { id, .. } => (id, PlanStatus::Pending),
            _ => continue,
        };
        undecided.remove(id.as_str()).into_iter().for_each(|status| *status = decided);
        if undecided.is_empty() {
            break;
        }
    }
    Ok(())
}

struct Page {
    limit: Option<usize>,
    items: Vec<Item>,
    bytes: usize,
}

impl Page {
    fn add(&mut self, mut item: Item, whole: &OutputId, always: bool) -> bool {
        if let Some(limit) = self.limit {
            cut(&mut item, whole);
            self.bytes += size(&item) + 1;
            let full = self.items.len() >= limit || (self.bytes > PAGE_BYTES && !self.items.is_empty());
            if full && !always {
                return false;
            }
        }
        self.items.push(item);
        true
    }
}

/// A record's items, newest first, each with the id of its whole text.
pub(crate) fn items(folder: &Folder, stored: Stored<Record>) -> Vec<(Item, OutputId)> {
    let own = OutputId::Text(stored.offset);
    let (entry, output_id) = match stored.record {
        Record::Reply(reply) => return reply_items(reply, (own, OutputId::Reasoning(stored.offset))),
        Record::User(input) => {
            let images = input.images.into_iter().map(|image| images::shown_path(folder, image)).collect();
            (Entry::User { content: input.text, images, execution_id: input.execution_id }, None)
        }
        Record::ToolFinished(result) => {
            let is_error = result.status == ToolStatus::Error;
            let saved = result.full_output.map(|name| OutputId::Artifact(name).to_string());
            (
                Entry::Tool {
                    call_id: result.call_id,
                    name: result.tool,
                    summary: result.target,
                    output: result.text,
                    is_error,
                },
                saved,
            )
        }
        Record::ToolUncertain(call) => {
            let output = uncertain_card();
            (
                Entry::Tool {
                    call_id: call.call_id,
                    name: call.tool,
                    summary: summary(call.target),
                    output,
                    is_error: true,
                },
                None,
            )
        }
        Record::Branch { label, .. } if !label.is_empty() => (Entry::Branch { label }, None),
        Record::Compaction(compaction) => (Entry::Compaction { summary: compaction.summary }, None),
        Record::PlanProposed { id, title, markdown } => {
            (Entry::Plan { id, title, content: markdown, status: PlanStatus::Pending }, None)
        }
        Record::Paused { message } => (Entry::Notice { content: message }, None),
        _ => return Vec::new(),
    };
    vec![(Item { entry, output_id }, own)]
}

pub(crate) fn uncertain_card() -> String {
    let error = "JuCode stopped while this ran, so its outcome is unknown.";
    serde_json::json!({"error": error, "uncertain": true}).to_string()
}

fn summary(mut target: String) -> String {
    target.truncate(target.floor_char_boundary(SUMMARY_BYTES));
    target
}

fn reply_items(reply: Reply, (text_id, reasoning_id): (OutputId, OutputId)) -> Vec<(Item, OutputId)> {
    let Reply { cut_off, uuid, .. } = reply;
    let text = (!reply.text.is_empty()).then_some((Entry::Assistant { content: reply.text, cut_off, uuid }, text_id));
    let reasoning =
        (!reply.reasoning.is_empty()).then_some((Entry::Reasoning { content: reply.reasoning }, reasoning_id));
    text.into_iter().chain(reasoning).map(|(entry, id)| (Item { entry, output_id: None }, id)).collect()
}

pub(crate) fn text_of(entry: &mut Entry) -> &mut String {
    match entry {
        Entry::User { content, .. } | Entry::Reasoning { content } | Entry::Assistant { content, .. } => content,
        Entry::Tool { output: text, .. } | Entry::Plan { content: text, .. } => text,
        Entry::Branch { label: text } | Entry::Compaction { summary: text } | Entry::Notice { content: text } => text,
    }
}

pub(crate) fn size(item: &Item) -> usize {
    serde_json::to_string(item).map_or(0, |json| json.len())
}

fn cut(item: &mut Item, whole: &OutputId) {
    if text_of(&mut item.entry).len() <= ITEM_BYTES && size(item) <= ITEM_BYTES {
        return;
    }
    item.output_id.get_or_insert_with(|| whole.to_string());
    let long = std::mem::take(text_of(&mut item.entry));
    let room = ITEM_BYTES.saturating_sub(size(item));
    *text_of(&mut item.entry) = match item.entry {
        Entry::Tool { .. } => cut_card(&long, room),
        _ => text::head_as_json(&long, room).to_owned(),
    };
}
