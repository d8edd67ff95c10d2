//! Changes a file of settings and leaves the rest of it as it was.

use std::path::PathBuf;

use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use parking_lot::Mutex;
use serde_json::Value;

use crate::document::{Document, same_name};
use crate::{Config, Error, Home};

/// Two saves at once would each start from the old file, and one would be lost.
static SAVING: Mutex<()> = Mutex::new(());

impl Config {
    /// Sets top-level keys, or removes those given as null, and keeps other keys, order and comments (blocking).
    pub fn save<K: AsRef<str>>(home: &Home, changes: impl IntoIterator<Item = (K, Value)>) -> Result<(), Error> {
        save(home, home.config(), changes)
    }
}

pub(crate) fn save<K: AsRef<str>>(
    home: &Home,
    path: PathBuf,
    changes: impl IntoIterator<Item = (K, Value)>,
) -> Result<(), Error> {
    let apply = |settings: &CstObject| {
        changes.into_iter().for_each(|(name, value)| change(settings, name.as_ref(), value));
        true
    };
    edit(home, path, apply).map(drop)
}

/// Lets `apply` change the file's top-level object, and saves the file if it says that it did.
pub(crate) fn edit(home: &Home, path: PathBuf, apply: impl FnOnce(&CstObject) -> bool) -> Result<bool, Error> {
    let _saving = SAVING.lock();
    let document = Document::open(path.clone())?;
    let unsaved = |cause: &dyn ToString| Error::Unsaved { path: path.clone(), cause: cause.to_string() };
    document.read(|_| Ok(()))?;
    if !document.is_faithful {
        return Err(unsaved(&"some of its text would be lost; save it as UTF-8 first"));
    }
    let root = CstRootNode::parse(&document.text, &Default::default()).map_err(|error| unsaved(error.kind()))?;
    if !apply(&root.object_value_or_set()) {
        return Ok(false);
    }
    jucode_store::create_private_dir(&home.root()).map_err(|error| unsaved(&error))?;
    jucode_store::write_atomic(&document.path, root.to_string().as_bytes()).map_err(|error| unsaved(&error))?;
    Ok(true)
}

pub(crate) fn change(settings: &CstObject, name: &str, value: Value) {
    let mut entries = settings.properties();
    entries.retain(|entry| entry.decoded_name().is_some_and(|known| same_name(&known, name)));
    let mut entries = entries.into_iter();
    if !value.is_null() {
        match entries.next() {
            Some(entry) => entry.set_value(input(value)),
            None => drop(settings.append(name, input(value))),
        }
    }
    entries.for_each(|entry| entry.remove());
}

pub(crate) fn input(value: Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text),
        Value::Array(items) => CstInputValue::Array(items.into_iter().map(input).collect()),
        Value::Object(map) => CstInputValue::Object(map.into_iter().map(|(key, item)| (key, input(item))).collect()),
    }
}
