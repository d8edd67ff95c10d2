//! Tool calls while they run, and the commands that outlast their turn as background tasks.

use indexmap::IndexMap;
use jucode_engine::{ToolResult, ToolStatus, child::Output};
use jucode_protocol::{BackgroundTask, Error, Event, text};
use serde::Deserialize;
use serde_json::json;

use crate::{
    card::{self, Card, SHELL},
    item::{Change, Item},
    reply::Delta,
    translator::{AppServer, Page, Purpose, Response},
};

/// How much of a running command's output is kept and shown: the end of it.
const LIVE_BYTES: usize = 8 << 10;
/// Past this many unfinished calls, the oldest is forgotten.
const CALLS: usize = 256;

#[derive(Default)]
pub(crate) struct Calls(IndexMap<String, Running>);

struct Running {
    thread: String,
    card: Card,
    output: String,
    truncated: bool,
    background: bool,
    stopped: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PatchNews {
    item_id: String,
    changes: Vec<Change>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Terminal {
    item_id: String,
    process_id: String,
}

impl Running {
    fn live_card(&self) -> String {
        let (command, stdout, truncated) = (&self.card.summary, &self.output, self.truncated);
        json!({ "command": command, "stdout": stdout, "stderr": "", "truncated": truncated, "running": true })
            .to_string()
    }
}

impl Calls {
    /// An approval names its call, and does not repeat what that would do.
    pub(crate) fn card(&self, id: &str) -> Option<&Card> {
        self.0.get(id).map(|call| &call.card)
    }

    /// The thread's turn is over, and some of its calls never complete.
    pub(crate) fn forget(&mut self, thread: &str) {
        self.0.retain(|_, call| call.background || call.thread != thread);
    }

    fn task(&mut self, id: &str) -> Result<&mut Running, String> {
        self.0.get_mut(id).filter(|call| call.background).ok_or_else(|| format!("no background task `{id}` is running"))
    }
}

impl AppServer {
    pub(crate) fn call_started(&mut self, thread: String, item: Item) {
        let Some(mut card) = Card::of(&item, &self.cwd) else { return };
        if let (Item::DynamicToolCall(call), Ok(session)) = (&item, self.thread.parse()) {
            card.summary = self.lending.tools.summary(&session, &call.tool, &call.arguments).unwrap_or(card.summary);
        }
        if thread == self.thread && !self.calls.0.contains_key(&card.id) {
            self.announce(&card);
        }
        if self.calls.0.len() >= CALLS {
            self.calls.0.shift_remove_index(0);
        }
        let call = Running { thread, card, output: String::new(), truncated: false, background: false, stopped: false };
        self.calls.0.insert(call.card.id.clone(), call);
    }

    fn announce(&mut self, card: &Card) {
        self.end_reasoning();
        let (call_id, name, summary) = (card.id.clone(), card.name.clone(), card.summary.clone());
        self.out.push(Output::ToolStarted { call_id, name, summary });
    }

    pub(crate) fn patch_updated(&mut self, PatchNews { item_id, changes }: PatchNews) {
        if let Some(Running { card, .. }) = self.calls.0.get_mut(&item_id) {
            (card.name, card.summary, card.fields) = card::patch(&changes, &self.cwd);
        }
    }

    pub(crate) fn more_output(&mut self, Delta { item_id, delta, .. }: Delta) {
        let Some(call) = self.calls.0.get_mut(&*item_id).filter(|call| call.thread == self.thread) else { return };
        call.truncated |= call.output.len() + delta.len() > LIVE_BYTES;
        call.output.push_str(text::tail(&delta, LIVE_BYTES));
        call.output.drain(..call.output.len() - text::tail(&call.output, LIVE_BYTES).len());
        if !call.background {
            let (name, output) = (call.card.name.clone(), call.live_card());
            self.emit(Event::ToolUpdate { call_id: item_id.into_owned(), name, output });
        }
    }

    pub(crate) fn call_ended(&mut self, thread: &str, item: &Item) {
        let Some(card) = Card::of(item, &self.cwd) else { return };
        let call = self.calls.0.shift_remove(&card.id);
        if thread != self.thread {
            return self.subagent_called_tool(thread);
        }
        match call {
            Some(Running { background: true, stopped, .. }) => return self.task_ended(card, stopped),
            Some(_) => {}
            // The command of an interrupted turn ends after that turn.
            None if card.name == SHELL || self.turns.running.is_none() => return,
            None => self.announce(&card),
        }
        self.out.push(Output::ToolFinished(card.into_result()));
    }

    /// The turn is over. A command that the model did not wait for, such as a server, goes on.
    pub(crate) fn leave_commands_running(&mut self) {
        let before = self.out.len();
        for call in self.calls.0.values_mut() {
            if call.thread == self.thread && call.card.name == SHELL && !call.background {
                call.background = true;
                self.out.push(Output::ToolFinished(ToolResult {
                    call_id: call.card.id.clone(),
                    tool: SHELL.to_owned(),
                    status: ToolStatus::Running,
                    text: call.live_card(),
                    exit_code: Some(-1),
                    ..ToolResult::default()
                }));
            }
        }
        if self.out.len() > before {
            self.show_tasks();
        }
    }

    fn show_tasks(&mut self) {
        let task = |Running { card, .. }: &Running| BackgroundTask {
            id: card.id.clone(),
            kind: "shell".to_owned(),
            description: card.summary.clone(),
        };
        let tasks = self.calls.0.values().filter(|call| call.background).map(task).collect();
        self.emit(Event::BackgroundTasks { tasks });
    }

    fn task_ended(&mut self, card: Card, stopped: bool) {
        let status = match (stopped, card.failed) {
            (true, _) => "stopped",
            (false, true) => "failed",
            (false, false) => "completed",
        };
        self.show_tasks();
        let (kind, status) = ("shell".to_owned(), status.to_owned());
        self.emit(Event::TaskDone { task_id: card.id, kind, status, summary: card.summary });
    }

    pub(crate) fn show_task_output(&mut self, task_id: String) {
        let (output, truncated, error) = match self.calls.task(&task_id) {
            Ok(call) => (call.output.clone(), call.truncated, None),
            Err(why) => (String::new(), false, Some(why)),
        };
        self.emit(Event::TaskOutput { task_id, output, truncated, error });
    }

    /// An item does not always name its process, so Codex is asked for that first.
    pub(crate) fn stop_task(&mut self, task: String) {
        match self.calls.task(&task) {
            Ok(_) => {
                let params = json!({ "threadId": self.thread });
                self.request("thread/backgroundTerminals/list", params, Purpose::FindTask { task });
            }
            Err(why) => self.fail(Error::not_found(why)),
        }
    }

    pub(crate) fn task_found(&mut self, task: &str, response: Response) {
        let Some(Page::<Terminal> { data }) = self.expect("stop the task", response) else { return };
        let Ok(call) = self.calls.task(task) else { return };
        call.stopped = true;
        if let Some(terminal) = data.iter().find(|terminal| terminal.item_id == task) {
            let params = json!({ "threadId": self.thread, "processId": terminal.process_id });
            self.request("thread/backgroundTerminals/terminate", params, Purpose::To("stop the task"));
        } else if let Some(gone) = self.calls.0.shift_remove(task) {
            self.task_ended(gone.card, true);
        }
    }
}
