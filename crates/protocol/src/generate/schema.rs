//! The JSON Schema of both directions.

use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use crate::{Access, Event, Frame, Op, PROTOCOL, SessionId, table};

pub(super) struct Schema {
    /// Requests are described as they are read, frames as they are written.
    requests: SchemaGenerator,
    replies: SchemaGenerator,
    ops: Map<String, Value>,
    frames: Map<String, Value>,
}

impl Default for Schema {
    fn default() -> Self {
        Self {
            requests: SchemaSettings::draft2020_12().for_deserialize().into_generator(),
            replies: SchemaSettings::draft2020_12().for_serialize().into_generator(),
            ops: Map::new(),
            frames: Map::new(),
        }
    }
}

impl Schema {
    pub(super) fn op<O: Op + JsonSchema>(&mut self, access: Access, doc: &str) {
        let mut schema = tagged(O::json_schema(&mut self.requests).into(), "op", O::NAME);
        let notes = schema["description"].as_str().map(|notes| format!(" {notes}")).unwrap_or_default();
        schema["description"] = format!("{doc}{notes}").into();
        schema["x-access"] = format!("{access:?}").to_lowercase().into();
        schema["x-reply"] = O::Reply::TYPE.into();
        if table::needs_socket(O::NAME) {
            schema["x-socket"] = true.into();
        }
        self.ops.insert(O::NAME.into(), schema);
    }

    pub(super) fn frame<F: Frame + JsonSchema>(&mut self) {
        self.frames.insert(F::TYPE.into(), tagged(F::json_schema(&mut self.replies).into(), "type", F::TYPE));
    }

    pub(super) fn finish(mut self) -> Value {
        let mut event: Value = Event::json_schema(&mut self.replies).into();
        event["properties"] = json!({"session": self.replies.subschema_for::<SessionId>(), "seq": {"type": "integer"}});
        event["required"] = json!(["session"]);

        let mut definitions = self.replies.take_definitions(true);
        definitions.extend(self.requests.take_definitions(true));
        definitions.sort_keys();
        let mut any = Vec::new();
        for (prefix, schemas) in [("op", self.ops), ("frame", self.frames)] {
            for (name, schema) in schemas {
                any.push(json!({"$ref": format!("#/$defs/{prefix}.{name}")}));
                definitions.insert(format!("{prefix}.{name}"), schema);
            }
        }
        any.push(json!({"$ref": "#/$defs/event"}));
        definitions.insert("event".into(), event);
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": format!("JuCode protocol {PROTOCOL}"),
            "description": "Any frame: a client's op, a daemon's frame or a session's event.",
            "anyOf": any,
            "$defs": definitions,
        })
    }
}

pub(super) fn tagged(mut schema: Value, tag: &str, name: &str) -> Value {
    schema["properties"][tag] = json!({"const": name});
    let mut required = schema["required"].as_array().cloned().unwrap_or_default();
    required.insert(0, tag.into());
    schema["required"] = required.into();
    schema
}
