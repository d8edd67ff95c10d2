//! What a test tells the scripted model to do, inside the user's message.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MARKER: &str = "SCRIPT[";

/// One reply of the model. The next step answers the request that holds the results of this one's tool calls.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step(pub(crate) Vec<Part>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) act: Act,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) only_first: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Act {
    Say { text: String, times: usize },
    Trickle { text: String, times: usize, pause: Duration },
    Count(Range<usize>),
    Echo,
    Think { text: String, signature: String },
    Redacted(String),
    Tool { name: String, arguments: String },
    Gate(String),
    Cut,
    Stall,
    Overloaded,
    OutputLimit,
    Refuse,
    Respond { status: u16, headers: Vec<(String, String)>, body: String },
}

impl From<Act> for Step {
    fn from(act: Act) -> Self {
        Self(vec![Part { act, only_first: None }])
    }
}

impl Step {
    /// Goes on with `more` in the same reply.
    pub fn then(mut self, more: Step) -> Self {
        self.0.extend(more.0);
        self
    }

    /// Does all of the above only for the first `times` requests that this step answers.
    pub fn only_first(mut self, times: usize) -> Self {
        self.0.iter_mut().for_each(|part| part.only_first = part.only_first.or(Some(times)));
        self
    }

    /// Adds a header to the [`fail`] or [`respond`] just before.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        let Some(Part { act: Act::Respond { headers, .. }, .. }) = self.0.last_mut() else {
            panic!("only fail and respond take a header");
        };
        headers.push((name.into(), value.into()));
        self
    }

    /// Adds `retry-after` to the [`fail`] just before; with 0 the retry comes at once.
    pub fn retry_after(self, seconds: u64) -> Self {
        self.header("retry-after", &seconds.to_string())
    }

    /// How many tool results answer it.
    pub(crate) fn calls(&self) -> usize {
        self.0.iter().filter(|part| part.only_first.is_none() && matches!(part.act, Act::Tool { .. })).count()
    }
}

/// A user's message that makes the model take these steps; past their end it says `ok`.
pub fn script(text: &str, steps: &[Step]) -> String {
    // Spelled so that a script which quotes another still has one marker.
    let steps = serde_json::to_string(steps).unwrap().replace(MARKER, "SCRIPT\\u005b");
    format!("{text} SCRIPT{steps}")
}

pub(crate) fn steps_in(message: &str) -> Option<Vec<Step>> {
    let list = &message[message.rfind(MARKER)? + MARKER.len() - 1..];
    serde_json::Deserializer::from_str(list).into_iter().next()?.ok()
}

/// Says this, as one delta.
pub fn say(text: &str) -> Step {
    repeat(text, 1)
}

/// Says this many times over, a delta each.
pub fn repeat(text: &str, times: usize) -> Step {
    Act::Say { text: text.into(), times }.into()
}

/// As [`repeat`], with a pause after each delta. For benchmarks: a test waits at a [`gate`].
pub fn trickle(text: &str, times: usize, pause: Duration) -> Step {
    Act::Trickle { text: text.into(), times, pause }.into()
}

/// Says `0 1 2 …` up to but without `end`, a delta each.
pub fn count(end: usize) -> Step {
    count_range(0..end)
}

/// As [`count`], for going on after a [`gate`].
pub fn count_range(numbers: Range<usize>) -> Step {
    Act::Count(numbers).into()
}

/// The text of [`count`].
pub fn counted(end: usize) -> String {
    (0..end).map(|number| format!("{number} ")).collect()
}

/// Says the last tool result.
pub fn echo() -> Step {
    Act::Echo.into()
}

/// Reasons, and signs that where the API has signatures.
pub fn think(text: &str, signature: &str) -> Step {
    Act::Think { text: text.into(), signature: signature.into() }.into()
}

/// Reasons in a form that only the provider can read, where the API has one.
pub fn redacted(data: &str) -> Step {
    Act::Redacted(data.into()).into()
}

/// Calls a tool; join several with [`Step::then`]. For Responses, `namespace::name` calls one in a namespace.
pub fn tool(name: &str, arguments: Value) -> Step {
    raw_tool(name, &arguments.to_string())
}

/// Calls a tool with arguments that need not be JSON.
pub fn raw_tool(name: &str, arguments: &str) -> Step {
    Act::Tool { name: name.into(), arguments: arguments.into() }.into()
}

/// Calls the `bash` tool.
pub fn bash(command: &str) -> Step {
    tool("bash", json!({"command": command}))
}

/// Pauses until the test calls [`open`](crate::ScriptedModel::open) with this name.
pub fn gate(name: &str) -> Step {
    Act::Gate(name.into()).into()
}

/// Ends the stream here, unfinished.
pub fn cut() -> Step {
    Act::Cut.into()
}

/// Sends nothing more, and keeps the connection open.
pub fn stall() -> Step {
    Act::Stall.into()
}

/// Ends the stream with the API's event for an overloaded server.
pub fn overloaded() -> Step {
    Act::Overloaded.into()
}

/// Ends the reply as one that reached its greatest length.
pub fn output_limit() -> Step {
    Act::OutputLimit.into()
}

/// Ends the reply as one that was declined.
pub fn refuse() -> Step {
    Act::Refuse.into()
}

/// Answers with this HTTP status and the words `scripted failure`.
pub fn fail(status: u16) -> Step {
    fail_saying(status, "scripted failure")
}

/// Answers with this HTTP status and these words.
pub fn fail_saying(status: u16, message: &str) -> Step {
    let body = json!({"type": "error", "error": {"type": "api_error", "message": message}});
    respond(status, &body.to_string()).header("content-type", "application/json")
}

/// Answers with exactly this status and body.
pub fn respond(status: u16, body: &str) -> Step {
    Act::Respond { status, headers: Vec::new(), body: body.into() }.into()
}
