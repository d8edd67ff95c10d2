//! Reads a server's tool list. One bad tool costs only itself.

use std::sync::Arc;

use jucode_config::McpSettings;
use jucode_protocol::text::head;
use serde_json::{Map, Value, json};

const MAX_NAME_BYTES: usize = 256;
const MAX_DESCRIPTION_BYTES: usize = 8 * 1024;
const MAX_SCHEMA_BYTES: usize = 64 * 1024;

#[derive(Debug, PartialEq)]
pub(crate) struct Tool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) schema: Value,
    pub(crate) read_only: bool,
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Listing {
    pub(crate) tools: Vec<Arc<Tool>>,
    left_out: usize,
}

impl Listing {
    pub(crate) fn add(&mut self, row: &Value, settings: &McpSettings) {
        match read(row, settings).filter(|tool| self.tools.iter().all(|known| known.name != tool.name)) {
            Some(tool) => self.tools.push(Arc::new(tool)),
            None => self.left_out += 1,
        }
    }

    pub(crate) fn complaint(&self) -> Option<String> {
        let count = self.left_out;
        (count > 0).then(|| format!("left out {count} of its tools: no name of its own, or a schema over 64 KiB"))
    }
}

fn read(row: &Value, settings: &McpSettings) -> Option<Tool> {
    let name = row["name"].as_str().filter(|name| (1..=MAX_NAME_BYTES).contains(&name.len()))?;
    let description = settings.mask(row["description"].as_str().or(row["title"].as_str()).unwrap_or_default());
    let schema = acceptable(row["inputSchema"].as_object().cloned().unwrap_or_default());
    (schema.to_string().len() <= MAX_SCHEMA_BYTES).then(|| Tool {
        name: name.to_owned(),
        description: head(&description, MAX_DESCRIPTION_BYTES).to_owned(),
        schema,
        read_only: row["annotations"]["readOnlyHint"] == true,
    })
}

/// The server's schema, but for what makes providers refuse the whole request: at the top they want a plain object.
fn acceptable(mut schema: Map<String, Value>) -> Value {
    let mut properties = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for alternatives in ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema.shift_remove(key)) {
        let alternatives = alternatives.as_array().into_iter().flatten();
        for (name, property) in alternatives.filter_map(|it| it["properties"].as_object()).flatten() {
            match properties.get_mut(name) {
                Some(known) if known == property => {}
                Some(known) => allow_too(known, property),
                None => drop(properties.insert(name.clone(), property.clone())),
            }
        }
    }
    // Servers in Go write `null` for an empty list.
    schema.retain(|key, value| !matches!(key.as_str(), "enum" | "not") && (key != "required" || value.is_array()));
    schema.insert("type".to_owned(), "object".into());
    schema.insert("properties".to_owned(), properties.into());
    schema.into()
}

fn allow_too(known: &mut Value, other: &Value) {
    match known.get_mut("anyOf").and_then(Value::as_array_mut) {
        Some(alternatives) => alternatives.push(other.clone()),
        None => *known = json!({"anyOf": [known.take(), other]}),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_changes_only_where_providers_would_refuse_it() {
        let check = |given: Value| acceptable(given.as_object().unwrap().clone());
        let own =
            json!({"type": "object", "properties": {"a": {"oneOf": [{"$ref": "#/$defs/b"}]}}, "$defs": {"b": {}}});
        assert_eq!(check(own.clone()), own);
        assert_eq!(check(json!({})), json!({"type": "object", "properties": {}}));
        assert_eq!(check(json!({"required": null, "not": {"required": ["a"]}, "enum": [{}]})), check(json!({})));
        assert_eq!(check(json!({"required": ["a"]}))["required"], json!(["a"]));
        let either =
            json!({"oneOf": [{"properties": {"k": {"const": 1}, "a": {}}}, {"properties": {"k": {"const": 2}}}]});
        assert_eq!(
            check(either),
            json!({"type": "object", "properties": {"k": {"anyOf": [{"const": 1}, {"const": 2}]}, "a": {}}})
        );
    }
}
