//! The entries of a conversation. A call and its result are one entry, so no cut can part them.

use jucode_engine::{Image, Input, Origin, Reply, ToolResult, ToolStatus};
use jucode_models::Block;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::context::Rows;

const NEVER_RAN: &str = "Error: The turn was interrupted before this call ran. It had no effect.";
const INTERRUPTED: &str = "Error: The call was interrupted before it gave a result.";
const UNCERTAIN: &str = "Error: JuCode stopped while this call was running, so its outcome is unknown: it may have \
    done all, some or none of its work. Check before you rely on it or run it again.";

/// A record's place in the journal, by which `recall` finds it; `None` where that is not known.
pub(crate) type Seq = Option<u64>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Entry {
    Input(Received),
    Exchange(Exchange),
    /// What is left of the first steps of a long request.
    Steps(Rows),
}

/// A message to the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Received {
    pub(crate) seq: Seq,
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
    /// Its images were given up for room.
    pub(crate) lost_images: bool,
    pub(crate) standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Standing {
    /// A person typed it, so it stays word for word.
    Pinned,
    /// A person typed it, and has let it go.
    Released,
    /// A timer, a schedule, an agent or an action's outcome.
    Automatic,
}

/// A reply, with a result for each of its calls, in their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Exchange {
    pub(crate) seq: Seq,
    pub(crate) blocks: Vec<Block>,
    pub(crate) cut_off: bool,
    pub(crate) results: Vec<Observation>,
}

/// What came of a call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Observation {
    pub(crate) seq: Seq,
    pub(crate) call_id: String,
    pub(crate) tool: String,
    /// What the call acted on. Filled in from its arguments when a compaction first needs it.
    pub(crate) target: Option<String>,
    pub(crate) status: Status,
    pub(crate) exit_code: Option<i32>,
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
    pub(crate) form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Status {
    Ok,
    Error,
    Running,
    /// It was never started, or changes nothing and was cut short.
    NotRun,
    Uncertain,
}

/// How much of a result is left.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Form {
    Text,
    /// An old `read`, whose text stays only while the file can be taken to be the same.
    Snapshot,
    Row,
}

impl Entry {
    pub(crate) fn images(&self) -> Vec<&Image> {
        match self {
            Self::Input(input) => input.images.iter().collect(),
            Self::Exchange(exchange) => exchange.results.iter().flat_map(|result| &result.images).collect(),
            Self::Steps(_) => Vec::new(),
        }
    }
}

impl Received {
    pub(crate) fn new(seq: Seq, input: Input) -> Self {
        let standing = if input.origin == Origin::Person { Standing::Pinned } else { Standing::Automatic };
        Self { seq, text: input.text, images: input.images, lost_images: false, standing }
    }
}

impl Exchange {
    /// Each call has a result from the start, which later records only make more exact.
    ///
    /// `None` for a reply that is blank or holds only reasoning, which providers refuse.
    pub(crate) fn new(seq: Seq, blocks: Vec<Block>, cut_off: bool) -> Option<Self> {
        let result_of = |block: &Block| match block {
            Block::ToolCall { id, name, .. } => Some(Observation {
                seq,
                call_id: id.clone(),
                tool: name.clone(),
                target: None,
                status: Status::NotRun,
                exit_code: None,
                text: NEVER_RAN.to_owned(),
                images: Vec::new(),
                form: Form::Text,
            }),
            _ => None,
        };
        let exchange = Self { seq, results: blocks.iter().filter_map(result_of).collect(), blocks, cut_off };
        (exchange.has_words() || !exchange.results.is_empty()).then_some(exchange)
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| if let Block::Text { text, .. } = block { Some(&**text) } else { None })
    }

    pub(crate) fn has_words(&self) -> bool {
        self.texts().any(|text| !text.trim().is_empty())
    }

    /// The arguments of each call, in the order of `results`.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = &str> {
        self.blocks.iter().filter_map(|block| match block {
            Block::ToolCall { arguments, .. } => Some(arguments.as_str()),
            _ => None,
        })
    }
}

impl Observation {
    /// What it is if no result follows the call's start.
    pub(crate) fn start(&mut self, side_effects: bool) {
        let (status, why) = if side_effects { (Status::Uncertain, UNCERTAIN) } else { (Status::NotRun, INTERRUPTED) };
        (self.status, self.text, self.exit_code, self.form) = (status, why.to_owned(), None, Form::Text);
    }

    pub(crate) fn finish(&mut self, seq: Seq, result: ToolResult) {
        self.status = match result.status {
            ToolStatus::Ok => Status::Ok,
            ToolStatus::Error => Status::Error,
            ToolStatus::Running => Status::Running,
        };
        (self.seq, self.exit_code, self.form) = (seq, result.exit_code, Form::Text);
        (self.text, self.images) = (result.for_model.unwrap_or(result.text), result.images);
    }

    pub(crate) fn is_error(&self) -> bool {
        !matches!(self.status, Status::Ok | Status::Running)
    }
}

/// A reply's blocks for the journal, unless its text says it all.
pub(crate) fn stored_blocks(blocks: &[Block]) -> Option<Value> {
    match blocks {
        [] | [Block::Text { phase: None, .. }] => None,
        _ => serde_json::to_value(blocks).ok(),
    }
}

/// The other way round.
pub(crate) fn blocks_of(reply: Reply) -> Vec<Block> {
    let stored = reply.blocks.and_then(|blocks| serde_json::from_value(blocks).ok());
    stored.unwrap_or_else(|| vec![Block::text(reply.text)])
}
