//! Reads an engine's JSON leniently, since its shape changes from one version to the next.

use std::slice;

use serde_json::Value;

/// Empty if it is no string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// None if it is no list.
pub fn items(value: &Value) -> slice::Iter<'_, Value> {
    value.as_array().map_or_else(Default::default, |list| list.iter())
}

/// The first of these fields that is a string with something in it.
pub fn first_text<'a>(object: &'a Value, fields: &[&str]) -> Option<&'a str> {
    fields.iter().map(|field| text(&object[field])).find(|found| !found.is_empty())
}

/// The object that a text begins with, as a lent tool's answer does whatever an engine has made of its images.
pub fn leading_object(text: &str) -> Option<Value> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok().filter(Value::is_object)
}
