//! Passes a translator's outputs on to the session, and notes what the driver must know of them.

use std::{mem, path::Path, time::Duration};

use jucode_config::listed_cost_usd;
use jucode_protocol::Event;
use jucode_store::{blocking, create_private_dir, random_hex, write_atomic};
use tokio::{sync::oneshot, time::Instant};

use super::{Output, driver::Driver};
use crate::{Answer, Ask, Report, ToolCall, ToolResult, Usage, cut_card};

/// A tool's output past this size is cut for clients, and kept whole as an artifact.
const CARD_BYTES: usize = 128 << 10;
const REMINDER_AFTER: Duration = Duration::from_millis(500);

impl Driver {
    pub(super) async fn relay(&mut self, outputs: Vec<Output>) {
        for output in outputs {
            if matches!(output, Output::TurnEnded(_) | Output::OwnTurnEnded(_)) {
                self.release_updates().await;
                self.end_leases().await;
                self.live.cells.clear();
            }
            if let Some(report) = self.report_of(output).await {
                self.host.report(report).await;
            }
            if !self.has_turn() {
                self.live.kill_at = None;
            }
        }
    }

    /// A request that its program gave no cost gets one from config.json, if that can be read and lists the model.
    async fn priced(&mut self, usage: Usage) -> Usage {
        if usage.cost_usd.is_some() || self.program.prices_whole_turns() {
            return usage;
        }
        let home = self.setup.home.clone();
        blocking(move || Usage {
            cost_usd: listed_cost_usd(&home, &usage.model, &usage.usage).unwrap_or(None),
            ..usage
        })
        .await
    }

    async fn report_of(&mut self, output: Output) -> Option<Report> {
        Some(match output {
            Output::Line(_) | Output::Ready(_) => return None,
            Output::Event(event) => Report::Event(self.live.updates.pass(event).map(|event| self.note(event))?),
            Output::Read(read) => Report::Event(blocking(read).await),
            Output::Text(delta) => Report::Text(delta),
            Output::Reasoning(delta) => Report::Reasoning(delta),
            Output::Reply { uuid } => Report::Reply { blocks: None, cut_off: false, uuid },
            Output::ReplyCutOff => Report::Reply { blocks: None, cut_off: true, uuid: None },
            Output::Usage(usage) => Report::Usage(self.priced(usage).await),
            Output::Context(tokens) => Report::Context { tokens, tokenizer: self.program.name() },
            // The engine keeps its own account of what ran, so a crash leaves nothing here uncertain.
            Output::ToolStarted { call_id, name, summary } => {
                Report::ToolStarted(ToolCall { call_id, tool: name, target: summary, side_effects: false }, None)
            }
            Output::ToolFinished(result) => {
                self.live.updates.forget(&result.call_id);
                Report::ToolFinished(self.shorten(result).await)
            }
            Output::Call { token, tool, arguments } => {
                self.call_lent(token, tool, arguments);
                return None;
            }
            Output::Judge { token, act } => {
                self.judge(token, act);
                return None;
            }
            Output::Ask(ask) => self.open_card(ask)?,
            Output::Withdraw(id) => self.live.cards.remove(&id).then(|| Report::Withdraw(self.card_id(&id)))?,
            Output::SteerRead(execution_id) => Report::SteerRead(execution_id),
            Output::Message(text) => Report::Message(text),
            Output::Options(change) => {
                self.setup.options.merge(&change);
                Report::Options(change)
            }
            Output::Restart(change) => {
                self.restart.get_or_insert_default().merge(&change);
                return None;
            }
            Output::EngineSession(id) => {
                let moved = self.setup.engine_session.replace(id.clone()).is_some_and(|old| old != id);
                moved.then_some(Report::EngineSession(id))?
            }
            Output::Bookmark(bookmark) => {
                let folder = self.host.folder().clone();
                Report::Failure(blocking(move || folder.keep_bookmark(&bookmark)).await.err()?.into())
            }
            Output::Title(title) => {
                // Or the next process would be given the name from before.
                self.setup.title = Some(title.clone());
                Report::Title(title)
            }
            Output::Remind => {
                self.live.remind_at.get_or_insert_with(|| Instant::now() + REMINDER_AFTER);
                return None;
            }
            Output::Failure(error) | Output::Refused(error) => Report::Failure(error),
            Output::OwnTurnStarted => {
                self.live.own_turn = true;
                Report::OwnTurnStarted
            }
            Output::OwnTurnEnded(outcome) => {
                mem::take(&mut self.live.own_turn).then_some(Report::OwnTurnEnded(outcome))?
            }
            Output::TurnEnded(outcome) => {
                mem::take(&mut self.ordered_turn).then_some(())?;
                // An own turn that crossed this one was shown as part of it, and one that goes on is announced anew.
                self.live.own_turn = false;
                // The process has saved the turn, so the next one resumes from its end.
                self.setup.options.resume_at = None;
                Report::TurnEnded(outcome)
            }
        })
    }

    pub(super) async fn release_updates(&mut self) {
        for update in self.live.updates.release() {
            let update = self.note(update);
            self.host.emit(update).await;
        }
    }

    fn note(&mut self, mut event: Event) -> Event {
        self.live.beside.note(&event);
        match &mut event {
            Event::ApprovalModePending { mode } => self.pending_mode = *mode,
            Event::ToolUpdate { output, .. } | Event::ToolOutput { output, .. } | Event::TaskOutput { output, .. } => {
                *output = shown_card(output, CARD_BYTES);
            }
            _ => {}
        }
        event
    }

    pub(super) async fn clear_pending_mode(&mut self) {
        if self.pending_mode.take().is_some() {
            self.host.emit(Event::ApprovalModePending { mode: None }).await;
        }
    }

    fn card_id(&self, own_id: &str) -> String {
        format!("{}-{own_id}", self.live.card_prefix)
    }

    fn open_card(&mut self, mut ask: Box<Ask>) -> Option<Report> {
        let card_id = self.card_id(&ask.card.call_id);
        let own_id = mem::replace(&mut ask.card.call_id, card_id);
        self.live.cards.insert(own_id.clone()).then_some(())?;
        let (answer, answered) = oneshot::channel();
        self.live.answers.push(Box::pin(async { (own_id, answered.await.unwrap_or(Answer::Expired)) }));
        Some(Report::Ask(ask, answer))
    }

    async fn shorten(&mut self, mut result: ToolResult) -> ToolResult {
        result.text = jucode_config::redact(&result.text).into_owned();
        if result.text.len() <= CARD_BYTES {
            return result;
        }
        let artifacts = self.host.folder().artifacts();
        blocking(move || {
            // If it can't be kept apart, it stays whole.
            if let Ok(name) = keep(&artifacts, &result.text) {
                (result.text, result.full_output) = (cut_card(&result.text, CARD_BYTES), Some(name));
            }
            result
        })
        .await
    }
}

/// A tool's card with no secret in it, cut if it is longer than `room`.
pub fn shown_card(card: &str, room: usize) -> String {
    let redacted = jucode_config::redact(card);
    if redacted.len() > room { cut_card(&redacted, room) } else { redacted.into_owned() }
}

fn keep(artifacts: &Path, output: &str) -> jucode_store::Result<String> {
    let name = format!("output-{}.txt", random_hex(8));
    create_private_dir(artifacts)?;
    write_atomic(&artifacts.join(&name), output.as_bytes())?;
    Ok(name)
}
