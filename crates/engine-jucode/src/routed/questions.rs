//! What the router is asked.

use jucode_config::RouterSettings;
use jucode_models::{Question, ToolSpec};
use jucode_protocol::text::head_as_json;

pub(super) const DONE: &str = "done";
pub(super) const ASK: &str = "ask";
pub(super) const CONTINUE: &str = "continue";

const NEXT: &str = "Choose a coding agent's next step for `current_request`. Another model writes the tool's \
    arguments, and sees more than you do: do not read a file again only because your excerpt is short. Do not repeat \
    a call whose result is recorded, unless something has changed since.";
const WORK_REMAINS: &str = " A review has found that work remains.";
const REVIEW: &str = "A coding agent proposes to end its work on `current_request`. Judge that by `current_records` \
    alone: what the agent said or offered earlier is no evidence that it was done.";
const PLANNING: &str = " The session is in plan mode, where nothing can be changed: a request for changes is met by \
    reading what is needed and then `propose_plan`.";
const STEERED: &str = " `current_request` came during work on the latest `earlier_requests`. Unless it calls that work \
    off, both must be met, and `earlier_records` count too.";
const WHEN_DONE: &str = "The records show that the request is met, or it only calls for an answer that needs no tool.";
const WHEN_ASK: &str = "Only the user can supply what is missing, or the request can't be understood.";
const WHEN_CONTINUE: &str = "Some of the request is not done or not checked, and a tool can take it further.";
const MAX_DESCRIPTION_BYTES: usize = 400;
/// The quotes and punctuation around a choice.
const CHOICE_FRAME_BYTES: usize = 6;

/// What the main model knows from its instructions and its dialogue, and the router's state does not show.
#[derive(Clone, Copy)]
pub(super) struct Situation {
    pub(super) is_planning: bool,
    pub(super) was_steered: bool,
}

impl Situation {
    /// The one that takes the most words.
    pub(super) const LONGEST: Self = Self { is_planning: true, was_steered: true };

    fn instructions(self, question: &str, more: &str) -> String {
        let (planning, steered) = (self.is_planning.then_some(PLANNING), self.was_steered.then_some(STEERED));
        [question, more].into_iter().chain(planning).chain(steered).collect()
    }
}

/// A tool's name among the choices, where it must not pass for one of ours.
pub(super) fn choice_for(tool: &ToolSpec) -> String {
    if [DONE, ASK].contains(&tool.name.as_str()) { format!("tool:{}", tool.name) } else { tool.name.clone() }
}

/// However many tools there are, their descriptions leave half of the budget to the state.
pub(super) fn next(tools: &[ToolSpec], router: &RouterSettings, situation: Situation, may_end: bool) -> Question {
    let instructions = situation.instructions(NEXT, if may_end { "" } else { WORK_REMAINS });
    let names: usize = tools.iter().map(|tool| tool.name.len() + CHOICE_FRAME_BYTES).sum();
    let room = (router.context_bytes / 2).saturating_sub(names + instructions.len() + WHEN_DONE.len() + WHEN_ASK.len());
    let each = (room / tools.len().max(1)).min(MAX_DESCRIPTION_BYTES);
    let mut choices: Vec<_> =
        tools.iter().map(|tool| (choice_for(tool), head_as_json(&tool.description, each).to_owned())).collect();
    choices.extend(may_end.then(|| choice(DONE, WHEN_DONE)));
    choices.push(choice(ASK, WHEN_ASK));
    Question { name: "next_step", instructions, choices }
}

pub(super) fn review(situation: Situation) -> Question {
    let choices = vec![choice(DONE, WHEN_DONE), choice(CONTINUE, WHEN_CONTINUE), choice(ASK, WHEN_ASK)];
    Question { name: "completion", instructions: situation.instructions(REVIEW, ""), choices }
}

fn choice(name: &str, when: &str) -> (String, String) {
    (name.to_owned(), when.to_owned())
}
