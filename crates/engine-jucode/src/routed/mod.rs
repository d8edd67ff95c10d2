//! The routed loop: a decision model picks each step, and the main model only writes arguments and answers.

mod fixed;
mod questions;
mod view;

use std::time::Instant;

use jucode_config::{ModelSettings, RouterSettings};
use jucode_engine::{Record, Usage};
use jucode_models::{Block, Question, Router, Routing, Stop, ToolSpec};
use jucode_protocol::{ApprovalMode, Error, Event, Outcome};

use self::questions::{ASK, DONE, Situation};
pub(crate) use self::view::state;
use crate::ask::{self, Stage};
use crate::context::{Budget, tool_bytes};
use crate::turn::{Halt, Room, Turn};

/// The one function that the main model is given, and must call.
const SELECTED_ACTION: &str = "selected_action";
const ANSWER: &str = "<note>The work on this request is over. Give the user your answer, from the records above \
    alone: claim nothing that they do not show. Tools are available to you on other steps, even if none has run.</note>";
const QUESTION: &str = "<note>The work can't go on without the user. Say briefly where it stands, from the records \
    above alone, and ask for what is needed. Tools are available to you on other steps, even if none has run.</note>";
/// For the note above, or for what a tool's description gains.
const NOTE_BYTES: usize = 320;

/// What the router wants.
enum Next<'a> {
    Tool(&'a ToolSpec),
    Answer,
    Ask,
}

pub(crate) fn room(model: &ModelSettings, router: &RouterSettings, system: usize, tools: &[ToolSpec]) -> Room {
    let fixed = system + NOTE_BYTES + tools.iter().map(tool_bytes).max().unwrap_or(0);
    let budget = Budget::routed(model, fixed, router.generator_context_bytes);
    let for_state =
        router.context_bytes.saturating_sub(questions::next(tools, router, Situation::LONGEST, true).bytes());
    Room { fixed, budget, longest_message: budget.longest_message().min(view::longest_message(for_state)) }
}

pub(crate) async fn run(turn: &mut Turn<'_>, router: &Router) -> Result<Outcome, Halt> {
    loop {
        let tools = turn.offered_tools().await;
        let budget = room(turn.model.settings(), router.settings(), turn.request.system.len(), &tools).budget;
        turn.prepare(budget).await?;
        let (note, outcome) = match next(turn, router, &tools).await? {
            Next::Answer => (ANSWER, Outcome::Completed),
            Next::Ask => (QUESTION, Outcome::NeedsInput),
            Next::Tool(tool) => {
                let call = match fixed::arguments(&tool.schema).filter(|_| router.settings().offload_arguments) {
                    Some(arguments) => fixed_call(turn, tool, arguments.to_string()).await?,
                    None => written_call(turn, tool, budget).await?,
                };
                turn.answer_calls(&call).await?;
                continue;
            }
        };
        (turn.request.tools, turn.request.forced) = (Vec::new(), false);
        let mut answered = turn.ask(budget, Stage::Answer, Some(note)).await?;
        answered.reply.blocks.retain(|block| !matches!(block, Block::ToolCall { .. }));
        let reply = turn.record(answered).await;
        return turn.end_with(&reply).await.map(|_| outcome);
    }
}

/// A `done` counts only once a second look at the records agrees.
async fn next<'t>(turn: &Turn<'_>, router: &Router, tools: &'t [ToolSpec]) -> Result<Next<'t>, Halt> {
    let (settings, is_planning) = (router.settings(), turn.caller.host.mode().await == ApprovalMode::Plan);
    let situation = Situation { is_planning, was_steered: turn.was_steered };
    let mut choice = decide(turn, router, "route", &questions::next(tools, settings, situation, true)).await?;
    if choice == DONE {
        choice = decide(turn, router, "completion_review", &questions::review(situation)).await?;
        if choice == questions::CONTINUE {
            choice = decide(turn, router, "reroute", &questions::next(tools, settings, situation, false)).await?;
        }
    }
    Ok(match tools.iter().find(|tool| questions::choice_for(tool) == choice) {
        Some(tool) => Next::Tool(tool),
        None if choice == ASK => Next::Ask,
        None => Next::Answer,
    })
}

