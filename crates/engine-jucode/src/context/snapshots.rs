//! File snapshots: the latest reads of the current request outlast compactions, until something may have changed the file.

use std::collections::HashSet;
use std::path::Path;

use jucode_engine::ToolResult;
use serde_json::Value;

use super::{Context, target_of};
use crate::history::{Form, Observation, Status};

const MAX_SNAPSHOTS: usize = 6;
const READING_TOOLS: [&str; 8] =
    ["read", "ls", "ripgrep", "recall", "web_fetch", "web_search", "update_plan", "propose_plan"];
const EDITING_TOOLS: [&str; 2] = ["write", "str_replace"];

/// A result's place: its exchange in the dialogue, and its call in that.
pub(super) type Place = (usize, usize);

/// By name alone, since two spellings of a path may be one file.
fn may_be_same_file(one: &str, other: &str) -> bool {
    let name = |path| Path::new(path).file_name().unwrap_or_default();
    name(one).eq_ignore_ascii_case(name(other))
}

impl Context {
    /// The reads that still show their file, one for each file and range. The targets must have been noted.
    pub(super) fn snapshots(&self) -> Vec<Place> {
        let current = self.current_start();
        let (mut found, mut seen, mut edited) = (Vec::new(), HashSet::new(), Vec::new());
        for (at, exchange) in self.exchanges().rev().take_while(|(at, _)| *at >= current) {
            let calls: Vec<_> = exchange.results.iter().zip(exchange.arguments()).enumerate().collect();
            for (index, (result, arguments)) in calls.into_iter().rev() {
                let (tool, path) = (result.tool.as_str(), result.target.as_deref().unwrap_or_default());
                if EDITING_TOOLS.contains(&tool) {
                    edited.push(path);
                } else if !READING_TOOLS.contains(&tool) && result.status != Status::NotRun {
                    return found;
                } else if tool == "read" && result.status == Status::Ok && result.form != Form::Row {
                    let fields: Value = serde_json::from_str(arguments).unwrap_or_default();
                    let range = (path, fields["offset"].to_string(), fields["limit"].to_string());
                    if !edited.iter().any(|edit| may_be_same_file(edit, path)) && seen.insert(range) {
                        found.push((at, index));
                    }
                }
                if found.len() == MAX_SNAPSHOTS {
                    return found;
                }
            }
        }
        found
    }

    /// Drops the snapshots that a call which has just ended may have made stale.
    pub(super) fn outdate_snapshots(&mut self, result: &ToolResult) {
        let tool = result.tool.as_str();
        if READING_TOOLS.contains(&tool) || self.stale(|_| true).is_empty() {
            return;
        }
        let mut calls = self.exchanges().flat_map(|(_, it)| it.results.iter().zip(it.arguments()).collect::<Vec<_>>());
        let call = calls.rfind(|(call, _)| call.call_id == result.call_id && EDITING_TOOLS.contains(&tool));
        let edited = call.map(|(call, arguments)| call.target.clone().unwrap_or_else(|| target_of(arguments)));
        drop(calls);
        self.drop_snapshots(|read| match (&edited, &read.target) {
            (Some(edited), Some(path)) => may_be_same_file(edited, path),
            _ => true,
        });
    }

    pub(super) fn drop_snapshots(&mut self, is_stale: impl Fn(&Observation) -> bool) {
        let stale = self.stale(is_stale);
        self.thin_all(&stale);
    }

    fn stale(&self, is_stale: impl Fn(&Observation) -> bool) -> Vec<Place> {
        let current = self.current_start();
        let exchanges = self.exchanges().rev().take_while(|(at, _)| *at >= current);
        let results =
            exchanges.flat_map(|(at, it)| it.results.iter().enumerate().map(move |(index, it)| ((at, index), it)));
        results
            .filter(|(_, result)| result.form == Form::Snapshot && is_stale(result))
            .map(|(place, _)| place)
            .collect()
    }

    fn thin_all(&mut self, places: &[Place]) {
        for &(at, index) in places {
            if let Some(crate::history::Entry::Exchange(exchange)) = self.live.get_mut(at) {
                exchange.thin(index);
            }
        }
    }
}
