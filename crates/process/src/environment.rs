//! What a child's environment gains and loses.

use tokio::process::Command;

/// Variables that make a child believe that it runs inside another agent's session; remove them from every child.
pub const NESTING_VARIABLES: &[&str] = &[
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    ENTRY_POINT,
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CODEX_THREAD_ID",
];
/// It is never inherited, but a command may set its own.
const ENTRY_POINT: &str = "CLAUDE_CODE_ENTRYPOINT";

/// Holds marks of the form `owner.scope.tree.`, joined by colons, the outermost owner's first.
pub(crate) const MARK_VARIABLE: &str = "JUCODE_PROCESS_MARKS";

/// Cleans the command's environment and marks it. Inherited marks stay, so an outer owner still finds the child.
pub(crate) fn prepare(command: &mut Command, mark: &str) {
    let names_entry_point = command.as_std().get_envs().any(|(name, _)| name == ENTRY_POINT);
    for name in NESTING_VARIABLES.iter().filter(|name| !(names_entry_point && **name == ENTRY_POINT)) {
        command.env_remove(name);
    }
    command.env(MARK_VARIABLE, marks_with(mark));
}

pub(crate) fn marks_with(mark: &str) -> String {
    match std::env::var(MARK_VARIABLE) {
        Ok(outer) if !outer.is_empty() => format!("{outer}:{mark}"),
        _ => mark.to_owned(),
    }
}

/// Whether one of the marks in the variable's value starts with `prefix`.
pub(crate) fn is_marked(marks: &str, prefix: &str) -> bool {
    marks.split(':').any(|mark| mark.starts_with(prefix))
}
