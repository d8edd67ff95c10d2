//! A turn: the steps that both loops are made of, and the direct loop, in which one model picks tools until it has none.
//!
//! A [`Turn`] asks its model about whatever its [`Memory`] holds, and reports to its caller's host.

use jucode_engine::{Record, ToolStatus};
use jucode_models::{Block, Message, Model, Reply, Request, Stop, ToolSpec};
use jucode_protocol::{ApprovalMode, Error, Event, Outcome, Result};

use crate::ask::{self, Answered, Stage};
use crate::calls::Caller;
use crate::context::{BYTES_PER_TOKEN, Budget, Cause, Memory, Overflow, Shown, tool_bytes};
use crate::conversation::Agent;
use crate::repeats::Repeats;
use crate::subagents::Team;
use crate::tools::{self, PROPOSE_PLAN};
use crate::{history, images, routed};

const PLAN_MODE: &str = include_str!("prompt/plan.md");
const GO_ON: &str = "<note>The user asks you to go on. If nothing is left to do, say so.</note>";
const OUT_OF_ROOM: &str = "The reply reached the model's output limit and was cut off; no tool call in it was run. \
    Ask the model to go on, or raise max_output_tokens in config.json.";
const REFUSED: &str = "The model, or its provider's filter, declined to go on.";
const EMPTY: &str = "The model ended the turn without a reply.";
const NOTHING_SUBMITTED: &str = "The task is complete, with an empty result.";
const STILL_TOO_LONG: &str = "it is too long even when compacted: set this model's context_window in config.json to \
    what the provider allows, or release old requests with /unpin";

/// Why a loop ends before its work does.
pub(crate) enum Halt {
    Interrupted,
    /// A person is needed, for this reason.
    Paused(String),
    /// A plan waits for a person.
    Proposed,
    /// A cell has completed the task, with this result.
    Submitted(String),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<Overflow> for Halt {
    fn from(overflow: Overflow) -> Self {
        Self::Paused(overflow.message())
    }
}

/// How much a session's model can be shown.
pub(crate) struct Room {
    /// The bytes of the instructions and tools.
    pub(crate) fixed: usize,
    pub(crate) budget: Budget,
    pub(crate) longest_message: usize,
}

/// Runs the session's own turn, and ends it.
pub(crate) async fn run<'a>(agent: &'a Agent, caller: Caller<'a>) {
    let (host, model) = (caller.host, agent.model());
    let limits = agent.tools.limits.prompt(host).await;
    let skills = agent.extensions.begin_turn(host, &caller.cancel).await;
    let for_all = skills + &limits + &agent.subagent_models.prompt();
    let team = Team::new(model.clone(), agent.subagent_models.clone(), agent.prompt.text() + &for_all);
    let caller = Caller { team: Some(&team), ..caller };
    let mode = if host.mode().await == ApprovalMode::Plan { PLAN_MODE } else { "" };
    let added = for_all + &agent.tools.borrowed.prompt().await + mode;
    agent.gauges.note_added(added.len());
    let (system, cache_key) = (agent.prompt.text() + &added, Some(agent.session.as_str().to_owned()));
    let request = Request { system, cache_key, streamed_tool: Some(PROPOSE_PLAN), ..Request::default() };
    let outcome = match caller.cancel.run_until_cancelled(Memory::of_session(host, &agent.gauges)).await {
        None => Ok(Outcome::Interrupted),
        Some(Err(error)) => Err(error),
        Some(Ok(memory)) => {
            let mut turn = Turn::new(&model, caller, memory, request);
            match &agent.router {
                None => team.lead(&agent.tools, turn.run_direct()).await,
                Some(router) => {
                    let ended = team.lead(&agent.tools, Box::pin(routed::run(&mut turn, router))).await;
                    turn.conclude(ended).await
                }
            }
        }
    };
    host.end_turn(outcome).await;
}

/// The room that the session's next turn will have, as far as that is known without beginning it.
pub(crate) fn room(agent: &Agent) -> Room {
    let (model, tools) = (agent.model(), agent.tools.definitions());
    let system = agent.prompt.text().len() + agent.gauges.added();
    match &agent.router {
        Some(router) => routed::room(model.settings(), router.settings(), system, &tools),
        None => {
            let fixed = system + tools.iter().map(tool_bytes).sum::<usize>();
            let budget = Budget::direct(model.settings(), fixed);
            Room { fixed, budget, longest_message: budget.longest_message() }
        }
    }
}

