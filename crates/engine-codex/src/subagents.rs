//! Subagents. Each is a thread of its own, which may outlast the turn that began it and never enters the conversation.

use std::path::Path;

use indexmap::IndexMap;
use jucode_engine::child::{lifecycle, shown_card};
use jucode_protocol::{AgentRun, Event, RunTotals, SubagentItem, Tokens, text};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    card::Card,
    item::{Call, Item, ItemNews, text_of},
    translator::{AppServer, Page, Purpose, Response, read},
    turn::Turn,
};

/// Past this many, the oldest that has ended is forgotten.
const RUNS: usize = 200;
const TRANSCRIPT_ITEMS: usize = 600;
/// Of a prompt, a result, or an item of a transcript.
const TEXT_BYTES: usize = 8 << 10;
const LABEL_BYTES: usize = 60;

#[derive(Default)]
pub(crate) struct Subagents(IndexMap<String, Subagent>);

#[derive(Default)]
struct Subagent {
    run: AgentRun,
    turn: Option<String>,
    /// An interrupt came before it had a turn to end.
    doomed: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Closed {
    thread_id: String,
}

/// A subagent of an earlier process.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Saved {
    id: String,
    preview: String,
    model: Option<String>,
    agent_role: Option<String>,
    /// In seconds.
    created_at: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Items {
    data: Vec<Value>,
    next_cursor: Option<String>,
}

impl Subagents {
    pub(crate) fn any_running(&self) -> bool {
        self.0.values().any(Subagent::is_running)
    }

    fn entry(&mut self, id: &str) -> &mut Subagent {
        if self.0.len() >= RUNS && !self.0.contains_key(id) {
            let oldest = self.0.values().position(|agent| !agent.is_running());
            self.0.shift_remove_index(oldest.unwrap_or(0));
        }
        let run = AgentRun { id: id.to_owned(), ..AgentRun::default() };
        self.0.entry(id.to_owned()).or_insert(Subagent { run, ..Subagent::default() })
    }
}

impl Subagent {
    fn is_running(&self) -> bool {
        self.run.status == "running"
    }

    fn set_prompt(&mut self, prompt: &str) {
        if self.run.label.is_empty() {
            self.run.label = text::head(prompt.lines().next().unwrap_or_default(), LABEL_BYTES).to_owned();
        }
        self.run.prompt.get_or_insert_with(|| shorten(prompt));
    }
}

impl AppServer {
    pub(crate) fn show_runs(&mut self) {
        let agents = self.subagents.0.values().map(|agent| agent.run.clone()).collect();
        self.emit(Event::AgentRuns { workflows: Vec::new(), agents });
    }

    fn set_status(&mut self, id: &str, status: &str) {
        let run = &mut self.subagents.entry(id).run;
        if run.status != status {
            (run.status, run.state) = (status.to_owned(), status.to_owned());
            let said = if status == "running" { &run.prompt } else { &run.result };
            let event = lifecycle(run, run.error.as_ref().or(said.as_ref()).cloned().unwrap_or_default());
            self.emit(event);
        }
        self.show_runs();
    }

    /// Takes from a finished item of any thread what it tells of subagents.
    pub(crate) fn watch_subagents(&mut self, thread: &str, item: &Item) {
        match (item, self.subagents.0.get_mut(thread)) {
            (Item::CollabAgentToolCall(call), _) if call.tool == "spawnAgent" => {
                let Call { id, model, prompt, .. } = call;
                for agent in &call.receiver_thread_ids {
                    self.subagents.entry(agent).set_prompt(prompt.as_deref().unwrap_or_default());
                    self.spawned(agent, id, model);
                }
            }
            (Item::SubAgentActivity { id, kind, agent_thread_id, agent_path, model }, _) if kind == "started" => {
                let name = agent_path.as_deref().and_then(|path| path.rsplit('/').next());
                self.subagents.entry(agent_thread_id).run.label = name.unwrap_or_default().to_owned();
                self.spawned(agent_thread_id, id, model);
            }
            (Item::UserMessage { content, .. }, Some(agent)) => agent.set_prompt(&text_of(content)),
            (Item::AgentMessage { text, .. }, Some(agent)) => agent.run.result = Some(shorten(text)),
            _ => {}
        }
    }

    /// Its first turn may have begun, or even ended, before the call that made it.
    fn spawned(&mut self, id: &str, call: &str, model: &Option<String>) {
        let run = &mut self.subagents.entry(id).run;
        (run.tool_use_id, run.model) = (Some(call.to_owned()), model.clone().filter(|model| !model.is_empty()));
        if run.status.is_empty() { self.set_status(id, "running") } else { self.show_runs() }
    }

    pub(crate) fn subagent_turn_started(&mut self, id: &str, turn: Turn) {
        let agent = self.subagents.entry(id);
        (agent.turn, agent.run.error) = (Some(turn.id), None);
        let started_at = &mut agent.run.totals.started_at;
        *started_at = started_at.or(turn.started_at.map(in_milliseconds));
        if agent.doomed {
            self.interrupt_subagent(id);
        }
        self.set_status(id, "running");
    }

    pub(crate) fn subagent_turn_ended(&mut self, id: &str, turn: Turn) {
        let agent = self.subagents.entry(id);
        (agent.turn, agent.doomed, agent.run.error) = (None, false, turn.error.map(|error| shorten(&error.words())));
        add(&mut agent.run.totals.duration_ms, turn.duration_ms.unwrap_or(0));
        self.calls.forget(id);
        if turn.status == "interrupted" {
            self.end_commands(id, Purpose::Attempt);
        }
        let status = match &*turn.status {
            "interrupted" => "stopped",
            "failed" => "failed",
            _ => "completed",
        };
        self.set_status(id, status);
    }

