//! JSON files that people edit too. A change keeps their comments, their order and the keys that we don't know.

use std::{fs, io, path::Path};

use jsonc_parser::{
    cst::{CstInputValue, CstObject, CstRootNode},
    errors::ParseError,
};
use jucode_protocol::{Error, Result};
use jucode_store::encoding::Spelling;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A file's text, or `None` if there is no file.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(jucode_store::Error::io("read", path)(error).into()),
        Ok(bytes) if bytes.is_empty() => Ok(Some(String::new())),
        Ok(bytes) => match Spelling::decode_exactly(&bytes) {
            Some((_, text)) => Ok(Some(text)),
            None => Err(Error::bad_request("it is not text; save it as UTF-8")),
        },
    }
}

/// `null` for a text without a value.
pub(crate) fn parse(text: &str) -> Result<Value> {
    jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(not_json)
}

pub(crate) fn parse_for_editing(text: &str) -> Result<CstRootNode> {
    CstRootNode::parse(text, &Default::default()).map_err(not_json)
}

fn not_json(error: ParseError) -> Error {
    Error::bad_request(format!("line {}: {}", error.line_display(), error.kind().to_string().to_lowercase()))
}

/// An error names the field.
pub(crate) fn typed<T: DeserializeOwned>(value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| Error::bad_request(error.to_string()))
}

/// Says which file an error is about.
pub(crate) fn in_file(name: &'static str) -> impl Fn(Error) -> Error {
    move |error| Error { message: format!("{name}: {error}"), ..error }
}

pub(crate) fn set(object: &CstObject, key: &str, value: &Value) {
    remove_but(object, key, 1);
    match object.get(key) {
        Some(entry) => entry.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

pub(crate) fn remove(object: &CstObject, key: &str) {
    remove_but(object, key, 0);
}

/// A key may be there twice.
fn remove_but(object: &CstObject, key: &str, kept: usize) {
    let entries = object.properties().into_iter().filter(|entry| entry.decoded_name().as_deref() == Some(key));
    entries.skip(kept).for_each(|entry| entry.remove());
}

pub(crate) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.iter().map(|(key, item)| (key.clone(), input(item))).collect()),
    }
}
