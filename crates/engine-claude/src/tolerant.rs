//! Reads typed values out of JSON whose shape changes from one version of Claude Code to the next.

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::{Path, Segment};

/// A value with more bad fields than this is read as empty.
const BAD_FIELDS: usize = 64;

/// Reads a struct whose fields all have defaults. A field of the wrong type counts as absent.
pub(crate) fn read<T: DeserializeOwned + Default>(mut value: Value) -> T {
    for _ in 0..BAD_FIELDS {
        match serde_path_to_error::deserialize(&value) {
            Ok(typed) => return typed,
            Err(error) if remove(&mut value, error.path()).is_some() => {}
            Err(_) => break,
        }
    }
    T::default()
}

fn remove(mut value: &mut Value, path: &Path) -> Option<Value> {
    let mut segments = path.iter();
    let last = segments.next_back()?;
    for segment in segments {
        value = match segment {
            Segment::Map { key } => value.get_mut(key)?,
            Segment::Seq { index } => value.get_mut(index)?,
            _ => return None,
        };
    }
    match (value, last) {
        (Value::Object(fields), Segment::Map { key }) => fields.shift_remove(key),
        (Value::Array(items), Segment::Seq { index }) if *index < items.len() => Some(items.remove(*index)),
        _ => None,
    }
}

/// Takes a field out of what may not even be an object.
pub(crate) fn take(value: &mut Value, field: &str) -> Value {
    value.get_mut(field).map(Value::take).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    #[derive(Debug, Default, PartialEq, Deserialize)]
    #[serde(default)]
    struct Sample {
        name: String,
        sizes: Vec<u8>,
        inner: Option<Box<Sample>>,
    }

    #[test]
    fn only_the_bad_fields_are_lost() {
        let read: Sample = super::read(json!({"name": null, "sizes": [1, "x", 3], "inner": {"name": "a", "sizes": 7}}));
        let inner = Some(Box::new(Sample { name: "a".into(), ..Sample::default() }));
        assert_eq!(read, Sample { name: String::new(), sizes: vec![1, 3], inner });
        assert_eq!(super::read::<Sample>(json!("text")), Sample::default());
    }
}