    pub(crate) fn subagent_closed(&mut self, Closed { thread_id }: Closed) {
        self.meter.totals.remove(&thread_id);
        if self.subagents.0.get(&thread_id).is_some_and(Subagent::is_running) {
            self.withdraw_cards_of(&thread_id);
            self.subagent_turn_ended(&thread_id, Turn { status: "interrupted".to_owned(), ..Turn::default() });
        }
    }

    pub(crate) fn subagent_called_tool(&mut self, id: &str) {
        if let Some(agent) = self.subagents.0.get_mut(id) {
            add(&mut agent.run.totals.tool_calls, 1);
            self.show_runs();
        }
    }

    /// The subagent's model, if this is the turn that it runs.
    pub(crate) fn count_for_subagent(&mut self, id: &str, turn: &str, usage: Tokens) -> Option<String> {
        let agent = self.subagents.0.get_mut(id).filter(|agent| agent.turn.as_deref() == Some(turn))?;
        add(&mut agent.run.totals.tokens, usage.input_tokens.saturating_add(usage.output_tokens));
        Some(agent.run.model.clone().unwrap_or_else(|| self.settings.model.clone()))
    }

    pub(crate) fn interrupt_subagents(&mut self) {
        let spared = self.subagents.0.values().filter(|agent| agent.is_running() && !agent.doomed);
        for id in spared.map(|agent| agent.run.id.clone()).collect::<Vec<_>>() {
            self.interrupt_subagent(&id);
        }
    }

    fn interrupt_subagent(&mut self, id: &str) {
        let agent = self.subagents.entry(id);
        agent.doomed = true;
        if let Some(turn) = agent.turn.clone() {
            self.request("turn/interrupt", json!({ "threadId": id, "turnId": turn }), Purpose::Attempt);
        }
    }

    pub(crate) fn subagents_query(&self) -> Value {
        let (thread, kinds) = (&self.thread, ["subAgentThreadSpawn"]);
        json!({ "ancestorThreadId": thread, "sourceKinds": kinds, "modelProviders": [], "limit": RUNS })
    }

    /// Codex does not list how they ended.
    pub(crate) fn recall_subagents(&mut self, response: Response) {
        for saved in read(response).map_or(Vec::new(), |Page::<Saved> { data }| data).into_iter().rev() {
            let agent = self.subagents.entry(&saved.id);
            agent.set_prompt(&saved.preview);
            let run = &mut agent.run;
            (run.status, run.state) = ("completed".to_owned(), "completed".to_owned());
            (run.model, run.kind) = (saved.model, saved.agent_role);
            run.totals = RunTotals { started_at: saved.created_at.map(in_milliseconds), ..RunTotals::default() };
        }
        if !self.subagents.0.is_empty() {
            self.show_runs();
        }
    }

    /// Codex would give any thread of the user's, so the id must be known here.
    pub(crate) fn read_transcript(&mut self, agent: String) {
        if self.subagents.0.contains_key(&agent) {
            return self.read_page(agent, Vec::new(), None);
        }
        let error = Some(format!("this session has no subagent `{agent}`"));
        self.emit(Event::SubagentTranscript { agent_id: agent, items: Vec::new(), error });
    }

    fn read_page(&mut self, agent: String, newer: Vec<SubagentItem>, cursor: Option<String>) {
        let params = json!({ "threadId": agent, "sortDirection": "desc", "limit": TRANSCRIPT_ITEMS, "cursor": cursor });
        self.request("thread/items/list", params, Purpose::Transcript { agent, newer });
    }

    pub(crate) fn transcript_read(&mut self, agent: String, mut items: Vec<SubagentItem>, response: Response) {
        let page = read::<Items>(response);
        let error = page.as_ref().err().cloned();
        if let Ok(Items { data, next_cursor }) = page {
            let more = next_cursor.filter(|_| !data.is_empty());
            let entries = data.into_iter().filter_map(|entry| ItemNews::deserialize(entry).ok());
            items.extend(entries.filter_map(|entry| transcript_item(&entry.item, &self.cwd)));
            if more.is_some() && items.len() < TRANSCRIPT_ITEMS {
                return self.read_page(agent, items, more);
            }
        }
        items.truncate(TRANSCRIPT_ITEMS);
        items.reverse();
        self.emit(Event::SubagentTranscript { agent_id: agent, items, error });
    }
}

fn transcript_item(item: &Item, cwd: &Path) -> Option<SubagentItem> {
    Some(match item {
        Item::UserMessage { content, .. } => SubagentItem::User { content: shorten(&text_of(content)) },
        Item::AgentMessage { text, .. } | Item::Plan { text, .. } => SubagentItem::Assistant { content: shorten(text) },
        Item::Reasoning { summary, .. } if !summary.is_empty() => {
            SubagentItem::Reasoning { content: shorten(&summary.join("\n\n")) }
        }
        call => {
            let Card { id, name, fields, failed, running, .. } = Card::of(call, cwd)?;
            let output = shown_card(&fields.to_string(), TEXT_BYTES);
            SubagentItem::Tool { call_id: id, name, output, is_error: failed, running }
        }
    })
}

fn shorten(long: &str) -> String {
    text::head(long, TEXT_BYTES).to_owned()
}

fn add(total: &mut Option<u64>, more: u64) {
    *total = Some(total.unwrap_or(0).saturating_add(more));
}

fn in_milliseconds(seconds: u64) -> u64 {
    seconds.saturating_mul(1000)
}
