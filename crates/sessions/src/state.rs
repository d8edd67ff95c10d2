//! What a session's journal folds to. The same fold runs while the session is live and after a crash.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use jucode_engine::{Input, Origin, Record, ToolCall, ToolResult, ToolStatus, Turn, Usage};
use jucode_protocol::{
    Action, AdmissionState, Delivery, Outcome, Resolution, SessionId, SessionOptions, SessionState, Tokens, text,
};

use crate::{board::Board, comments::Comments};

/// How much of a request or reply the title model sees.
const EXCERPT_BYTES: usize = 1000;
const REMEMBERED_CARDS: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct State {
    /// Whether the journal has its first record.
    pub(crate) begun: bool,
    pub(crate) options: SessionOptions,
    /// The engine's own id for the conversation, once that differs from the session's.
    pub(crate) engine_session: Option<SessionId>,
    pub(crate) engine_title: Option<String>,
    /// The latest cards and how each was settled, to tell a client that answers too late.
    pub(crate) cards: VecDeque<(String, Option<Resolution>)>,
    pub(crate) granted: HashSet<String>,
    pub(crate) queue: VecDeque<Input>,
    /// By dedupe key: the execution id, and how far the message has come.
    pub(crate) admissions: HashMap<String, (String, AdmissionState)>,
    pub(crate) turn: Option<RunningTurn>,
    /// The part of the reply being streamed that is in the journal.
    pub(crate) draft: Draft,
    pub(crate) running_tools: Vec<ToolCall>,
    /// While there is one, the session is blocked.
    pub(crate) uncertain: Vec<ToolCall>,
    /// The actions whose outcome the model has not been sent.
    pub(crate) actions: IndexMap<String, (Action, Stage)>,
    /// Whether each action that was ever decided was allowed.
    pub(crate) decisions: HashMap<String, bool>,
    /// Who wrote the latest message that the model has read.
    pub(crate) origin: Option<Origin>,
    pub(crate) turns: u64,
    pub(crate) last_outcome: Option<Outcome>,
    pub(crate) last_error: Option<String>,
    /// On every branch.
    pub(crate) spent: Spent,
    pub(crate) excerpts: Excerpts,
    pub(crate) board: Board,
    pub(crate) comments: Comments,
    pub(crate) deliveries: Vec<Delivery>,
    /// By the id of a subagent that is running.
    pub(crate) subagent_calls: IndexMap<String, SubagentCalls>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct SubagentCalls {
    pub(crate) running: Option<ToolCall>,
    /// As [`RunningTurn::unfinished_wait`].
    pub(crate) unfinished_wait: Option<ToolCall>,
}

#[derive(Debug, Clone)]
pub(crate) struct RunningTurn {
    pub(crate) turn: Turn,
    pub(crate) spent: Spent,
    /// The turn's latest call, if it returned while its command was still running.
    pub(crate) unfinished_wait: Option<ToolCall>,
    dedupe_keys: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Spent {
    pub(crate) requests: u64,
    pub(crate) unpriced_requests: u64,
    pub(crate) tokens: Tokens,
    pub(crate) cost_usd: Option<f64>,
}

impl Spent {
    fn add(&mut self, usage: &Usage) {
        self.requests += 1;
        self.tokens += usage.usage;
        match usage.cost_usd {
            Some(cost) => *self.cost_usd.get_or_insert(0.0) += cost,
            None => self.unpriced_requests += 1,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Draft {
    pub(crate) text: String,
    pub(crate) reasoning: String,
}

impl Draft {
    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty() && self.reasoning.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Stage {
    Undecided,
    Denied,
    Allowed,
    Started,
    Finished(Box<ToolResult>),
    Uncertain,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Excerpts {
    pub(crate) first_request: String,
    pub(crate) latest_request: String,
    pub(crate) latest_reply: String,
}

impl State {
    pub(crate) fn apply(&mut self, record: &Record) {
        self.board.apply(record);
        self.comments.apply(record);
        match record {
            Record::Session { .. } => self.begun = true,
            Record::Options(change) => self.options.merge(change),
            Record::EngineSession { engine_session } => self.engine_session = engine_session.parse().ok(),
            Record::Named { title } => self.engine_title = Some(title.clone()),
            Record::ApprovalAsked { call_id } => self.remember_card(call_id, None),
            Record::ApprovalResolved { call_id, outcome } => self.remember_card(call_id, Some(*outcome)),
            Record::Granted { tool } => drop(self.granted.insert(tool.clone())),
            Record::Admitted(input) => self.admit(input),
            Record::Withdrawn { execution_id } => drop(self.dequeue(execution_id, AdmissionState::Withdrawn)),
            Record::TurnStarted(turn) => self.start_turn(turn),
            Record::User(input) => self.read(input),
            Record::Partial { text, reasoning } => {
                self.draft.text += text;
                self.draft.reasoning += reasoning;
            }
            Record::Reply(reply) => {
                self.draft = Draft::default();
                // The engine has saved a turn on the new branch, and resumes from there by itself.
                self.options.resume_at = None;
                if !reply.text.is_empty() {
                    self.excerpts.latest_reply = excerpt(&reply.text);
                }
            }
            Record::Usage(usage) => self.count(usage),
            Record::ToolStarted(call) => {
                self.running_tools.push(call.clone());
                self.move_action(&call.call_id, || Stage::Started);
            }
            Record::ToolFinished(result) => self.finish_tool(result),
            Record::ToolUncertain(call) => self.doubt_tool(call),
            Record::Acknowledged {} => self.uncertain.clear(),
            Record::ActionDeferred(action) => {
                self.actions.insert(action.id.clone(), (action.clone(), Stage::Undecided));
            }
            Record::ActionDecided { action, allow } => {
                self.decisions.insert(action.clone(), *allow);
                self.move_action(action, || if *allow { Stage::Allowed } else { Stage::Denied });
            }
            Record::TurnEnded { outcome, error, .. } => self.end_turn(*outcome, error.clone()),
            Record::PlanDecided { mode, message, .. } => {
                self.options.approval_mode = mode.or(self.options.approval_mode);
                message.iter().for_each(|message| self.admit(message));
            }
            Record::Subagent { agent, record, .. } => self.follow_subagent(agent, record),
            Record::Delivered(delivery) => self.deliveries.push(delivery.clone()),
            Record::CommentPinned(_) | Record::CommentRemoved { .. } | Record::CommentsReleased { .. } => {}
            Record::PlanSteps { .. } | Record::PlanProposed { .. } | Record::SubagentStarted(_) => {}
            Record::Compaction(_) | Record::Unpinned { .. } | Record::Paused { .. } => {}
            Record::Route { .. } | Record::ArgumentOffload { .. } => {}
            Record::Branch { .. } | Record::Unknown => {}
        }
    }

    /// The session's state while nothing runs.
    pub(crate) fn at_rest(&self) -> SessionState {
        match self.last_outcome {
            _ if !self.uncertain.is_empty() => SessionState::Blocked,
            Some(Outcome::Failed) => SessionState::Failed,
            Some(Outcome::Interrupted) => SessionState::Interrupted,
            Some(Outcome::NeedsInput) if self.board.plan.is_some() => SessionState::Waiting,
            Some(Outcome::Completed | Outcome::NeedsInput) | None => SessionState::Idle,
        }
    }

    /// Whether an open session would do something by itself.
    pub(crate) fn has_work(&self) -> bool {
        let decided = self.actions.values().any(|(_, stage)| *stage != Stage::Undecided);
        self.uncertain.is_empty() && (decided || !self.queue.is_empty())
    }

    fn remember_card(&mut self, call_id: &str, outcome: Option<Resolution>) {
        self.cards.retain(|(id, _)| id != call_id);
        if self.cards.len() == REMEMBERED_CARDS {
            self.cards.pop_front();
        }
        self.cards.push_back((call_id.to_owned(), outcome));
    }

    fn admit(&mut self, input: &Input) {
        if let Some(key) = &input.dedupe_key {
            self.admissions.insert(key.clone(), (input.execution_id.clone(), AdmissionState::Queued));
        }
        if let Origin::Action { action } = &input.origin {
            self.actions.shift_remove(action);
        }
        self.queue.push_back(input.clone());
    }

    /// Takes a message out of the queue, and returns its dedupe key.
    fn dequeue(&mut self, execution_id: &str, now: AdmissionState) -> Option<String> {
        let at = self.queue.iter().position(|input| input.execution_id == execution_id)?;
        let key = self.queue.remove(at)?.dedupe_key?;
        self.admissions.get_mut(&key)?.1 = now;
        Some(key)
    }

    fn start_turn(&mut self, turn: &Turn) {
        let spent = Spent::default();
        self.turn = Some(RunningTurn { turn: turn.clone(), spent, unfinished_wait: None, dedupe_keys: Vec::new() });
        self.excerpts.latest_reply.clear();
    }

    fn read(&mut self, input: &Input) {
        let key = self.dequeue(&input.execution_id, AdmissionState::Running);
        if let Some(turn) = &mut self.turn {
            turn.dedupe_keys.extend(key);
        }
        self.origin = Some(input.origin.clone());
        let request = match &input.origin {
            Origin::Person => &input.text,
            Origin::Message { .. } => input.text.split_once('\n').map_or("", |(_delivery_line, body)| body),
            Origin::Action { .. } => return,
        };
        self.excerpts.latest_request = excerpt(request);
        if self.excerpts.first_request.is_empty() {
            self.excerpts.first_request = excerpt(request);
        }
    }

    fn count(&mut self, usage: &Usage) {
        self.spent.add(usage);
        self.turn.iter_mut().for_each(|turn| turn.spent.add(usage));
    }

    fn follow_subagent(&mut self, agent: &str, record: &Record) {
        match (record, self.subagent_calls.get_mut(agent)) {
            (Record::ToolStarted(call), _) => {
                self.subagent_calls.entry(agent.to_owned()).or_default().running = Some(call.clone());
            }
            (Record::ToolFinished(result), Some(calls)) => {
                calls.unfinished_wait = calls.running.take().filter(|_| result.status == ToolStatus::Running);
            }
            (Record::ToolUncertain(_) | Record::TurnEnded { .. }, _) => drop(self.subagent_calls.shift_remove(agent)),
            _ => {}
        }
    }

    fn finish_tool(&mut self, result: &ToolResult) {
        let call = self.take_running(&result.call_id);
        if self.actions.contains_key(&result.call_id) {
            self.move_action(&result.call_id, || Stage::Finished(Box::new(result.clone())));
        } else if let Some(turn) = &mut self.turn {
            turn.unfinished_wait = call.filter(|_| result.status == ToolStatus::Running);
        }
    }

    fn doubt_tool(&mut self, call: &ToolCall) {
        self.take_running(&call.call_id);
        self.move_action(&call.call_id, || Stage::Uncertain);
        if let Some(turn) = &mut self.turn {
            turn.unfinished_wait.take_if(|wait| wait.call_id == call.call_id);
        }
        self.uncertain.push(call.clone());
    }

    fn take_running(&mut self, call_id: &str) -> Option<ToolCall> {
        let at = self.running_tools.iter().position(|call| call.call_id == call_id)?;
        Some(self.running_tools.remove(at))
    }

    fn move_action(&mut self, id: &str, to: impl FnOnce() -> Stage) {
        if let Some((_, stage)) = self.actions.get_mut(id) {
            *stage = to();
        }
    }

    fn end_turn(&mut self, outcome: Outcome, error: Option<String>) {
        for key in self.turn.take().into_iter().flat_map(|turn| turn.dedupe_keys) {
            self.admissions.entry(key).and_modify(|(_, state)| *state = outcome.into());
        }
        self.turns += 1;
        (self.last_outcome, self.last_error) = (Some(outcome), error);
    }
}

fn excerpt(text: &str) -> String {
    text::head(text.trim(), EXCERPT_BYTES).to_owned()
}
