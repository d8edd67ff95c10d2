//! Finds the arguments of a tool whose schema allows exactly one value. In any doubt, the model writes them.

use serde_json::{Map, Value};

/// Keywords that constrain nothing.
const ANNOTATIONS: [&str; 8] =
    ["title", "description", "default", "examples", "deprecated", "$schema", "$id", "$comment"];

pub(super) fn arguments(schema: &Value) -> Option<Value> {
    only_value(schema).filter(Value::is_object)
}

fn only_value(schema: &Value) -> Option<Value> {
    let keywords = schema.as_object()?;
    let (value, understood): (_, &[&str]) = match (keywords.get("const"), keywords.get("enum"), &schema["type"]) {
        (Some(value), None, _) => (value.clone(), &["const"]),
        (None, Some(Value::Array(values)), _) if values.len() == 1 => (values.first()?.clone(), &["enum"]),
        (None, None, kind) if kind == "null" => (Value::Null, &[]),
        (None, None, kind) if kind == "object" => {
            (only_object(keywords)?, &["properties", "required", "additionalProperties"])
        }
        _ => return None,
    };
    let is_met = |(keyword, wanted): (&String, &Value)| match keyword.as_str() {
        "type" => is_of_type(&value, wanted),
        other => understood.contains(&other) || ANNOTATIONS.contains(&other),
    };
    keywords.iter().all(is_met).then_some(value)
}

/// An object that is closed, and all of whose fields are required and fixed.
fn only_object(keywords: &Map<String, Value>) -> Option<Value> {
    let (no_fields, no_names) = (Map::new(), Vec::new());
    let fields = keywords.get("properties").map_or(Some(&no_fields), Value::as_object)?;
    let required = keywords.get("required").map_or(Some(&no_names), Value::as_array)?;
    let is_closed = keywords.get("additionalProperties") == Some(&Value::Bool(false));
    let all_known = required.iter().all(|name| name.as_str().is_some_and(|name| fields.contains_key(name)));
    let field = |(name, schema): (&String, &Value)| {
        required.iter().any(|required| required == name).then_some((name.clone(), only_value(schema)?))
    };
    fields.iter().map(field).collect::<Option<Map<_, _>>>().filter(|_| is_closed && all_known).map(Value::Object)
}

fn is_of_type(value: &Value, kind: &Value) -> bool {
    match kind.as_str() {
        Some("null") => value.is_null(),
        Some("boolean") => value.is_boolean(),
        Some("integer") => value.is_i64() || value.is_u64(),
        Some("number") => value.is_number(),
        Some("string") => value.is_string(),
        Some("array") => value.is_array(),
        Some("object") => value.is_object(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn closed(properties: Value, required: Value) -> Value {
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    }

    #[test]
    fn constants_single_choices_nulls_and_closed_objects_are_fixed() {
        assert_eq!(arguments(&json!({"type": "object", "additionalProperties": false})), Some(json!({})));
        let fields = json!({
            "a": {"const": 1, "description": "one"},
            "b": {"type": "string", "enum": ["x"]},
            "c": {"type": "null"},
            "d": closed(json!({"e": {"const": [true]}}), json!(["e"])),
        });
        let expected = json!({"a": 1, "b": "x", "c": null, "d": {"e": [true]}});
        assert_eq!(arguments(&closed(fields, json!(["a", "b", "c", "d"]))), Some(expected));
    }

    #[test]
    fn anything_free_optional_unknown_or_contradictory_is_left_to_the_model() {
        let required = |field: Value| closed(json!({"a": field}), json!(["a"]));
        for schema in [
            json!({"type": "object", "properties": {}}),
            json!({"const": 1}),
            closed(json!({"a": {"const": 1}}), json!([])),
            closed(json!({}), json!(["a"])),
            required(json!({"type": "string", "default": "x"})),
            required(json!({"enum": [1, 2]})),
            required(json!({"enum": [1], "const": 2})),
            required(json!({"const": 1, "type": "string"})),
            required(json!({"const": 1, "minimum": 2})),
            required(json!({"$ref": "#/$defs/a"})),
            required(json!(true)),
            json!({"type": "object", "additionalProperties": false, "patternProperties": {"^x": {}}}),
        ] {
            assert_eq!(arguments(&schema), None, "{schema}");
        }
    }
}
