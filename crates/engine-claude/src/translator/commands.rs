//! Slash commands. Those that Claude Code does not take as text become control requests.

use jucode_engine::child::{Commands, Output, command_info};
use jucode_protocol::{Event, Result, SessionOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, control::Asked, model::thinking_request};
use crate::launch::{checked_effort, checked_model};

const OWN_COMMANDS: Commands = Commands(&[
    ("/model", "[name [effort]]", "Show the models, or pick one"),
    ("/effort", "[level | ultracode [on|off]]", "Set the thinking effort, or switch ultracode"),
    ("/fast", "[on|off]", "Switch fast mode"),
    ("/thinking", "[on|off]", "Show or hide summaries of the thinking"),
    ("/btw", "<question>", "Ask a side question, which stays out of the conversation"),
]);

/// One of Claude Code's own commands or skills.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Offered {
    name: String,
    description: String,
    menu_description: Option<String>,
    argument_hint: String,
}

impl Claude {
    pub(super) fn list_commands(&mut self, offered: Vec<Offered>) {
        let offered = offered.iter().filter(|it| !it.name.is_empty() && !it.name.starts_with("__"));
        let info = |it: &Offered| {
            command_info(&it.name, &it.argument_hint, it.menu_description.as_ref().unwrap_or(&it.description))
        };
        let mut commands = OWN_COMMANDS.list();
        commands.extend(offered.map(info).filter(|theirs| OWN_COMMANDS.names().all(|own| own != theirs.command)));
        self.emit(Event::CommandList { commands });
    }

    pub(super) fn slash(&mut self, input: String) {
        if let Err(error) = self.run_command(input.trim()) {
            self.out.push(Output::Failure(error));
        }
    }

    fn run_command(&mut self, input: &str) -> Result<()> {
        let (name, rest) = input.split_once(char::is_whitespace).unwrap_or((input, ""));
        let (words, unset): (Vec<_>, _) = (rest.split_whitespace().collect(), SessionOptions::default());
        let coming = self.requests.coming();
        let ultracode = coming.ultracode.or(self.model.status.switches.ultracode) == Some(true);
        match (name, words.as_slice()) {
            ("/model" | "/effort", []) => self.emit(self.model.view()),
            ("/model", [model]) => self.set_model(checked_model(model)?),
            ("/model", [model, effort]) => {
                let effort = checked_effort(effort)?;
                self.set_model(checked_model(model)?);
                self.set_effort(effort, ultracode);
            }
            ("/effort", ["ultracode", switch @ ..]) => {
                let on = OWN_COMMANDS.switch(name, switch, ultracode)?;
                self.apply(SessionOptions { ultracode: Some(on), ..unset }, json!({"ultracode": on}));
            }
            ("/effort", [effort]) => self.set_effort(checked_effort(effort)?, ultracode),
            ("/fast", switch) => {
                let on = OWN_COMMANDS.switch(name, switch, coming.fast.unwrap_or(self.model.is_fast()))?;
                self.apply(SessionOptions { fast: Some(on), ..unset }, json!({"fastMode": on}));
            }
            ("/thinking", switch) => {
                let on = OWN_COMMANDS.switch(name, switch, coming.thinking.unwrap_or(self.model.thinking))?;
                self.ask(Asked::Change(Box::new(SessionOptions { thinking: Some(on), ..unset })), thinking_request(on));
            }
            ("/btw", [_, ..]) => {
                let question = rest.trim();
                self.ask(
                    Asked::SideQuestion(question.into()),
                    json!({"subtype": "side_question", "question": question}),
                );
            }
            ("/model" | "/effort" | "/btw", _) => return Err(OWN_COMMANDS.usage(name)),
            _ => self.out.push(Output::Message(input.to_owned())),
        }
        Ok(())
    }

    fn set_model(&mut self, model: &str) {
        let change = SessionOptions { model: Some(model.to_owned()), ..SessionOptions::default() };
        self.ask(Asked::Change(Box::new(change)), json!({"subtype": "set_model", "model": model}));
    }

    /// An effort by itself would turn ultracode off.
    fn set_effort(&mut self, effort: &str, ultracode: bool) {
        let change = SessionOptions { effort: Some(effort.to_owned()), ..SessionOptions::default() };
        self.apply(change, json!({"effortLevel": effort, "ultracode": ultracode}));
    }

    fn apply(&mut self, change: SessionOptions, settings: Value) {
        self.ask(Asked::Change(Box::new(change)), json!({"subtype": "apply_flag_settings", "settings": settings}));
    }

    pub(super) fn show_side_answer(&mut self, question: String, response: Result<Value, String>) {
        let answer = response.and_then(|response| {
            response["response"].as_str().map(str::to_owned).ok_or_else(|| "Claude Code gave no answer".to_owned())
        });
        self.emit(Event::SideAnswer { question, error: answer.clone().err(), answer: answer.ok() });
    }
}
