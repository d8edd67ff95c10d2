//! One turn of the direct loop: ask the model, run its calls, and ask again until it has none.

use jucode_engine::{Host, Usage};
use jucode_models::{Block, Message, Model, Progress, Reply, Request, Stop};
use jucode_protocol::{Error, Event, Outcome, Result};

use crate::calls::Caller;
use crate::conversation::Agent;
use crate::history::{self, Entry};
use crate::images;

const OUT_OF_ROOM: &str = "The reply reached the model's output limit and was cut off; no tool call in it was run. \
    Ask the model to go on, or raise max_output_tokens in config.json.";
const REFUSED: &str = "The model, or its provider's filter, declined to go on.";
const EMPTY: &str = "The model ended the turn without a reply.";
const BYTES_PER_TOKEN: usize = 4;

struct Turn<'a> {
    model: &'a Model,
    host: &'a Host,
    caller: Caller<'a>,
    request: Request,
}

pub(crate) async fn run<'a>(agent: &'a Agent, caller: Caller<'a>) {
    let limits = agent.tools.limits.prompt(caller.host).await;
    let skills = agent.extensions.begin_turn(caller.host, &caller.cancel).await;
    let request = Request {
        system: agent.prompt.text() + &skills + &limits + &agent.tools.borrowed.prompt().await,
        messages: Vec::new(),
        tools: Vec::new(),
        forced: false,
        cache_key: Some(agent.session.as_str().to_owned()),
    };
    let host = caller.host;
    let outcome = Turn { model: &agent.model(), host, caller, request }.run().await;
    host.end_turn(outcome).await;
}

impl Turn<'_> {
    async fn run(mut self) -> Result<Outcome> {
        let cancel = self.caller.cancel.clone();
        let Some(records) = cancel.run_until_cancelled(self.host.history()).await else {
            return Ok(Outcome::Interrupted);
        };
        let mut news = history::rebuild(records?);
        while !cancel.is_cancelled() {
            news.extend(self.host.take_steered().await?.into_iter().map(Entry::user));
            images::append(&mut self.request.messages, std::mem::take(&mut news), self.host.folder()).await;
            self.request.tools = self.caller.tools.current_definitions(&cancel).await;
            let Some(reply) = cancel.run_until_cancelled(self.ask()).await.transpose()? else { break };
            self.record(&reply).await;
            if reply.stop != Stop::ToolCalls {
                return Ok(self.conclude(&reply).await);
            }
            for block in &reply.blocks {
                if let Block::ToolCall { id, name, arguments } = block {
                    let Some(result) = self.caller.answer(id, name, arguments).await? else {
                        return Ok(Outcome::Interrupted);
                    };
                    news.push(Entry::result(result));
                }
            }
            self.request.messages.push(Message::Assistant { blocks: reply.blocks });
        }
        Ok(Outcome::Interrupted)
    }

    async fn ask(&mut self) -> Result<Reply> {
        self.host.emit(Event::Connecting).await;
        let mut outcome = self.stream().await;
        // A refused image stays in the journal, and would otherwise fail every later turn as well.
        if let Err(error) = &outcome
            && (error.is_context_overflow() || error.to_string().to_lowercase().contains("image"))
            && images::remove_all(&mut self.request.messages)
        {
            self.host.emit(Event::info(format!("Asking again without the images. {error}"))).await;
            self.host.emit(Event::Retrying { attempt: 1 }).await;
            outcome = self.stream().await;
        }
        outcome.map_err(|error| {
            if error.is_context_overflow() {
                Error::too_large(format!("{error} (the conversation is too long for this model; start a new session)"))
            } else {
                Error::unavailable(error.to_string())
            }
        })
    }

    async fn stream(&self) -> Result<Reply, jucode_models::Error> {
        let mut stream = self.model.stream(&self.request);
        loop {
            match stream.next().await? {
                Progress::Text(delta) => self.host.text(delta).await,
                Progress::Reasoning(delta) => self.host.reasoning(delta).await,
                Progress::Retrying { attempt, delay, cause } => {
                    self.host.emit(Event::Retrying { attempt }).await;
                    self.host.emit(Event::info(format!("Trying again in {:.1} s. {cause}", delay.as_secs_f32()))).await;
                }
                Progress::Done(reply) => return Ok(reply),
            }
        }
    }

    async fn record(&self, reply: &Reply) {
        let (settings, tokens) = (self.model.settings(), reply.tokens);
        self.host.reply(history::stored_blocks(&reply.blocks), reply.stop == Stop::OutputLimit).await;
        let (provider, model) = (settings.provider.clone(), settings.name.clone());
        self.host
            .usage(Usage { provider, model, usage: tokens, cost_usd: settings.cost_usd(&tokens), step: None })
            .await;
        match tokens.input_tokens {
            0 => self.host.context(self.estimate_tokens(reply), "estimate").await,
            input => self.host.context(input.saturating_add(tokens.output_tokens), "provider").await,
        }
    }

    /// For servers that report no usage.
    fn estimate_tokens(&self, reply: &Reply) -> u64 {
        let block_size = |block: &Block| match block {
            Block::Text { text, .. } | Block::ToolCall { arguments: text, .. } => text.len(),
            _ => 0,
        };
        let message_size = |message: &Message| match message {
            Message::User { text, .. } | Message::ToolResult { output: text, .. } => text.len(),
            Message::Assistant { blocks } => blocks.iter().map(block_size).sum(),
        };
        let sizes = self.request.messages.iter().map(message_size).chain(reply.blocks.iter().map(block_size));
        ((self.request.system.len() + sizes.sum::<usize>()) / BYTES_PER_TOKEN) as u64
    }

    async fn conclude(&self, reply: &Reply) -> Outcome {
        let (notice, outcome) = match reply.stop {
            Stop::OutputLimit => (OUT_OF_ROOM, Outcome::NeedsInput),
            Stop::Refusal => (REFUSED, Outcome::NeedsInput),
            _ if reply.blocks.iter().any(|block| matches!(block, Block::Text { .. })) => return Outcome::Completed,
            _ => (EMPTY, Outcome::Completed),
        };
        self.host.emit(Event::info(notice)).await;
        outcome
    }
}
