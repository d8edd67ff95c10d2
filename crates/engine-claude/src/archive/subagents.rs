//! The subagents and workflows that are saved beside a conversation, in a folder with its id as the name.

use std::{
    fs::{self, File},
    io::Read,
    path::Path,
};

use jucode_engine::{Record, ToolStatus, child::saved::mended};
use jucode_protocol::{AgentRun, Event, RunTotals, SessionId, SubagentItem, Workflow};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::json;

use super::{children, newest_files, transcript::Transcript};
use crate::{
    runs::{self, KEPT_RUNS, Progress, RUNNING, Runs},
    tolerant,
};

const SHOWN_ITEMS: usize = 600;
/// A run that takes more than this to describe is left out.
const DESCRIPTION_BYTES: u64 = 4 << 20;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SavedAgent {
    agent_type: Option<String>,
    description: String,
    tool_use_id: Option<String>,
    model: Option<String>,
    finished: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SavedWorkflow {
    task_id: String,
    workflow_name: String,
    summary: String,
    status: String,
    start_time: Option<u64>,
    duration_ms: Option<u64>,
    total_tokens: Option<u64>,
    total_tool_calls: Option<u64>,
    workflow_progress: Vec<Progress>,
}

/// None of them runs: their process is gone.
pub(crate) fn saved_runs(folder: &Path) -> Runs {
    let oldest_first = |name, ending| newest_files(&folder.join(name), ending).into_iter().take(KEPT_RUNS).rev();
    Runs {
        workflows: oldest_first("workflows", ".json").filter_map(|(_, path)| workflow(&path)).collect(),
        agents: oldest_first("subagents", ".meta.json").filter_map(|(_, path)| agent(&path)).collect(),
    }
}

fn description<T: DeserializeOwned + Default>(path: &Path) -> Option<T> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(DESCRIPTION_BYTES).read_to_end(&mut bytes).ok()?;
    serde_json::from_str(&mended(&bytes)).ok().map(tolerant::read)
}

fn workflow(path: &Path) -> Option<Workflow> {
    let saved: SavedWorkflow = description(path)?;
    let mut workflow = Workflow {
        id: saved.task_id,
        name: saved.workflow_name,
        description: saved.summary,
        totals: RunTotals {
            started_at: saved.start_time,
            duration_ms: saved.duration_ms,
            tokens: saved.total_tokens,
            tool_calls: saved.total_tool_calls,
        },
        ..Workflow::default()
    };
    runs::set_progress(&mut workflow, saved.workflow_progress);
    runs::end_workflow(&mut workflow, if runs::status(&saved.status) == RUNNING { "stopped" } else { &saved.status });
    Some(workflow)
}

fn agent(path: &Path) -> Option<AgentRun> {
    let id = path.file_name()?.to_str()?.strip_prefix("agent-")?.strip_suffix(".meta.json")?;
    let saved: SavedAgent = description(path)?;
    let file = fs::metadata(path.with_file_name(format!("agent-{id}.jsonl"))).ok();
    let started_at = file.as_ref().and_then(|file| file.created().ok()).map(jucode_store::unix_ms);
    let ended_at = file.and_then(|file| file.modified().ok()).map(jucode_store::unix_ms);
    let duration_ms = ended_at.zip(started_at).and_then(|(end, start)| end.checked_sub(start));
    let mut agent = AgentRun {
        id: id.to_owned(),
        label: saved.description,
        kind: saved.agent_type,
        tool_use_id: saved.tool_use_id,
        model: saved.model,
        totals: RunTotals { started_at, duration_ms, ..RunTotals::default() },
        ..AgentRun::default()
    };
    runs::set_status(&mut agent, if saved.finished { "completed" } else { "stopped" });
    Some(agent)
}

/// The answer to `subagent_transcript`.
pub(crate) fn subagent_transcript(folder: &Path, agent_id: String) -> Event {
    let (items, error) = match items(&folder.join("subagents"), &agent_id) {
        Ok(items) => (items, None),
        Err(error) => (Vec::new(), Some(error)),
    };
    Event::SubagentTranscript { agent_id, items, error }
}

fn items(folder: &Path, agent_id: &str) -> Result<Vec<SubagentItem>, String> {
    // The rule for a session's id makes any id safe in a file's name.
    let id: SessionId = agent_id.parse().map_err(|_| "a subagent's id is letters, digits, `-` and `_`")?;
    let folders = [folder.to_owned()].into_iter().chain(children(&folder.join("workflows")));
    let path = folders.map(|folder| folder.join(format!("agent-{id}.jsonl"))).find(|path| path.is_file());
    let path = path.ok_or("Claude Code has saved nothing for this subagent")?;
    let transcript =
        Transcript::read(&path, true).map_err(|error| format!("can't read {}: {error}", path.display()))?;

    let mut items: Vec<_> = transcript.ending.into_records().into_iter().flat_map(items_of).collect();
    let mut running: Vec<_> = transcript.calls.into_iter().collect();
    running.sort_by(|a, b| a.0.cmp(&b.0));
    items.extend(running.into_iter().map(|(call_id, call)| SubagentItem::Tool {
        call_id,
        name: call.name().to_owned(),
        output: jucode_config::redact(&json!({"summary": call.summary()}).to_string()).into_owned(),
        is_error: false,
        running: true,
    }));
    Ok(items.split_off(items.len().saturating_sub(SHOWN_ITEMS)))
}

fn items_of(record: Record) -> Vec<SubagentItem> {
    match record {
        Record::User(input) => vec![SubagentItem::User { content: input.text }],
        Record::Reply(reply) => {
            let reasoning =
                (!reply.reasoning.is_empty()).then_some(SubagentItem::Reasoning { content: reply.reasoning });
            let text = (!reply.text.is_empty()).then_some(SubagentItem::Assistant { content: reply.text });
            reasoning.into_iter().chain(text).collect()
        }
        Record::ToolFinished(result) => vec![SubagentItem::Tool {
            call_id: result.call_id,
            name: result.tool,
            output: result.text,
            is_error: result.status == ToolStatus::Error,
            running: false,
        }],
        _ => Vec::new(),
    }
}
