//! The model's questions and an MCP server's forms as a card's questions, and the answers in the form each wants.

use std::collections::BTreeMap;

use jucode_protocol::{Error, Question, QuestionOption, Result};
use serde_json::{Map, Value, json};

#[derive(Default)]
pub(crate) struct Form(Vec<Field>);

struct Field {
    key: String,
    question: Question,
    /// What each of the question's options stands for.
    values: Vec<Value>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A question of the model's, which takes any text.
    Asked,
    Text,
    Integer,
    Number,
    Choice,
    Choices,
}

impl Form {
    pub(crate) fn of_questions(questions: &Value) -> Option<Self> {
        let mut form = Self::default();
        for asked in questions.as_array()? {
            let option =
                |it: &Value| QuestionOption { label: text(&it["label"]), description: text(&it["description"]) };
            let options = list(&asked["options"]).map(option).collect();
            let question = Question {
                question: text(&asked["question"]),
                header: text(&asked["header"]),
                options,
                multi_select: false,
            };
            form.add(Field { key: asked["id"].as_str()?.to_owned(), question, values: Vec::new(), kind: Kind::Asked });
        }
        Some(form)
    }

    pub(crate) fn of_schema(schema: &Value) -> Self {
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

    pub(crate) fn questions(&self) -> Vec<Question> {
        self.0.iter().map(|field| field.question.clone()).collect()
    }

    /// A question with a blank answer is left out.
    pub(crate) fn fill(&self, answers: &BTreeMap<String, String>) -> Result<Map<String, Value>> {
        let answered = self.0.iter().filter_map(|field| Some((field, answers.get(&field.question.question)?)));
        let given = answered.filter(|(_, answer)| !answer.trim().is_empty());
        given.map(|(field, answer)| Ok((field.key.clone(), field.value_of(answer)?))).collect()
    }
}

impl Field {
    fn value_of(&self, answer: &str) -> Result<Value> {
        let (value, wanted) = match self.kind {
            Kind::Asked => return Ok(json!({ "answers": [answer] })),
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
    let titled = list(&property["oneOf"]).chain(list(&property["anyOf"])).map(|it| (it.get("title"), &it["const"]));
    let plain = list(&property["enum"]).enumerate().map(|(at, value)| (property["enumNames"].get(at), value));
    titled.chain(plain).map(|(title, value)| (text(title.unwrap_or(value)), value.clone())).collect()
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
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
