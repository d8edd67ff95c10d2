//! The notebook's tools, lent to an engine that is another program.
//!
//! A cell runs outside that program's sandbox and approvals, so it passes those of the session, as a built-in call does.

use std::pin::pin;

use jucode_protocol::{CellStatus, Language};
use jucode_store::random_hex;
use serde_json::Value;
use tokio::{sync::oneshot, task::JoinHandle};

use super::driver::Driver;
use crate::{Call, CellArguments, Effect, Host, Plot, Ran, Report, Verdict};

const DENIED: &str = "The user denied this call, so it did not run. Do not try to get around that.";
const PLANNING: &str = "Refused: the session is in plan mode, where no cell runs. Put it in your plan instead.";
const TOO_LATE: &str = "The call was interrupted before it ran.";
const COMPLETE: &str = "The task is complete. Call no more tools, and give the submitted result as your answer.";

/// What a model gets from a lent tool.
#[derive(Debug, Clone, PartialEq)]
pub struct LentResult {
    /// A JSON object, or why the call failed.
    pub text: String,
    pub plots: Vec<Plot>,
    pub is_error: bool,
}

impl From<Result<Value, String>> for LentResult {
    fn from(result: Result<Value, String>) -> Self {
        let is_error = result.is_err();
        Self { text: result.map_or_else(|error| error, |value| value.to_string()), plots: Vec::new(), is_error }
    }
}

impl From<Ran> for LentResult {
    fn from(ran: Ran) -> Self {
        let mut card = ran.card();
        if ran.submitted.is_some() {
            card["note"] = COMPLETE.into();
        }
        Self { text: card.to_string(), plots: ran.plots, is_error: ran.status != CellStatus::Ok }
    }
}

impl Driver {
    /// The cell is interrupted with its turn, and when the turn or the process ends.
    pub(super) fn call_cell(&mut self, tool: String, language: Language, arguments: Value) -> JoinHandle<LentResult> {
        let (host, (wanted, unwanted)) = (self.host.clone(), oneshot::channel::<()>());
        self.live.cells.retain(|cell| !cell.is_closed());
        self.live.cells.push(wanted);
        tokio::spawn(async move {
            let ran = run(&host, tool, language, arguments, async { _ = unwanted.await }).await;
            ran.map_or_else(|reason| Err(reason).into(), LentResult::from)
        })
    }
}

async fn run(
    host: &Host,
    name: String,
    language: Language,
    arguments: Value,
    cancelled: impl Future<Output = ()>,
) -> Result<Ran, String> {
    let (text, mut cancelled) = (arguments.to_string(), pin!(cancelled));
    let cell: CellArguments =
        serde_json::from_value(arguments).map_err(|cause| format!("Invalid arguments for `{name}`: {cause}."))?;
    let effect = host.cell_effect(language).await.map_err(|error| error.message)?;
    // No safety model sees another engine's calls.
    let effect = if effect == Effect::Escalated { Effect::Unsandboxed } else { effect };
    let (id, summary) = (format!("cell-{}", random_hex(8)), cell.code.clone());
    let call = Call { id, name, arguments: text, summary, effect, ..Call::default() };
    let verdict = tokio::select! {
        biased;
        () = &mut cancelled => {
            host.report(Report::Withdraw(call.id.clone())).await;
            Verdict::Expired
        }
        verdict = host.permit(&call) => verdict,
    };
    match verdict {
        Verdict::Allow => host.run_cell(language, cell, cancelled).await.map_err(|error| error.message),
        Verdict::Held => Err(Verdict::WHY_HELD.to_owned()),
        Verdict::Refuse => Err(PLANNING.to_owned()),
        Verdict::Expired => Err(TOO_LATE.to_owned()),
        _ => Err(DENIED.to_owned()),
    }
}
