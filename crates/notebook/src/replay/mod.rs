//! Decides which cells are safe to run again. It does no I/O.
//!
//! A cell is safe if all that it calls is known to change nothing outside the kernel and to give the same result again,
//! and if it needs nothing from a cell that was left out. This guards against accidents; the sandbox guards against malice.

mod reading;
#[cfg(test)]
mod tests;
mod tokens;
mod words;

use std::collections::BTreeMap;

use jucode_protocol::Language;

use self::{
    reading::{Names, Reading},
    tokens::Token::{Name, Sign},
};

/// Judges one language's cells, oldest first.
pub(crate) struct Replay {
    language: Language,
    /// What newer cells have set in the kernel that the cells are to run in.
    newer: Names,
    /// The variables that are not as they were, since a cell was left out.
    missing: Names,
    /// The variables that are back.
    restored: Names,
    imports: Names,
    outward: Names,
    /// The functions that are back, and the variables that each may use.
    functions: BTreeMap<String, Names>,
}

/// Whether this Python does nothing but hand over a task's result.
pub(crate) fn only_submits(code: &str) -> bool {
    let statements =
        if code.contains("submit_output") { tokens::statements(Language::Python, code) } else { Vec::new() };
    let [statement] = &statements[..] else { return false };
    let outermost = statement.tokens.iter().filter(|(_, depth)| *depth == 0).map(|(token, _)| *token);
    outermost.eq([Name("host"), Sign("."), Name("submit_output"), Sign("("), Sign(")")])
}

impl Replay {
    /// `newer` has the code of the cells that have run in the present kernel.
    pub(crate) fn new<'a>(language: Language, newer: impl Iterator<Item = &'a str>) -> Self {
        let newer = newer.flat_map(|code| reading::read(language, code).sets).collect();
        let (missing, restored, imports, outward, functions) = Default::default();
        Self { language, newer, missing, restored, imports, outward, functions }
    }

    pub(crate) fn read(&self, code: &str) -> Reading {
        let mut cell = reading::read(self.language, code);
        let through_functions = cell.uses.iter().filter_map(|name| self.functions.get(name)).flatten().cloned();
        let through_functions: Names = through_functions.collect();
        cell.uses.extend(through_functions);
        cell
    }

    /// Why the next cell must not run again, if it must not.
    pub(crate) fn doubt(&self, cell: &Reading) -> Option<String> {
        let is_known = |name: &&String| cell.functions.contains(*name) || self.functions.contains_key(*name);
        let about = |name: Option<&String>, verb, why| name.map(|name| format!("it {verb} `{name}`, which {why}"));
        let doubts = [
            cell.flaw.clone(),
            about(cell.uses.intersection(&self.outward).next(), "uses", "is not safe to repeat"),
            about(cell.uses.intersection(&self.missing).next(), "needs", "was not brought back"),
            about(cell.strange_calls.iter().find(|name| !is_known(name)), "calls", "is not known to be safe"),
            about(cell.sets.union(&cell.uses).find(|it| self.newer.contains(*it)), "touches", "a newer cell has set"),
        ];
        doubts.into_iter().flatten().next()
    }

    /// Says what became of the next cell.
    pub(crate) fn note(&mut self, cell: Reading, has_run: bool) {
        let Reading { uses, mentions, sets, renews, imports, outward, functions, .. } = &cell;
        self.outward.extend(outward.iter().cloned());
        self.functions.retain(|name, _| !sets.contains(name));
        if has_run {
            self.missing.retain(|name| !renews.contains(name));
            self.imports.extend(imports.iter().cloned());
            self.restored.extend(sets.iter().cloned());
            self.functions.extend(functions.iter().map(|name| (name.clone(), uses | mentions)));
            return;
        }
        // R hands a function copies of its arguments.
        let may_change = self.language == Language::Python && (cell.changes_in_place || !cell.strange_calls.is_empty());
        let is_touched = |name: &&String| cell.is_opaque || (may_change && uses.contains(*name));
        let touched = self.restored.difference(&self.imports).filter(is_touched);
        self.missing.extend(touched.chain(sets).chain(imports.difference(&self.imports)).cloned());
    }
}
