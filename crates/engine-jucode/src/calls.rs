//! Takes a tool call through its steps: check, permission, the journal, and only then its effect.

use jucode_engine::{Call, Effect, Host, ToolResult, Verdict};
use jucode_protocol::{Action, Result};
use tokio_util::sync::CancellationToken;

use crate::safety;
use crate::tools::{Checked, Output, Run, Toolbox};

const DENIED: &str = "The user denied this call, so it did not run. Do not try to get around that.";
const TOO_LATE: &str = "The call was interrupted before it ran.";

/// Calls tools for one turn or one action.
pub(crate) struct Caller<'a> {
    pub(crate) tools: &'a Toolbox,
    pub(crate) host: &'a Host,
    pub(crate) cancel: CancellationToken,
}

impl Caller<'_> {
    /// Answers a call of the model; `None` if the turn was interrupted before it could run.
    pub(crate) async fn answer(&self, id: &str, name: &str, arguments: &str) -> Result<Option<ToolResult>> {
        let Some((call, checked)) = self.cancel.run_until_cancelled(self.check(id, name, arguments)).await else {
            return Ok(None);
        };
        let mut checked = match checked {
            Ok(checked) => checked,
            Err(reason) => return Ok(Some(self.skip(&call, Output::failure(&reason)).await)),
        };
        match self.cancel.run_until_cancelled(self.permit(&call)).await {
            Some(verdict @ (Verdict::Allow | Verdict::AllowByRule)) => {
                if verdict == Verdict::Allow {
                    checked.need_no_rule();
                }
                self.host.tool_started(&call).await?;
                let result = self.run(&call, checked).await;
                self.host.tool_finished(result.clone()).await;
                Ok(Some(result))
            }
            Some(Verdict::Deny | Verdict::Review) => Ok(Some(self.skip(&call, Output::failure(DENIED)).await)),
            Some(Verdict::Deferred { action }) => Ok(Some(self.skip(&call, Output::deferred(&action)).await)),
            Some(Verdict::Expired) | None => Ok(None),
        }
    }

    /// Runs an action that a person has allowed, if it still applies.
    pub(crate) async fn run_action(self, action: Action) {
        let (call, checked) = self.check(&action.id, &action.name, &action.arguments).await;
        let reason = match checked {
            Ok(checked) if checked.has_moved_from(&action.summary) => {
                format!("The call now leads to another file or address, {}. Nothing was changed.", checked.summary)
            }
            Ok(checked) => {
                let result = match self.host.tool_started(&call).await {
                    Ok(()) => self.run(&call, checked).await,
                    Err(error) => Output::failure(&format!("The call did not run: {error}")).into_result(&call),
                };
                return self.host.tool_finished(result).await;
            }
            Err(reason) => reason,
        };
        self.skip(&call, Output::failure(&reason)).await;
    }

    /// Never gives [`Verdict::Review`]: the safety model says yes, or else a person is asked.
    async fn permit(&self, call: &Call) -> Verdict {
        match self.host.permit(call).await {
            Verdict::Review if safety::vouches_for(call, &self.tools.limits.site, self.host).await => Verdict::Allow,
            Verdict::Review => self.host.permit(&Call { effect: Effect::Unsandboxed, ..call.clone() }).await,
            verdict => verdict,
        }
    }

    async fn check(&self, id: &str, name: &str, arguments: &str) -> (Call, Result<Checked, String>) {
        let checked = self.tools.check(name, arguments).await;
        let (summary, effect) = match &checked {
            Ok(checked) => (checked.summary.clone(), checked.effect),
            Err(_) => (String::new(), Effect::Read),
        };
        (Call { id: id.to_owned(), name: name.to_owned(), arguments: arguments.to_owned(), summary, effect }, checked)
    }

    async fn run(&self, call: &Call, checked: Checked) -> ToolResult {
        if self.cancel.is_cancelled() {
            return Output::failure(TOO_LATE).into_result(call);
        }
        self.tools.run(checked, &Run { host: self.host, call, cancel: &self.cancel }).await.into_result(call)
    }

    async fn skip(&self, call: &Call, output: Output) -> ToolResult {
        let result = output.into_result(call);
        self.host.tool_skipped(call, result.clone()).await;
        result
    }
}
