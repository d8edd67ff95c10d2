//! What a tool gives: a card for people and leaner text for the model.

use jucode_config::redact;
use jucode_engine::{Call, Image, ToolResult, ToolStatus};
use serde_json::{Value, json};

pub(crate) struct Output {
    pub(super) card: Value,
    pub(super) for_model: String,
    pub(super) status: ToolStatus,
    pub(super) exit_code: Option<i32>,
    pub(super) artifact: Option<String>,
    /// Only if a command's two streams were both saved.
    pub(super) stderr_artifact: Option<String>,
    pub(super) images: Vec<Image>,
}

impl Output {
    pub(super) fn new(card: Value, for_model: String) -> Self {
        let (exit_code, artifact, stderr_artifact, images) = Default::default();
        Self { card, for_model, status: ToolStatus::Ok, exit_code, artifact, stderr_artifact, images }
    }

    pub(crate) fn failure(reason: &str) -> Self {
        Self { status: ToolStatus::Error, ..Self::new(json!({"error": reason}), format!("Error: {reason}")) }
    }

    /// A call that waits for a person, which is no failure.
    pub(crate) fn deferred(action: &str) -> Self {
        let message = format!(
            "This call has not run: it awaits the user's confirmation as deferred action {action}. Do not repeat it. \
             Go on with what does not depend on it; its outcome will arrive as a message."
        );
        Self::new(json!({"deferred": true, "action": action, "message": message}), message)
    }

    /// Adds a last line for the model, in brackets to set it apart from the output.
    pub(super) fn noting(mut self, note: Option<impl AsRef<str>>) -> Self {
        if let Some(note) = note {
            let separator = if self.for_model.is_empty() || self.for_model.ends_with('\n') { "" } else { "\n" };
            self.for_model.extend([separator, "[", note.as_ref(), "]"]);
        }
        self
    }

    pub(crate) fn into_result(self, call: &Call) -> ToolResult {
        ToolResult {
            target: String::new(),
            call_id: call.id.clone(),
            tool: call.name.clone(),
            status: self.status,
            text: redact(&self.card.to_string()).into_owned(),
            for_model: Some(redact(&self.for_model).into_owned()),
            exit_code: self.exit_code,
            full_output: self.artifact,
            full_stderr: self.stderr_artifact,
            images: self.images,
        }
    }
}
