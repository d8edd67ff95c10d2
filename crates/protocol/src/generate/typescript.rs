//! The TypeScript types, in one module.

use std::collections::BTreeMap;

use ts_rs::{Config, TS, TypeVisitor};

use crate::{Event, Frame, Op};

const UNIONS: &str = r#"/** A session's event. It has no `seq` when it is part of a snapshot. */
export type SessionEvent = Event & { session: SessionId, seq?: number };

/** A frame that is no session's event. A reply echoes the request's `id`. */
export type DaemonFrame = { [T in keyof Frames]: { type: T, id?: unknown } & Frames[T] }[keyof Frames];

/** Anything that the daemon sends. */
export type ServerFrame = DaemonFrame | SessionEvent;

/** Anything that a client sends. */
export type ClientFrame = { [N in keyof Ops]: { op: N, id?: unknown } & Ops[N]["request"] }[keyof Ops];
"#;

#[derive(Default)]
pub(super) struct TypeScript {
    declarations: BTreeMap<String, String>,
    ops: String,
    frames: String,
}

fn config() -> Config {
    Config::new().with_large_int("number")
}

impl TypeVisitor for TypeScript {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only our own types have a path; the rest are built into the language.
        if T::output_path().is_none() || self.declarations.contains_key(&T::ident(&config())) {
            return;
        }
        // `Record<…, never>` would forbid the `op` and `type` that are joined to it.
        let declaration = T::decl(&config())
            .replace("= Record<string, never>", "= object")
            .replace("= Record<symbol, never>", "= object")
            .replace(" \n", "\n");
        self.declarations
            .insert(T::ident(&config()), format!("{}export {declaration}\n\n", T::docs().unwrap_or_default()));
        T::visit_dependencies(self);
    }
}

impl TypeScript {
    pub(super) fn op<O: Op + TS + 'static>(&mut self, doc: &str) {
        self.visit::<O>();
        let (name, request, reply) = (O::NAME, O::ident(&config()), O::Reply::TYPE);
        self.ops += &format!("  /** {doc} */\n  {name}: {{ request: {request}, reply: Frames[\"{reply}\"] }},\n");
    }

    pub(super) fn frame<F: Frame + TS>(&mut self) {
        self.visit::<F>();
        self.frames += &format!("  {}: {},\n", F::TYPE, F::ident(&config()));
    }

    pub(super) fn finish(mut self) -> String {
        self.visit::<Event>();
        format!(
            "// Generated from the op table by scripts/generate. Do not edit.\n\n{}\
             /** Each op's request and reply, by its name. */\nexport type Ops = {{\n{}}};\n\n\
             /** Each frame's fields, by its type. */\nexport type Frames = {{\n{}}};\n\n{UNIONS}",
            self.declarations.into_values().collect::<String>(),
            self.ops,
            self.frames
        )
    }
}
