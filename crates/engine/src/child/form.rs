//! The model's questions and an MCP server's forms as a card's questions, and a person's answers as values.

use std::collections::BTreeMap;

use jucode_protocol::{ApprovalRequest, Error, Question, QuestionOption, Result};
use serde_json::{Map, Value, json};

use super::json::{items, text};

/// Questions for a person, each under the key by which the engine wants its answer.
#[derive(Default)]
pub struct Form(Vec<Field>);

struct Field {
    key: String,
    question: Question,
    /// What each of the question's options stands for.
    values: Vec<Value>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Integer,
    Number,
    Choice,
    Choices,
}

impl Form {
    /// The model's questions, which take any text. One without an `id` has its own words as its key.
    pub fn of_questions(questions: &Value) -> Self {
        let mut form = Self::default();
        for asked in items(questions) {
            let option = |it: &Value| QuestionOption {
                label: text(&it["label"]).to_owned(),
                description: text(&it["description"]).to_owned(),
            };
            let question = Question {
                question: text(&asked["question"]).to_owned(),
                header: text(&asked["header"]).to_owned(),
                options: items(&asked["options"]).map(option).collect(),
                multi_select: asked["multiSelect"] == true,
            };
            let key = asked["id"].as_str().unwrap_or(&question.question).to_owned();
            form.add(Field { key, question, values: Vec::new(), kind: Kind::Text });
        }
        form
    }

    /// The fields of an MCP server's form.
    pub fn of_schema(schema: &Value) -> Self {
        let mut form = Self::default();
        for (key, property) in schema["properties"].as_object().into_iter().flatten() {
            let (labels, values): (Vec<_>, Vec<_>) =
                choices(property.get("items").unwrap_or(property)).into_iter().unzip();
            let kind = match property["type"].as_str() {
                Some("array") => Kind::Choices,
                _ if !values.is_empty() => Kind::Choice,
                Some("integer") => Kind::Integer,
                Some("number") => Kind::Number,
                _ => Kind::Text,
            };
            let (title, description) = (property["title"].as_str(), property["description"].as_str());
            let question = Question {
                question: description.or(title).unwrap_or(key).to_owned(),
                header: title.unwrap_or(key).to_owned(),
                options: labels.into_iter().map(|label| QuestionOption { label, description: String::new() }).collect(),
                multi_select: kind == Kind::Choices,
            };
            form.add(Field { key: key.clone(), question, values, kind });
        }
        form
    }

    /// An answer is found by its question's text, so no two may read the same.
    fn add(&mut self, mut field: Field) {
        if self.0.iter().any(|other| other.question.question == field.question.question) {
            field.question.question = format!("{} ({})", field.question.question, field.key);
        }
        self.0.push(field);
    }

    /// As a card shows them.
    pub fn questions(&self) -> Vec<Question> {
        self.0.iter().map(|field| field.question.clone()).collect()
    }

    /// The card on which an MCP server asks for this form, or for a visit to a page.
    pub fn elicitation_card(&self, server: &str, message: &str, url: Option<String>) -> ApprovalRequest {
        ApprovalRequest {
            name: "mcp_elicitation".to_owned(),
            summary: format!("{server}: {message}"),
            arguments: json!({ "server": server, "message": message }).to_string(),
            questions: self.questions(),
            // Clients make a link of it.
            url: url.filter(|url| url.starts_with("https://") || url.starts_with("http://")),
            ..ApprovalRequest::default()
        }
    }

    /// The values by key, without those whose answer is blank. Fails if an answer does not fit its field.
    pub fn fill(&self, answers: &BTreeMap<String, String>) -> Result<Map<String, Value>> {
        let answered = self.0.iter().filter_map(|field| Some((field, answers.get(&field.question.question)?)));
        let given = answered.filter(|(_, answer)| !answer.trim().is_empty());
        given.map(|(field, answer)| Ok((field.key.clone(), field.value_of(answer)?))).collect()
    }
}

impl Field {
    fn value_of(&self, answer: &str) -> Result<Value> {
        let (value, wanted) = match self.kind {
            Kind::Text => return Ok(json!(answer)),
            Kind::Integer => (answer.trim().parse::<i64>().ok().map(Value::from), "a whole number"),
            Kind::Number => (answer.trim().parse().ok().map(Value::Number), "a number"),
            Kind::Choice => (self.chosen(answer), "one of its options"),
            Kind::Choices => (self.all_chosen(answer), "some of its options"),
        };
        value.ok_or_else(|| Error::bad_request(format!("the answer to `{}` must be {wanted}", self.question.question)))
    }

    fn chosen(&self, label: &str) -> Option<Value> {
        let at = self.question.options.iter().position(|option| option.label == label)?;
        self.values.get(at).cloned()
    }

    /// The labels are joined by a comma, and may hold one themselves.
    fn all_chosen(&self, answer: &str) -> Option<Value> {
        let (mut values, mut parts) = (Vec::new(), Vec::new());
        for part in answer.split(", ") {
            parts.push(part);
            if let Some(value) = self.chosen(&parts.join(", ")) {
                values.push(value);
                parts.clear();
            }
        }
        parts.is_empty().then_some(Value::Array(values))
    }
}

/// The labels and values that a property offers, in any of the ways in which a schema lists them.
fn choices(property: &Value) -> Vec<(String, Value)> {
    if property["type"] == "boolean" {
        return vec![("Yes".to_owned(), json!(true)), ("No".to_owned(), json!(false))];
    }
    let titled = items(&property["oneOf"]).chain(items(&property["anyOf"])).map(|it| (it.get("title"), &it["const"]));
    let plain = items(&property["enum"]).enumerate().map(|(at, value)| (property["enumNames"].get(at), value));
    titled
        .chain(plain)
        .map(|(title, value)| (label(title.filter(|title| !title.is_null()).unwrap_or(value)), value.clone()))
        .collect()
}

fn label(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_become_the_values_that_they_stand_for() {
        let toppings = json!({"anyOf": [{"const": "sp", "title": "Salt, pepper"}, {"const": "o", "title": "Oil"}]});
        let form = Form::of_schema(&json!({"properties": {
            "with": {"type": "array", "title": "Pick", "items": toppings},
            "size": {"type": "string", "title": "Pick", "enum": ["s", "l"], "enumNames": ["Small", "Large"]},
            "tip": {"type": "number"},
        }}));
        let answers = [("Pick", "Oil, Salt, pepper"), ("Pick (size)", "Large"), ("tip", " ")];
        let filled = form.fill(&answers.map(|(question, answer)| (question.to_owned(), answer.to_owned())).into());
        assert_eq!(Value::Object(filled.unwrap()), json!({"with": ["o", "sp"], "size": "l"}));
    }
}
