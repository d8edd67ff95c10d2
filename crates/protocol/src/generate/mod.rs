//! Generates the JSON Schema, OpenAPI, the TypeScript types and the op reference, and fails when the committed ones differ.

mod openapi;
mod reference;
mod schema;
mod typescript;

use std::{fs, path::Path};

use schemars::JsonSchema;
use ts_rs::TS;

use crate::{Access, Frame, Op, table};

/// Collects what the table declares.
#[derive(Default)]
pub(crate) struct Description {
    schema: schema::Schema,
    typescript: typescript::TypeScript,
}

impl Description {
    pub(crate) fn op<O: Op + JsonSchema + TS + 'static>(&mut self, access: Access, doc: &str) {
        self.schema.op::<O>(access, doc.trim());
        self.typescript.op::<O>(doc.trim());
    }

    pub(crate) fn frame<F: Frame + JsonSchema + TS>(&mut self) {
        self.schema.frame::<F>();
        self.typescript.frame::<F>();
    }
}

#[test]
fn generated_files_are_current() {
    let mut description = Description::default();
    table::describe_ops(&mut description);
    table::describe_frames(&mut description);
    let schema = description.schema.finish();
    let files = [
        ("generated/schema.json", format!("{schema:#}\n")),
        ("generated/openapi.json", format!("{:#}\n", openapi::render(&schema))),
        ("generated/protocol.ts", description.typescript.finish()),
        ("../../docs/ops.md", reference::render(&schema)),
    ];
    for (name, content) in files {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        let is_current = || fs::read_to_string(&path).is_ok_and(|old| old == content);
        // A file that is only touched would still start the builds that read it.
        if std::env::var_os("JUCODE_REGENERATE").is_some() && !is_current() {
            fs::write(&path, &content).unwrap();
        }
        assert!(is_current(), "{name} is stale: run scripts/generate");
    }
}
