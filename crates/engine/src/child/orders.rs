//! Turns a session's commands into orders, which wait in line until a process can take them.

use jucode_protocol::{Error, Event, Outcome, Result, SessionOptions};
use jucode_store::blocking;
use tokio::time::{Duration, Instant};

use super::{Order, Prompt, PromptImage, driver::Driver};
use crate::{Command, Input};

/// How long a process has to end a turn that is interrupted.
const INTERRUPT_DEADLINE: Duration = Duration::from_secs(5);
/// Orders that may wait for a process to start. A turn's always gets in.
const WAITING_ORDERS: usize = 32;
const BUILT_IN_COMMANDS: &[&str] =
    &["/rewind", "/tree", "/fork", "/checkout", "/unpin", "/approve", "/sandbox", "/trust", "/transcript"];

impl Driver {
    pub(super) async fn obey(&mut self, command: Command) {
        let order = match command {
            Command::Turn(input) => {
                let prompt = self.prompt(input).await;
                self.terms_are_due = true;
                return self.waiting.push_back(Order::Turn(prompt));
            }
            Command::Steer(input) => Order::Steer(self.prompt(input).await),
            Command::Interrupt => return self.interrupt().await,
            Command::SetMode(mode) => Order::SetMode(mode),
            Command::Slash(input) => match input.split_whitespace().next() {
                Some(name) if BUILT_IN_COMMANDS.contains(&name) => {
                    return self.host.failure(Error::bad_request(format!("only the built-in engine has {name}"))).await;
                }
                _ => Order::Slash(input),
            },
            Command::Rename(title) => {
                self.setup.title = Some(title.clone());
                self.waiting.retain(|order| !matches!(order, Order::Rename(_)));
                Order::Rename(title)
            }
            Command::Op(op) => Order::Op(op),
            // Its cards wait for a person, so none becomes an action.
            Command::RunAction(_) | Command::Barrier(_) => return,
        };
        match self.waiting.len() < WAITING_ORDERS {
            true => self.waiting.push_back(order),
            false => self.host.failure(Error::rate_limited("the engine is still starting")).await,
        }
    }

    async fn prompt(&mut self, input: Input) -> Prompt {
        let mut images = Vec::new();
        for image in input.images {
            let path = self.host.folder().artifacts().join(&image.artifact);
            match blocking(move || std::fs::read(&path).map(|bytes| (path, bytes))).await {
                Ok((path, bytes)) => images.push(PromptImage { path, mime: image.mime, bytes }),
                Err(error) => {
                    self.host.emit(Event::info(format!("The image {} is left out: {error}", image.path))).await
                }
            }
        }
        Prompt { execution_id: input.execution_id, text: input.text, images }
    }

    async fn interrupt(&mut self) {
        self.live.cells.clear();
        self.end_waiting_turn(Ok(Outcome::Interrupted)).await;
        if self.has_turn() {
            self.live.kill_at.get_or_insert_with(|| Instant::now() + INTERRUPT_DEADLINE);
            self.give(Order::Interrupt).await;
        }
    }

    /// Ends a turn that no process has heard of. Returns whether there was one.
    pub(super) async fn end_waiting_turn(&mut self, outcome: Result<Outcome>) -> bool {
        let waits = self.waiting.iter().any(|order| matches!(order, Order::Turn(_)));
        self.waiting.retain(|order| !matches!(order, Order::Turn(_) | Order::Steer(_)));
        if waits {
            self.host.end_turn(outcome).await;
        }
        waits
    }

    /// Hands an order to the process, if there is one.
    pub(super) async fn give(&mut self, order: Order) {
        match order {
            Order::Turn(_) => self.ordered_turn = true,
            // Its turn has just ended, so the session makes it the next.
            Order::Steer(_) if !self.has_turn() => return,
            // It replaces a mode that waits for a restart, and only that part of the restart.
            Order::SetMode(_) if self.restart.as_mut().and_then(|change| change.approval_mode.take()).is_some() => {
                self.restart.take_if(|rest| *rest == SessionOptions::default());
                self.clear_pending_mode().await;
            }
            _ => {}
        }
        let outputs = self.process.as_mut().map(|process| process.order(order));
        self.relay(outputs.unwrap_or_default()).await;
    }
}
