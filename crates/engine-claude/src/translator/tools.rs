//! The tool calls that are running, and the plan that some of them write.

use std::collections::HashMap;

use jucode_engine::child::{
    Output,
    json::{items, text},
};
use jucode_protocol::{Event, PlanStep};
use serde::Deserialize;
use serde_json::Value;

use super::Claude;
use crate::{
    cards::Call,
    message::{self, Block, Message},
};

/// Further calls are not shown while so many are running.
const RUNNING_CALLS: usize = 1024;
const PLAN_STEPS: usize = 200;

#[derive(Default)]
pub(super) struct Tools {
    /// Each with the subagent that made it.
    running: HashMap<String, (Call, Option<String>)>,
    /// Each step with Claude Code's id for it.
    plan: Vec<(String, PlanStep)>,
    /// The model has set itself a timer, which would end with the process.
    pub(super) has_schedule: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Results {
    message: Message,
    tool_use_result: Value,
}

impl Claude {
    pub(super) fn call_began(&mut self, call_id: String, mut call: Call, subagent: Option<String>) {
        if self.tools.running.len() >= RUNNING_CALLS || self.tools.running.contains_key(&call_id) {
            return;
        }
        let summary = self.lent_summary(&mut call).unwrap_or_else(|| call.summary());
        let name = call.name().to_owned();
        self.tools.running.insert(call_id.clone(), (call, subagent.clone()));
        self.out.push(match subagent {
            Some(_) => Output::Event(Event::ToolStart { call_id, name, summary, subagent }),
            None => Output::ToolStarted { call_id, name, summary },
        });
    }

    /// Of the messages in the user's name only these are shown: the rest are echoes and notes to the model.
    pub(super) fn tool_results(&mut self, frame: Results) {
        for block in message::blocks(frame.message.content) {
            if let Block::Result { id, text, is_error } = block {
                self.call_ended(id, &text, &frame.tool_use_result, is_error);
            }
        }
    }

    fn call_ended(&mut self, call_id: String, output: &str, details: &Value, is_error: bool) {
        self.guard.iter_mut().for_each(|guard| _ = guard.take(&call_id));
        let Some((call, subagent)) = self.tools.running.remove(&call_id) else { return };
        let result = call.result(call_id, output, details, is_error);
        if subagent.is_some() {
            let (call_id, name, output) = (result.call_id, result.tool, result.text);
            return self.emit(Event::ToolOutput { call_id, name, output, is_error, output_id: None });
        }
        self.out.push(Output::ToolFinished(result));
        if !is_error {
            self.tools.has_schedule |= matches!(call.tool.as_str(), "CronCreate" | "ScheduleWakeup");
            self.update_plan(&call, details);
        }
    }

    /// Forgets the calls of a turn that is over, which the session fails.
    pub(super) fn end_calls(&mut self) {
        self.tools.running.retain(|_, (_, subagent)| subagent.is_some());
        if self.tools.has_schedule {
            self.initialize();
        }
    }

    pub(super) fn end_calls_of(&mut self, subagent: &str) {
        let own = self.tools.running.iter().filter(|(_, (_, maker))| maker.as_deref() == Some(subagent));
        for call_id in own.map(|(call_id, _)| call_id.clone()).collect::<Vec<_>>() {
            self.call_ended(call_id, "The subagent ended before this call did.", &Value::Null, true);
        }
    }

    fn update_plan(&mut self, call: &Call, details: &Value) {
        let (plan, input) = (&mut self.tools.plan, &call.input);
        let step =
            |id: &str, step: &str, status: &str| (id.to_owned(), PlanStep { step: step.into(), status: status.into() });
        match call.tool.as_str() {
            "TodoWrite" => {
                *plan = items(&input["todos"])
                    .map(|todo| step("", text(&todo["content"]), text(&todo["status"])))
                    .collect();
            }
            "TaskCreate" => plan.push(step(text(&details["task"]["id"]), text(&input["subject"]), "pending")),
            "TaskUpdate" => {
                let Some((id, old)) = plan.iter_mut().find(|(id, _)| id == text(&input["taskId"])) else { return };
                let subject = input["subject"].as_str().unwrap_or(&old.step);
                *old = step(id, subject, input["status"].as_str().unwrap_or(&old.status)).1;
                plan.retain(|(_, step)| step.status != "deleted");
            }
            _ => return,
        }
        plan.drain(..plan.len().saturating_sub(PLAN_STEPS));
        let plan = plan.iter().map(|(_, step)| step.clone()).collect();
        self.emit(Event::Plan { plan });
    }
}
