//! Takes a tool call through its steps: check, permission, the journal, and only then its effect.

use jucode_engine::{Call, Effect, Host, ToolResult, Verdict};
use jucode_protocol::{Action, ApprovalMode, Result};
use tokio_util::sync::CancellationToken;

use crate::safety;
use crate::subagents::Team;
use crate::tools::{Checked, Output, Run, Toolbox};

const DENIED: &str = "The user denied this call, so it did not run. Do not try to get around that.";
const PLANNING: &str = "Refused: the session is in plan mode, where only reading, searching and commands that are known \
    to change nothing can run. Put the change in your plan instead.";
const NO_READ_ONLY_SANDBOX: &str = "Refused: in plan mode a command needs a read-only sandbox, and none can run here. \
    Use `read`, `ls` and `ripgrep`.";
const TOO_LATE: &str = "The call was interrupted before it ran.";

/// Calls tools for one turn or one action.
pub(crate) struct Caller<'a> {
    pub(crate) tools: &'a Toolbox,
    pub(crate) host: &'a Host,
    pub(crate) cancel: CancellationToken,
    /// The subagents of the model that calls. An action has none.
    pub(crate) team: Option<&'a Team>,
}

impl Caller<'_> {
    pub(crate) fn may_use(&self, tool: &str) -> bool {
        self.tools.is_offered(tool, self.team.map_or(0, |team| team.depth))
    }

    /// Answers a call of the model; `None` if the turn was interrupted before it could run.
    pub(crate) async fn answer(&self, id: &str, name: &str, arguments: &str) -> Result<Option<ToolResult>> {
        let Some((call, checked)) = self.cancel.run_until_cancelled(self.check(id, name, arguments)).await else {
            return Ok(None);
        };
        let mut checked = match checked {
            Ok(checked) => checked,
            Err(reason) => return Ok(Some(self.skip(&call, Output::failure(&reason)).await)),
        };
        let instead = match self.cancel.run_until_cancelled(self.permit(&call)).await {
            Some(Verdict::Allow) => {
                checked.need_no_rule();
                None
            }
            Some(Verdict::AllowByRule) => None,
            Some(Verdict::AllowHunks(chosen)) => {
                checked.keep_hunks(chosen);
                None
            }
            Some(Verdict::AllowReadOnly) if self.tools.make_read_only(&mut checked).await => None,
            Some(Verdict::AllowReadOnly) => Some(Output::failure(NO_READ_ONLY_SANDBOX)),
            Some(Verdict::Held) => Some(Output::failure(Verdict::WHY_HELD)),
            Some(Verdict::Refuse) => Some(Output::failure(PLANNING)),
            Some(Verdict::Deny | Verdict::Review) => Some(Output::failure(DENIED)),
            Some(Verdict::Deferred { action }) => Some(Output::deferred(&action)),
            Some(Verdict::NotDeferred { why }) => Some(Output::failure(&why)),
            Some(Verdict::Expired) | None => return Ok(None),
        };
        if let Some(output) = instead {
            return Ok(Some(self.skip(&call, output).await));
        }
        self.host.tool_started(&call).await?;
        let result = self.run(&call, checked).await;
        self.host.tool_finished(result.clone()).await;
        Ok(Some(result))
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
            Verdict::Review
                if safety::vouches_for(call, &self.tools.limits.site, self.host).await
                    && self.host.mode().await != ApprovalMode::Plan =>
            {
                Verdict::Allow
            }
            Verdict::Review => self.host.permit(&Call { effect: Effect::Unsandboxed, ..call.clone() }).await,
            verdict => verdict,
        }
    }

    async fn check(&self, id: &str, name: &str, arguments: &str) -> (Call, Result<Checked, String>) {
        let checked = match self.may_use(name) {
            true => self.tools.check(name, arguments, self.host).await,
            false if self.tools.borrowed.rules_out(name) => Err(format!("You have no tool `{name}`.")),
            false => Err(format!("A subagent at your level has no tool `{name}`.")),
        };
        let described = checked.as_ref().map(Checked::describe).unwrap_or_default();
        (Call { id: id.to_owned(), name: name.to_owned(), arguments: arguments.to_owned(), ..described }, checked)
    }

    async fn run(&self, call: &Call, checked: Checked) -> ToolResult {
        if self.cancel.is_cancelled() {
            return Output::failure(TOO_LATE).into_result(call);
        }
        self.tools
            .run(checked, &Run { host: self.host, call, cancel: &self.cancel, team: self.team })
            .await
            .into_result(call)
    }

    async fn skip(&self, call: &Call, output: Output) -> ToolResult {
        let result = output.into_result(call);
        self.host.tool_skipped(call, result.clone()).await;
        result
    }
}
