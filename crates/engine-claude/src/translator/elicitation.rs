//! An MCP server's question: a page to open, or a form to fill in.

use jucode_engine::{Answer, Ask, child::Form};
use jucode_protocol::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, approvals::Card};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Elicitation {
    mcp_server_name: String,
    message: String,
    url: Option<String>,
    requested_schema: Value,
}

impl Claude {
    pub(super) fn ask_elicitation(&mut self, id: Value, request: Elicitation) {
        let card = request.form().elicitation_card(&request.mcp_server_name, &request.message, request.url.clone());
        self.open_card(id, Ask { card, for_person: true }, Card::Elicitation(request));
    }
}

impl Elicitation {
    pub(super) fn response(&self, answer: Answer) -> Result<Value> {
        Ok(match answer {
            Answer::Allow { .. } if self.url.is_some() => json!({"action": "accept"}),
            Answer::Allow { answers, .. } => json!({"action": "accept", "content": self.form().fill(&answers)?}),
            Answer::Deny => json!({"action": "decline"}),
            Answer::Expired => json!({"action": "cancel"}),
        })
    }

    fn form(&self) -> Form {
        Form::of_schema(&self.requested_schema)
    }
}
