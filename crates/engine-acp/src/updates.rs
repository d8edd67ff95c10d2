//! What an agent reports by `session/update`.

use jucode_engine::child::{
    Output,
    json::{first_text, items, text},
};
use jucode_protocol::{Event, PlanStep};
use serde_json::Value;

use crate::{agent::Agent, content::content, settings::Setting};

impl Agent {
    pub(crate) fn updated(&mut self, params: &Value, out: &mut Vec<Output>) {
        // Another id is a subagent's.
        if self.conversation.as_deref().zip(params["sessionId"].as_str()).is_some_and(|(ours, named)| ours != named) {
            return;
        }
        let update = &params["update"];
        match text(&update["sessionUpdate"]) {
            "available_commands_update" => {
                self.settings.read_commands(&update["availableCommands"]);
                out.extend(self.ready.then(|| Output::Event(self.settings.command_list())));
            }
            "current_mode_update" => {
                first_text(update, &["currentModeId", "modeId"]).inspect(|id| self.settings.set(Setting::Mode, id));
                self.follow_agent(out);
            }
            "config_option_update" => {
                self.settings.read(update);
                self.follow_agent(out);
            }
            "session_info_update" if !self.start.is_named => {
                out.extend(first_text(update, &["title"]).map(|title| Output::Title(title.to_owned())))
            }
            "usage_update" => self.used(update, out),
            kind => self.said(kind, update, out),
        }
    }

    fn said(&mut self, kind: &str, update: &Value, out: &mut Vec<Output>) {
        let turn = self.turn.as_mut().filter(|turn| turn.is_sent());
        match (kind, turn) {
            ("agent_message_chunk", Some(turn)) => turn.stream(update, false, out),
            ("agent_thought_chunk", Some(turn)) => turn.stream(update, true, out),
            ("tool_call" | "tool_call_update", Some(turn)) => {
                if kind == "tool_call" {
                    turn.end_reply(out);
                }
                turn.tools.update(update, turn.cancelled, out);
            }
            (_, None) if self.deaf => {}
            // The protocol gives a turn that the agent begins no end, so this can't be one.
            ("agent_message_chunk", None) => notice(content(&update["content"]), out),
            ("plan", _) => out.push(Output::Event(Event::Plan { plan: items(&update["entries"]).map(step).collect() })),
            ("notice", _) => notice(format!("{}\n{}", text(&update["title"]), text(&update["description"])), out),
            _ => {}
        }
    }

    fn used(&mut self, update: &Value, out: &mut Vec<Output>) {
        if let Some(size) = update["size"].as_u64() {
            self.settings.context_window = size;
            self.follow_agent(out);
        }
        // Zero is what a failed request leaves, not an empty context.
        if let Some(used) = update["used"].as_u64().filter(|used| *used > 0) {
            self.turn.iter_mut().for_each(|turn| turn.context = Some(used));
            out.push(Output::Context(used));
        }
        if let Some(total) = update["cost"]["amount"].as_f64().filter(|_| update["cost"]["currency"] == "USD") {
            match &mut self.turn {
                Some(turn) => turn.total_usd = Some(total),
                None => self.spent_usd = self.spent_usd.or(Some(total)),
            }
        }
    }
}

fn step(entry: &Value) -> PlanStep {
    let status = first_text(entry, &["status"]).unwrap_or("pending");
    PlanStep { step: text(&entry["content"]).to_owned(), status: status.to_owned() }
}

fn notice(words: String, out: &mut Vec<Output>) {
    if !words.trim().is_empty() {
        out.push(Output::Event(Event::info(words.trim())));
    }
}