/// One of the question's choices. A near-flat decision pauses the turn.
async fn decide(turn: &Turn<'_>, router: &Router, stage: &str, question: &Question) -> Result<String, Halt> {
    let (host, settings, began) = (turn.caller.host, router.settings(), Instant::now());
    let state = state(&turn.memory.context, settings.context_bytes.saturating_sub(question.bytes()))?;
    let context_bytes = (view::bytes(&state) + question.bytes()) as u64;
    host.emit(Event::Connecting).await;
    let decided = async {
        let mut routing = router.choose(&state, question);
        loop {
            match routing.next().await? {
                Routing::Retrying { attempt, delay, cause } => ask::retrying(host, attempt, delay, &cause).await,
                Routing::Done(decision) => return Ok::<_, jucode_models::Error>(decision),
            }
        }
    };
    let decided = turn.caller.cancel.run_until_cancelled(decided).await.ok_or(Halt::Interrupted)?;
    let decision = decided.map_err(|error| Error::unavailable(error.to_string()))?;
    let (choice, confidence, step) = (decision.choice, decision.confidence, Some(ask::step(stage, began)));
    let (provider, model) = ("typesafe".to_owned(), decision.model);
    host.usage(Usage { provider, model, usage: decision.tokens, cost_usd: None, step }).await;
    host.keep(Record::Route { stage: stage.to_owned(), choice: choice.clone(), confidence, context_bytes }).await?;
    if confidence < settings.confidence_floor && choice != ASK {
        return Err(Halt::Paused(format!(
            "Paused: the router is unsure of the next step. Its best choice, `{choice}`, has a confidence of \
             {confidence:.2}, under the floor of {}. Say more exactly what to do.",
            settings.confidence_floor
        )));
    }
    Ok(choice)
}

/// A call whose schema leaves nothing to write.
async fn fixed_call(turn: &mut Turn<'_>, tool: &ToolSpec, arguments: String) -> Result<Vec<Block>, Halt> {
    let record = Record::ArgumentOffload {
        backend: "code".to_owned(),
        tool: tool.name.clone(),
        policy: "deterministic".to_owned(),
        generation_call_skipped: true,
        generator: turn.model.settings().name.clone(),
    };
    turn.caller.host.keep(record).await?;
    let id = format!("call_{}", jucode_store::random_hex(12));
    let blocks = vec![Block::ToolCall { id, name: tool.name.clone(), arguments }];
    turn.remember(blocks.clone(), false).await;
    Ok(blocks)
}

/// A call of this tool, whatever the model names, with the first arguments that it writes.
async fn written_call(turn: &mut Turn<'_>, tool: &ToolSpec, budget: Budget) -> Result<Vec<Block>, Halt> {
    let description = format!("The `{}` tool, which has been chosen as the next step. {}", tool.name, tool.description);
    let function = ToolSpec { name: SELECTED_ACTION.to_owned(), description, schema: tool.schema.clone() };
    (turn.request.tools, turn.request.forced) = (vec![function], true);
    turn.request.streamed_tool = (tool.name == crate::tools::PROPOSE_PLAN).then_some(SELECTED_ACTION);
    let mut answered = turn.ask(budget, Stage::Arguments, None).await?;
    let mut called = false;
    answered.reply.blocks.retain_mut(|block| match block {
        Block::ToolCall { name, .. } => {
            name.clone_from(&tool.name);
            !std::mem::replace(&mut called, true)
        }
        block => !matches!(block, Block::Text { .. }),
    });
    let reply = turn.record(answered).await;
    match reply.stop {
        Stop::ToolCalls => return Ok(reply.blocks),
        Stop::OutputLimit | Stop::Refusal => drop(turn.end_with(&reply).await?),
        Stop::Finished => {}
    }
    let cause =
        format!("The model wrote no arguments for `{}`: the routed loop needs one that calls tools.", tool.name);
    Err(Error::unavailable(cause).into())
}
