//! One request to the model: shows its progress, and counts what it used.

use std::time::Instant;

use jucode_engine::{Host, Step, Usage};
use jucode_models::{Error, Model, Progress, Reply, Request};
use jucode_protocol::Event;

use crate::plan_draft::PlanDraft;

/// What a request is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    /// The direct loop's only kind.
    Reply,
    /// The arguments of the tool that the router chose. Words beside them are a draft, which nobody sees.
    Arguments,
    /// The routed loop's last words.
    Answer,
}

/// A reply, and what is to be counted once it is recorded.
pub(crate) struct Answered {
    pub(crate) reply: Reply,
    pub(crate) usage: Usage,
}

pub(crate) async fn ask(model: &Model, host: &Host, request: &Request, stage: Stage) -> Result<Answered, Error> {
    let model = model.in_turn(host.latest_turn().get());
    let (began, mut stream) = (Instant::now(), model.stream(request));
    let mut draft = PlanDraft::default();
    let reply = loop {
        match stream.next().await? {
            Progress::Text(_) | Progress::Reasoning(_) if stage == Stage::Arguments => {}
            Progress::Text(delta) => host.text(delta).await,
            Progress::Reasoning(delta) => host.reasoning(delta).await,
            Progress::Arguments(piece) => show(host, draft.extend(&piece)).await,
            Progress::Retrying { attempt, delay, cause } => {
                draft = PlanDraft::default();
                retrying(host, attempt, delay, &cause).await;
            }
            Progress::Done(reply) => break reply,
        }
    };
    show(host, draft.flush()).await;
    let stage = match stage {
        Stage::Reply => "reply",
        Stage::Arguments => "arguments",
        Stage::Answer => "answer",
    };
    let settings = model.settings();
    let usage = Usage {
        provider: settings.provider.clone(),
        model: settings.name.clone(),
        usage: reply.tokens,
        cost_usd: settings.cost_usd(&reply.tokens),
        step: Some(step(stage, began)),
    };
    Ok(Answered { reply, usage })
}

async fn show(host: &Host, event: Option<Event>) {
    if let Some(event) = event {
        host.emit(event).await;
    }
}

pub(crate) async fn retrying(host: &Host, attempt: u32, delay: std::time::Duration, cause: &str) {
    host.emit(Event::Retrying { attempt }).await;
    host.emit(Event::info(format!("Trying again in {:.1} s. {cause}", delay.as_secs_f32()))).await;
}

pub(crate) fn step(stage: &str, began: Instant) -> Step {
    Step { stage: stage.to_owned(), seconds: began.elapsed().as_millis() as f64 / 1000.0 }
}
