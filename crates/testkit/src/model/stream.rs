//! Turns a step into the events of a stream.

use std::time::Duration;

use serde_json::Value;

use crate::script::Act;

/// A block of a reply.
#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    Text,
    Thinking { signature: String },
    Redacted { data: String },
    Tool { name: String },
}

/// Why a reply ends.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Finished,
    ToolCalls,
    OutputLimit,
    Refusal,
}

/// A block, its position in the reply, and its content so far.
pub(super) struct Block {
    pub(super) index: usize,
    pub(super) kind: Kind,
    pub(super) content: String,
}

/// The events of one API; a string among them is sent as it is.
pub(super) trait Api: Send {
    fn begin(&mut self) -> Vec<Value>;
    fn open(&mut self, block: &Block) -> Vec<Value>;
    fn delta(&mut self, block: &Block, delta: &str) -> Vec<Value>;
    fn close(&mut self, block: &Block) -> Vec<Value>;
    fn end(&mut self, ending: Ending) -> Vec<Value>;
    fn overloaded(&mut self) -> Vec<Value>;
}

pub(super) enum Piece {
    Event(String),
    Gate(String),
    Pause(Duration),
    Stall,
}

pub(super) fn pieces(api: &mut dyn Api, acts: Vec<Act>) -> Vec<Piece> {
    let mut writer = Writer { api, pieces: Vec::new(), block: None, blocks: 0, ending: Ending::Finished };
    writer.send(|api| api.begin());
    for act in acts {
        match act {
            Act::Cut => return writer.pieces,
            Act::Overloaded => {
                writer.send(|api| api.overloaded());
                return writer.pieces;
            }
            act => writer.act(act),
        }
    }
    writer.close();
    let ending = writer.ending;
    writer.send(|api| api.end(ending));
    writer.pieces
}

struct Writer<'a> {
    api: &'a mut dyn Api,
    pieces: Vec<Piece>,
    block: Option<Block>,
    blocks: usize,
    ending: Ending,
}

impl Writer<'_> {
    fn act(&mut self, act: Act) {
        match act {
            Act::Say { text, times } => self.write(Kind::Text, std::iter::repeat_n(text, times)),
            Act::Trickle { text, times, pause } => (0..times).for_each(|_| {
                self.write(Kind::Text, [text.clone()]);
                self.pieces.push(Piece::Pause(pause));
            }),
            Act::Count(numbers) => self.write(Kind::Text, numbers.map(|number| format!("{number} "))),
            Act::Think { text, signature } => self.write(Kind::Thinking { signature }, [text]),
            Act::Redacted(data) => self.write(Kind::Redacted { data }, []),
            Act::Tool { name, arguments } => {
                let (first, second) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
                self.close();
                self.write(Kind::Tool { name }, [first.to_owned(), second.to_owned()]);
                self.ending = Ending::ToolCalls;
            }
            Act::Gate(name) => self.pieces.push(Piece::Gate(name)),
            Act::Stall => self.pieces.push(Piece::Stall),
            Act::OutputLimit => self.ending = Ending::OutputLimit,
            Act::Refuse => self.ending = Ending::Refusal,
            Act::Echo | Act::Cut | Act::Overloaded | Act::Respond { .. } => {}
        }
    }

    /// Goes on with the open block if that is of this kind.
    fn write(&mut self, kind: Kind, deltas: impl IntoIterator<Item = String>) {
        let mut block = self.block.take_if(|block| block.kind == kind).unwrap_or_else(|| {
            self.close();
            let block = Block { index: self.blocks, kind, content: String::new() };
            self.blocks += 1;
            self.send(|api| api.open(&block));
            block
        });
        for delta in deltas {
            block.content.push_str(&delta);
            self.send(|api| api.delta(&block, &delta));
        }
        self.block = Some(block);
    }

    fn close(&mut self) {
        if let Some(block) = self.block.take() {
            self.send(|api| api.close(&block));
        }
    }

    fn send(&mut self, events: impl FnOnce(&mut dyn Api) -> Vec<Value>) {
        let wire = |event: Value| match (event.as_str(), event["type"].as_str()) {
            (Some(data), _) => format!("data: {data}\n\n"),
            (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            _ => format!("data: {event}\n\n"),
        };
        self.pieces.extend(events(self.api).into_iter().map(wire).map(Piece::Event));
    }
}