fn fixed_bytes(request: &Request) -> usize {
    request.system.len() + request.tools.iter().map(tool_bytes).sum::<usize>()
}

/// One run of a loop.
pub(crate) struct Turn<'a> {
    pub(crate) model: &'a Model,
    pub(crate) caller: Caller<'a>,
    pub(crate) memory: Memory<'a>,
    /// Its messages are made anew from the memory for each request.
    pub(crate) request: Request,
    /// Why it last paused.
    pub(crate) pause: Option<String>,
    /// A message has come since it began.
    pub(crate) was_steered: bool,
    repeats: Repeats,
    refused: images::Refused,
}

impl<'a> Turn<'a> {
    pub(crate) fn new(model: &'a Model, caller: Caller<'a>, memory: Memory<'a>, request: Request) -> Self {
        let (repeats, refused) = Default::default();
        Self { model, caller, memory, request, pause: None, was_steered: false, repeats, refused }
    }

    /// Runs the direct loop. Ending the turn is left to the caller.
    pub(crate) async fn run_direct(&mut self) -> Result<Outcome> {
        let ended = self.direct().await;
        self.conclude(ended).await
    }

    async fn direct(&mut self) -> Result<Outcome, Halt> {
        loop {
            self.request.tools = self.offered_tools().await;
            let budget = Budget::direct(self.model.settings(), fixed_bytes(&self.request));
            self.prepare(budget).await?;
            let answered = self.ask(budget, Stage::Reply, None).await?;
            let reply = self.record(answered).await;
            if reply.stop != Stop::ToolCalls {
                return self.end_with(&reply).await;
            }
            self.answer_calls(&reply.blocks).await?;
        }
    }

    /// They may change from one request to the next.
    pub(crate) async fn offered_tools(&self) -> Vec<ToolSpec> {
        let mut tools = self.caller.tools.current_definitions(&self.caller.cancel).await;
        tools.retain(|tool| self.caller.may_use(&tool.name));
        tools
    }

    /// Brings the memory up to date, and within the budget.
    pub(crate) async fn prepare(&mut self, budget: Budget) -> Result<(), Halt> {
        if self.caller.cancel.is_cancelled() {
            return Err(Halt::Interrupted);
        }
        if self.memory.catch_up(self.caller.host).await? {
            (self.was_steered, self.repeats) = (true, Repeats::default());
        }
        if self.memory.context.is_under_pressure(budget) {
            self.compact(budget, Cause::Pressure).await?;
        }
        Ok(())
    }

    async fn compact(&mut self, budget: Budget, cause: Cause) -> Result<(), Halt> {
        Ok(Box::pin(self.memory.compact(self.caller.host, budget, cause, &self.caller.cancel)).await??)
    }

    /// Asks for the next reply, with a `note` after the conversation. Too much text or a bad image gets more tries.
    pub(crate) async fn ask(&mut self, budget: Budget, stage: Stage, note: Option<&str>) -> Result<Answered, Halt> {
        let (host, mut compacted) = (self.caller.host, false);
        host.emit(Event::Connecting).await;
        loop {
            let mut shown = self.memory.context.project();
            // A retry can find the last reply complete, and providers refuse a request that ends with one.
            let is_answered = shown.last().is_none_or(|last| matches!(last.message, Message::Assistant { .. }));
            shown.extend(note.or(is_answered.then_some(GO_ON)).map(|note| Shown::user(note.to_owned(), Vec::new())));
            self.request.messages = images::attach(shown, host.folder(), &self.refused).await;
            let asked = self.caller.cancel.run_until_cancelled(ask::ask(self.model, host, &self.request, stage)).await;
            self.request.messages = Vec::new();
            let error = match asked.ok_or(Halt::Interrupted)? {
                Ok(answered) => return Ok(answered),
                Err(error) => error,
            };
            let is_overflow = error.is_context_overflow();
            let blames_images = is_overflow || error.to_string().to_lowercase().contains("image");
            if is_overflow && !compacted {
                compacted = true;
                host.emit(Event::Retrying { attempt: 1 }).await;
                self.compact(budget, Cause::Refused).await?;
            } else if blames_images && self.refused.widen(&self.memory.context) {
                host.emit(Event::info(format!("Asking again with fewer images. {error}"))).await;
                host.emit(Event::Retrying { attempt: 1 }).await;
            } else if is_overflow {
                return Err(Error::too_large(format!("{error} ({STILL_TOO_LONG})")).into());
            } else {
                return Err(Error::unavailable(error.to_string()).into());
            }
        }
    }

