//! Slash commands. Those that Claude Code does not take as text become control requests.

use jucode_engine::child::Output;
use jucode_protocol::{CommandInfo, Error, Event, Result, SessionOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, control::Asked, model::thinking_request};
use crate::launch::{checked_effort, checked_model};

const OWN_COMMANDS: [(&str, &str, &str); 5] = [
    ("/model", "[name [effort]]", "Show the models, or pick one"),
    ("/effort", "[level | ultracode [on|off]]", "Set the thinking effort, or switch ultracode"),
    ("/fast", "[on|off]", "Switch fast mode"),
    ("/thinking", "[on|off]", "Show or hide summaries of the thinking"),
    ("/btw", "<question>", "Ask a side question, which stays out of the conversation"),
];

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
        let info = |command, args, description| CommandInfo { command, marker: None, args, description };
        let mut commands =
            Vec::from(OWN_COMMANDS.map(|(name, args, what)| info(name.into(), args.into(), what.into())));
        for offered in offered.into_iter().filter(|it| !it.name.is_empty() && !it.name.starts_with("__")) {
            let name = format!("/{}", offered.name);
            if OWN_COMMANDS.iter().all(|(own, ..)| *own != name) {
                commands.push(info(
                    name,
                    offered.argument_hint,
                    offered.menu_description.unwrap_or(offered.description),
                ));
            }
        }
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
        let ultracode = self.model.status.switches.ultracode == Some(true);
        match (name, words.as_slice()) {
            ("/model" | "/effort", []) => self.emit(self.model.view()),
            ("/model", [model]) => self.set_model(checked_model(model)?),
            ("/model", [model, effort]) => {
                let effort = checked_effort(effort)?;
                self.set_model(checked_model(model)?);
                self.set_effort(effort, ultracode);
            }
            ("/effort", ["ultracode", switch @ ..]) => {
                let on = switched(name, switch, ultracode)?;
                self.apply(SessionOptions { ultracode: Some(on), ..unset }, json!({"ultracode": on}));
            }
            ("/effort", [effort]) => self.set_effort(checked_effort(effort)?, ultracode),
            ("/fast", switch) => {
                let on = switched(name, switch, self.model.is_fast())?;
                self.apply(SessionOptions { fast: Some(on), ..unset }, json!({"fastMode": on}));
            }
            ("/thinking", switch) => {
                let on = switched(name, switch, self.model.thinking)?;
                self.ask(Asked::Change(Box::new(SessionOptions { thinking: Some(on), ..unset })), thinking_request(on));
            }
            ("/btw", [_, ..]) => {
                let question = rest.trim();
                self.ask(
                    Asked::SideQuestion(question.into()),
                    json!({"subtype": "side_question", "question": question}),
                );
            }
            ("/model" | "/effort" | "/btw", _) => return Err(usage(name)),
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

/// With no word, a switch flips.
fn switched(command: &str, words: &[&str], now: bool) -> Result<bool> {
    match words {
        [] => Ok(!now),
        ["on"] => Ok(true),
        ["off"] => Ok(false),
        _ => Err(usage(command)),
    }
}

fn usage(command: &str) -> Error {
    let args = OWN_COMMANDS.iter().find(|(name, ..)| *name == command).map_or("", |(_, args, _)| args);
    Error::bad_request(format!("usage: {command} {args}"))
}
