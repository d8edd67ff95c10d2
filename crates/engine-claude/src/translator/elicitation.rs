//! An MCP server's question: a page to open, or a form whose fields become a card's questions.

use jucode_engine::{Answer, Ask};
use jucode_protocol::{ApprovalRequest, Question, QuestionOption};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Claude, approvals::Card};
use crate::tolerant::{items, text};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Elicitation {
    mcp_server_name: String,
    message: String,
    url: Option<String>,
    requested_schema: Value,
}

struct Field<'a> {
    name: &'a str,
    schema: &'a Value,
    /// Unique in the form.
    question: String,
}

impl Claude {
    pub(super) fn ask_elicitation(&mut self, id: Value, request: Elicitation) {
        let server = &request.mcp_server_name;
        let card = ApprovalRequest {
            name: "mcp_elicitation".to_owned(),
            summary: format!("{server}: {}", request.message),
            arguments: json!({"server": server, "message": request.message}).to_string(),
            questions: request.fields().iter().map(Field::question).collect(),
            // Clients make a link of it.
            url: request.url.clone().filter(|url| url.starts_with("https://") || url.starts_with("http://")),
            ..ApprovalRequest::default()
        };
        self.open_card(id, Ask { card, for_person: true }, Card::Elicitation(request));
    }
}

impl Elicitation {
    pub(super) fn response(&self, answer: Answer) -> Value {
        match answer {
            Answer::Allow { .. } if self.url.is_some() => json!({"action": "accept"}),
            Answer::Allow { answers, .. } => {
                let filled = |field: Field<'_>| {
                    let answer = answers.get(&field.question).filter(|answer| !answer.is_empty())?;
                    Some((field.name.to_owned(), field.value(answer)))
                };
                json!({"action": "accept", "content": self.fields().into_iter().filter_map(filled).collect::<Map<_, _>>()})
            }
            Answer::Deny => json!({"action": "decline"}),
            Answer::Expired => json!({"action": "cancel"}),
        }
    }

    fn fields(&self) -> Vec<Field<'_>> {
        let mut fields: Vec<Field> = Vec::new();
        for (name, schema) in self.requested_schema["properties"].as_object().into_iter().flatten() {
            let words = schema["title"].as_str().or(schema["description"].as_str()).unwrap_or(name);
            let taken = fields.iter().any(|field| field.question == words);
            fields.push(Field {
                name,
                schema,
                question: if taken { format!("{words} ({name})") } else { words.into() },
            });
        }
        fields
    }
}

impl Field<'_> {
    fn question(&self) -> Question {
        let option = |(label, _)| QuestionOption { label, description: String::new() };
        Question {
            question: self.question.clone(),
            header: self.name.to_owned(),
            options: self.choices().into_iter().map(option).collect(),
            multi_select: self.schema["type"] == "array",
        }
    }

    /// Each label with the value that it stands for.
    fn choices(&self) -> Vec<(String, Value)> {
        if self.schema["type"] == "boolean" {
            return vec![("Yes".to_owned(), true.into()), ("No".to_owned(), false.into())];
        }
        let schema = self.schema.get("items").unwrap_or(self.schema);
        let plain = items(&schema["enum"]).enumerate().map(|(at, value)| (&schema["enumNames"][at], value));
        let titled = items(&schema["oneOf"]).chain(items(&schema["anyOf"])).map(|it| (&it["title"], &it["const"]));
        let choice = |(title, value): (&Value, &Value)| {
            (title.as_str().or(value.as_str()).map_or_else(|| value.to_string(), str::to_owned), value.clone())
        };
        plain.chain(titled).map(choice).collect()
    }

    /// An answer that does not fit the field's type stays text, for the server to refuse.
    fn value(&self, answer: &str) -> Value {
        let choices = self.choices();
        let chosen = |answer: &str| choices.iter().find(|(label, _)| label == answer).map(|(_, value)| value.clone());
        let value = match text(self.schema, "type") {
            "array" => Some(match chosen(answer) {
                Some(only) => json!([only]),
                None => answer.split(", ").map(|part| chosen(part).unwrap_or_else(|| part.into())).collect(),
            }),
            "boolean" | "integer" | "number" => chosen(answer).or_else(|| serde_json::from_str(answer).ok()),
            _ => chosen(answer),
        };
        value.unwrap_or_else(|| answer.into())
    }
}
