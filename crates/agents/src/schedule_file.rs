//! `schedules.json`: an agent's scheduled tasks.

use std::path::Path;

use jsonc_parser::cst::CstObject;
use jucode_protocol::{
    Error, Result, Schedule,
    limits::{LABEL_BYTES, check_text},
};
use jucode_store::{now_ms, random_hex, write_atomic};
use serde_json::{Value, json};

use crate::{
    jsonc::{self, in_file},
    recurrence::Recurrence,
};

pub(crate) const FILE: &str = "schedules.json";
/// Every client is sent every prompt.
const PROMPT_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Task {
    pub(crate) schedule: Schedule,
    /// How many of its latest runs have failed.
    pub(crate) failed_runs: u32,
}

impl Task {
    /// Reads a row, in which only `name`, `prompt`, `repeat` and `time` are needed.
    pub(crate) fn of(row: &Value, agent: &str) -> Result<Self> {
        let mut fields =
            row.as_object().ok_or_else(|| Error::bad_request("expected an object, between { and }"))?.clone();
        fields.retain(|_, value| !value.is_null());
        let defaults =
            [("enabled", json!(true)), ("new_session", json!(true)), ("by_agent", json!(false)), ("days", json!([]))];
        for (key, value) in defaults.into_iter().chain([("id", json!("")), ("created_at", json!(0))]) {
            fields.entry(key).or_insert(value);
        }
        fields.insert("agent".to_owned(), agent.into());
        let schedule: Schedule = jsonc::typed(&fields.into())?;
        check_text("name", &schedule.name, LABEL_BYTES)?;
        check_text("prompt", &schedule.prompt, PROMPT_BYTES)?;
        Recurrence::of(&schedule)?;
        let failed_runs = row["failed_runs"].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(0);
        Ok(Self { schedule, failed_runs })
    }

    pub(crate) fn row(&self) -> Value {
        let mut row = json!(self.schedule);
        if self.failed_runs > 0 {
            row["failed_runs"] = self.failed_runs.into();
        }
        row
    }
}

pub(crate) fn new_id() -> String {
    format!("sch-{}", random_hex(8))
}

/// A row that was typed or copied by hand is given an id of its own, in the file too.
pub(crate) fn read(folder: &Path, agent: &str, is_anothers: impl Fn(&str) -> bool) -> Result<Vec<Task>> {
    let read = || {
        let text = jsonc::read(&folder.join(FILE))?.unwrap_or_default();
        let (rows, mut tasks) = parse(&text, agent)?;
        let mut named = Vec::new();
        for (at, row) in rows.iter().enumerate() {
            let id = &tasks[at].schedule.id;
            let is_copy = tasks[..at].iter().any(|earlier| earlier.schedule.id == *id)
                || (row["agent"] != agent && is_anothers(id));
            if is_copy || id.is_empty() {
                let old = &tasks[at].schedule;
                tasks[at].schedule = Schedule {
                    id: new_id(),
                    created_at: now_ms() / 1000,
                    last_run_at: None,
                    last_session: None,
                    next_run_at: None,
                    ..old.clone()
                };
                named.push(at);
            }
        }
        if !named.is_empty() {
            let root = jsonc::parse_for_editing(&text)?;
            let objects: Vec<_> =
                root.array_value_or_set().elements().iter().filter_map(|row| row.as_object()).collect();
            for (at, object) in objects.iter().enumerate().filter(|(at, _)| named.contains(at)) {
                patch(object, &tasks[at].row(), &rows[at]);
            }
            write_atomic(&folder.join(FILE), root.to_string().as_bytes())?;
        }
        Ok(tasks)
    };
    read().map_err(in_file(FILE))
}

fn parse(text: &str, agent: &str) -> Result<(Vec<Value>, Vec<Task>)> {
    let rows = match jsonc::parse(text)? {
        Value::Null => Vec::new(),
        Value::Array(rows) => rows,
        _ => return Err(Error::bad_request("expected a list, between [ and ]")),
    };
    let read =
        |(at, row)| Task::of(row, agent).map_err(|error| Error::bad_request(format!("task {}: {error}", at + 1)));
    let tasks = rows.iter().enumerate().map(read).collect::<Result<_>>()?;
    Ok((rows, tasks))
}

/// Makes in the file the changes that lead from `before` to `after`, and no others. A broken file is left alone.
pub(crate) fn save(folder: &Path, agent: &str, before: &[Task], after: &[Task]) -> Result<()> {
    let path = folder.join(FILE);
    let unusable = |error: Error| Error::conflict(format!("mend {FILE} first: {error}"));
    let text = jsonc::read(&path).map_err(unusable)?.unwrap_or_else(|| "[]\n".to_owned());
    let (_, in_file) = parse(&text, agent).map_err(unusable)?;
    let root = jsonc::parse_for_editing(&text)?;
    let list = root.array_value_or_set();
    let find = |tasks: &[Task], id: &str| tasks.iter().find(|task| task.schedule.id == id).map(Task::row);
    for (object, task) in list.elements().iter().filter_map(|row| row.as_object()).zip(&in_file) {
        match (find(before, &task.schedule.id), find(after, &task.schedule.id)) {
            (Some(old), Some(new)) => patch(&object, &new, &old),
            (Some(_), None) => object.remove(),
            (None, _) => {}
        }
    }
    for task in after.iter().filter(|task| !before.iter().any(|old| old.schedule.id == task.schedule.id)) {
        list.append(jsonc::input(&task.row()));
    }
    Ok(write_atomic(&path, root.to_string().as_bytes())?)
}

fn patch(object: &CstObject, new: &Value, old: &Value) {
    for (key, value) in new.as_object().into_iter().flatten().filter(|(key, value)| old[key] != **value) {
        jsonc::set(object, key, value);
    }
    for key in ["failed_runs", "paused_reason"].into_iter().filter(|key| new[key].is_null() && !old[key].is_null()) {
        jsonc::remove(object, key);
    }
}
