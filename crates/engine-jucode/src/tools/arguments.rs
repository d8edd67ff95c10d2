//! Reads a call's arguments, forgiving the slips that leave no doubt and explaining the rest.

use jucode_protocol::text::mend_json;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(super) fn parse<T: DeserializeOwned>(arguments: &str) -> Result<T, String> {
    let json = mend_json(if arguments.trim().is_empty() { "{}" } else { arguments });
    let value: Value = serde_json::from_str(&json).map_err(|error| format!("they are not valid JSON: {error}"))?;
    if !value.is_object() {
        return Err("they must be a JSON object".to_owned());
    }
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// A number that is not negative, which models also write in quotes.
pub(super) fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
    let number = match Value::deserialize(deserializer)? {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        other => other.as_f64(),
    };
    let valid = number.filter(|number| number.is_finite() && *number >= 0.0);
    valid.map(Some).ok_or_else(|| D::Error::custom("expected a number that is not negative"))
}

/// As [`amount`], without its fraction.
pub(super) fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u64>, D::Error> {
    Ok(amount(deserializer)?.map(|number| number as u64))
}

/// True or false, which models also write in quotes.
pub(super) fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let flag = match Value::deserialize(deserializer)? {
        Value::Null => Some(false),
        Value::String(text) => text.trim().to_lowercase().parse().ok(),
        other => other.as_bool(),
    };
    flag.ok_or_else(|| D::Error::custom("expected true or false"))
}

/// An array, which models also write as JSON inside a string.
pub(super) fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Vec<T>, D::Error> {
    let value = match Value::deserialize(deserializer)? {
        Value::String(json) => serde_json::from_str(&json).map_err(|_| D::Error::custom("expected an array"))?,
        other => other,
    };
    serde_path_to_error::deserialize(value).map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Sample {
        #[serde(deserialize_with = "count")]
        limit: Option<u64>,
        #[serde(deserialize_with = "list")]
        names: Vec<String>,
    }

    #[test]
    fn slips_that_leave_no_doubt_are_forgiven() {
        let expected = Sample { limit: Some(3), names: vec!["a".into()] };
        assert_eq!(parse(r#"{"limit": "3", "names": "[\"a\"]", "extra": 1}"#), Ok(expected));
        assert_eq!(parse(r#"{"limit": null}"#), Ok(Sample::default()));
        assert_eq!(parse(""), Ok(Sample::default()));
    }

    #[test]
    fn errors_name_the_field() {
        let error = |arguments| parse::<Sample>(arguments).unwrap_err();
        assert_eq!(error(r#"{"limit": -1}"#), "limit: expected a number that is not negative");
        assert!(error(r#"{"names": ["a", 2]}"#).starts_with("names: [1]: invalid type"));
        assert!(error(r#"{"limit": "#).contains("not valid JSON"));
        assert_eq!(error("[1]"), "they must be a JSON object");
    }
}
