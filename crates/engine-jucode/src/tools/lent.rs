//! The tools that the host lends: an agent's own, and those of the notebook.

use std::sync::Arc;

use jucode_engine::{Effect, Lent, LentCall, cell_tool};
use jucode_models::ToolSpec;
use jucode_protocol::{Language, SessionId};

use super::{Checked, Output, Task, parse};

/// What one session was lent.
pub(crate) struct Borrowed {
    pub(crate) lent: Option<Arc<dyn Lent>>,
    /// Those that have a kernel.
    pub(crate) languages: Vec<Language>,
    pub(crate) session: SessionId,
}

impl Borrowed {
    /// What follows the system prompt in this turn.
    pub(crate) async fn prompt(&self) -> String {
        match &self.lent {
            Some(lent) => format!("\n{}", lent.prompt().await),
            None => String::new(),
        }
    }

    /// Whether the session has only lent tools, and this is none of them.
    pub(crate) fn rules_out(&self, name: &str) -> bool {
        self.lent.iter().any(|lent| lent.are_the_only_tools() && lent.tools().iter().all(|tool| tool.name != name))
    }

    pub(super) fn definitions(&self) -> impl Iterator<Item = ToolSpec> {
        let agents = self.lent.iter().flat_map(|lent| lent.tools()).cloned();
        let all = agents.chain(self.languages.iter().copied().map(cell_tool));
        all.map(|tool| ToolSpec { name: tool.name, description: tool.description, schema: tool.parameters })
    }

    /// `None` if no lent tool has this name.
    pub(super) fn check(&self, name: &str, arguments: &str) -> Option<Result<Checked, String>> {
        let lent = self.lent.as_ref().filter(|lent| lent.tools().iter().any(|tool| tool.name == name))?;
        Some(parse(name, arguments).map(|arguments| {
            let call = LentCall { session: self.session.clone(), tool: name.to_owned(), arguments };
            let preview = lent.preview(&call);
            let effect = if preview.side_effects { Effect::Internal } else { Effect::Read };
            Checked { summary: preview.summary, effect, task: Task::Lent(lent.clone(), call) }
        }))
    }
}

pub(super) async fn run(lent: &dyn Lent, call: LentCall) -> Result<Output, String> {
    let answer = lent.call(call).await?;
    let for_model = answer.to_string();
    Ok(Output::new(answer, for_model))
}
