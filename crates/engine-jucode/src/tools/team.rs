//! The tools with which a model starts, follows and ends subagents.

use std::time::Duration;

use jucode_protocol::text::head;
use serde::Deserialize;
use serde_json::{Value, json};

use super::arguments::{count, list};
use super::{Output, Run, parse};
use crate::subagents::{Assignment, Standing};

pub(super) const NAMES: [&str; 5] = ["spawn_agent", "wait_agent", "list_agents", "send_message", "close_agent"];
const DEFAULT_WAIT: Duration = Duration::from_secs(10 * 60);
const LONGEST_WAIT: Duration = Duration::from_secs(60 * 60);
/// Of all the reports that one call returns.
const REPORT_BYTES: usize = 48 * 1024;

pub(super) enum TeamCall {
    Spawn(Assignment),
    Wait(Wait),
    List,
    Send(Send),
    Close(Close),
}

#[derive(Deserialize)]
pub(super) struct Wait {
    #[serde(default, deserialize_with = "list")]
    targets: Vec<String>,
    #[serde(default, deserialize_with = "count")]
    timeout_ms: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Send {
    target: String,
    message: String,
}

#[derive(Deserialize)]
pub(super) struct Close {
    target: String,
}

impl TeamCall {
    /// `name` is one of [`NAMES`].
    pub(super) fn read(name: &str, arguments: &str) -> Result<Self, String> {
        Ok(match name {
            "spawn_agent" => Self::Spawn(parse(name, arguments)?),
            "wait_agent" => Self::Wait(parse(name, arguments)?),
            "send_message" => Self::Send(parse(name, arguments)?),
            "close_agent" => Self::Close(parse(name, arguments)?),
            _ => Self::List,
        })
    }

    pub(super) fn summary(&self) -> String {
        match self {
            Self::Spawn(assignment) => assignment.task_name.clone(),
            Self::Wait(wait) => wait.targets.join(", "),
            Self::Send(Send { target, .. }) | Self::Close(Close { target }) => target.clone(),
            Self::List => String::new(),
        }
    }

    pub(super) async fn run(self, run: &Run<'_>) -> Result<Output, String> {
        let team = run.team.ok_or("Only a turn can have subagents.")?;
        match self {
            Self::Spawn(assignment) => {
                let started = team.spawn(assignment, run).await?;
                let advice = "Get its report with `wait_agent`: the end of your turn stops it.";
                Ok(Output::new(card(&started), format!("Started `{}`. {advice}", started.name)))
            }
            Self::Wait(Wait { targets, timeout_ms }) => {
                let patience = timeout_ms.filter(|&ms| ms > 0).map_or(DEFAULT_WAIT, Duration::from_millis);
                let waited = run.cancel.run_until_cancelled(team.wait(&targets, patience.min(LONGEST_WAIT))).await;
                Ok(report(waited.ok_or("The call was interrupted.")??))
            }
            Self::List => Ok(report(team.list())),
            Self::Send(Send { target, message }) => {
                let told = team.send(&target, message)?;
                Ok(Output::new(card(&told), format!("`{}` will read it before its next step.", told.name)))
            }
            Self::Close(Close { target }) => Ok(report(vec![team.close(&target).await?])),
        }
    }
}

fn card(standing: &Standing) -> Value {
    let Standing { id, name, status, words } = standing;
    json!({"agent_id": id, "task_name": name, "status": status, "result": words})
}

fn report(mut agents: Vec<Standing>) -> Output {
    let share = REPORT_BYTES / agents.len().max(1);
    for words in agents.iter_mut().filter_map(|agent| agent.words.as_mut()).filter(|words| words.len() > share) {
        *words = format!("{}\n[Cut here. Ask for the rest with `send_message`.]", head(words, share));
    }
    let describe = |agent: &Standing| match &agent.words {
        Some(words) => format!("`{}` ({}):\n{words}", agent.name, agent.status),
        None => format!("`{}` ({})", agent.name, agent.status),
    };
    let told = match &agents[..] {
        [] => "No subagent of this turn is running or has anything new to report.".to_owned(),
        agents => agents.iter().map(describe).collect::<Vec<_>>().join("\n\n"),
    };
    Output::new(json!({"agents": agents.iter().map(card).collect::<Vec<_>>()}), told)
}