    /// Puts a reply in the journal and the memory, and counts it.
    pub(crate) async fn record(&mut self, Answered { mut reply, usage }: Answered) -> Reply {
        if self.memory.context.archive.calls > 0 {
            reply.renumber_calls();
        }
        let (host, tokens) = (self.caller.host, reply.tokens);
        self.remember(reply.blocks.clone(), reply.stop == Stop::OutputLimit).await;
        host.usage(usage).await;
        match tokens.input_tokens {
            0 => {
                let bytes = fixed_bytes(&self.request) + self.memory.context.size();
                host.context((bytes / BYTES_PER_TOKEN) as u64, "estimate").await;
            }
            input => host.context(input.saturating_add(tokens.output_tokens), "provider").await,
        }
        reply
    }

    pub(crate) async fn remember(&mut self, blocks: Vec<Block>, cut_off: bool) {
        self.caller.host.reply(history::stored_blocks(&blocks), cut_off).await;
        self.memory.context.reply(None, blocks, cut_off);
    }

    /// Runs the calls of the reply that was just recorded.
    pub(crate) async fn answer_calls(&mut self, blocks: &[Block]) -> Result<(), Halt> {
        let (mut pause, mut has_proposed, mut submitted) = (None, false, None);
        for block in blocks {
            if let Block::ToolCall { id, name, arguments } = block {
                let result = self.caller.answer(id, name, arguments).await?.ok_or(Halt::Interrupted)?;
                has_proposed |= name == PROPOSE_PLAN && result.status == ToolStatus::Ok;
                submitted = tools::submitted(name, &result.text).or(submitted);
                pause = self.repeats.note(arguments, &result);
                self.memory.context.observe(None, result);
            }
        }
        if has_proposed {
            return Err(Halt::Proposed);
        }
        if let Some(result) = submitted {
            return Err(Halt::Submitted(result));
        }
        pause.filter(|_| !self.caller.cancel.is_cancelled()).map_or(Ok(()), |reason| Err(Halt::Paused(reason)))
    }

    /// The outcome of a turn whose last reply this is.
    pub(crate) async fn end_with(&self, reply: &Reply) -> Result<Outcome, Halt> {
        match reply.stop {
            Stop::OutputLimit => return Err(Halt::Paused(OUT_OF_ROOM.to_owned())),
            Stop::Refusal => return Err(Halt::Paused(REFUSED.to_owned())),
            _ if reply.blocks.iter().any(|block| matches!(block, Block::Text { .. })) => {}
            _ => self.caller.host.emit(Event::info(EMPTY)).await,
        }
        Ok(Outcome::Completed)
    }

    async fn conclude(&mut self, ended: Result<Outcome, Halt>) -> Result<Outcome> {
        let host = self.caller.host;
        match ended {
            Ok(outcome) => Ok(outcome),
            Err(Halt::Interrupted) => Ok(Outcome::Interrupted),
            Err(Halt::Proposed) => Ok(Outcome::NeedsInput),
            Err(Halt::Submitted(result)) => {
                let text = if result.trim().is_empty() { NOTHING_SUBMITTED.to_owned() } else { result };
                host.text(text.clone()).await;
                self.remember(vec![Block::text(text)], false).await;
                Ok(Outcome::Completed)
            }
            Err(Halt::Failed(error)) => Err(error),
            Err(Halt::Paused(message)) => {
                // If the disk refuses this, the turn's end fails too, and says so.
                let _ = host.keep(Record::Paused { message: message.clone() }).await;
                host.emit(Event::info(self.pause.insert(message).clone())).await;
                Ok(Outcome::NeedsInput)
            }
        }
    }
}
