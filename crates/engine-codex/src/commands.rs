//! Slash commands.

use jucode_engine::child::{Commands, Output};
use jucode_protocol::{Error, Event, Result, SessionOptions};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::translator::{AppServer, Purpose, Response, read};

/// It waits in the queue like a message, because Codex runs it as a turn.
pub(crate) const COMPACT: &str = "/compact";

pub(crate) const COMMANDS: Commands = Commands(&[
    ("/model", "[name [effort]]", "Show the models, or pick one for the next turn"),
    ("/effort", "[level]", "Show or set how hard the model reasons"),
    ("/fast", "[on|off]", "Switch fast mode"),
    ("/thinking", "[on|off]", "Show or hide summaries of the reasoning"),
    (COMPACT, "", "Shorten the model's context"),
    ("/rename", "<name>", "Name the thread and its session"),
    ("/login", "", "Sign Codex in to ChatGPT with a device code"),
]);

#[derive(Default)]
pub(crate) struct Account {
    pub(crate) signed_out: bool,
    pub(crate) signing_in: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AccountRead {
    account: Option<IgnoredAny>,
    requires_openai_auth: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DeviceCode {
    verification_url: String,
    user_code: String,
}

/// The end of a sign-in, to ChatGPT or to an MCP server.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct LoginEnded {
    pub(crate) name: String,
    pub(crate) success: bool,
    error: Option<String>,
}

impl LoginEnded {
    pub(crate) fn failure(self, service: &str) -> Error {
        let why = self.error.unwrap_or_else(|| "it gave no reason".to_owned());
        Error::unavailable(format!("Codex could not sign in to {service}: {why}"))
    }
}

impl Account {
    /// In doubt it is signed in: the turn will tell.
    pub(crate) fn note(&mut self, response: Response) {
        self.signed_out = read(response).is_ok_and(|it: AccountRead| it.requires_openai_auth && it.account.is_none());
    }
}

impl AppServer {
    pub(crate) fn slash(&mut self, input: &str) {
        if let Err(error) = self.run_command(input) {
            self.fail(error);
        }
    }

    fn run_command(&mut self, input: &str) -> Result<()> {
        let (mut words, unset) = (input.split_whitespace(), SessionOptions::default());
        let (name, words) = (words.next().unwrap_or_default(), words.collect::<Vec<_>>());
        match (name, words.as_slice()) {
            ("/model" | "/effort", []) => self.emit(self.settings.view()),
            ("/model", [model]) => self.choose(self.pick(model, None)?),
            ("/model", [model, effort]) => self.choose(self.pick(model, Some(effort))?),
            ("/effort", [effort]) => self.choose(self.pick(&self.settings.model, Some(effort))?),
            ("/fast", switch) => match COMMANDS.switch(name, switch, self.settings.is_fast())? {
                true if !self.settings.has_fast_mode() => {
                    self.emit(Event::info(format!("{} has no fast mode.", self.settings.model)));
                    self.show_model();
                }
                fast => self.choose(SessionOptions { fast: Some(fast), ..unset }),
            },
            ("/thinking", switch) => {
                let thinking = Some(COMMANDS.switch(name, switch, self.settings.shows_thinking())?);
                self.choose(SessionOptions { thinking, ..unset });
            }
            (COMPACT, []) => self.out.push(Output::Message(COMPACT.to_owned())),
            ("/rename", [_, ..]) => {
                self.rename(words.join(" "));
                self.out.push(Output::Title(words.join(" ")));
            }
            ("/login", []) => {
                self.request("account/login/start", json!({ "type": "chatgptDeviceCode" }), Purpose::Login)
            }
            _ if COMMANDS.names().any(|known| known == name) => return Err(COMMANDS.usage(name)),
            _ => {
                let known = COMMANDS.names().collect::<Vec<_>>().join(", ");
                return Err(Error::bad_request(format!("Codex has no command {name}; it has {known}")));
            }
        }
        Ok(())
    }

    fn choose(&mut self, change: SessionOptions) {
        self.change(change);
        self.show_model();
    }

    /// Any name is taken, since Codex does not list the models of other providers.
    fn pick(&self, model: &str, effort: Option<&str>) -> Result<SessionOptions> {
        let efforts = self.settings.efforts(model);
        let offered = |effort: &str| efforts.iter().any(|offered| offered == effort);
        let effort = match effort {
            Some(effort) if offered(effort) => Some(effort.to_owned()),
            Some(effort) => {
                return Err(Error::bad_request(format!(
                    "{model} has no effort `{effort}`: use {}",
                    efforts.join(", ")
                )));
            }
            None if self.settings.effort.as_deref().is_none_or(offered) => None,
            None => self.settings.default_effort(model).or_else(|| Some("medium".to_owned())),
        };
        Ok(SessionOptions { model: Some(model.to_owned()), effort, ..SessionOptions::default() })
    }

    pub(crate) fn login_begun(&mut self, response: Response) {
        if let Some(DeviceCode { verification_url, user_code }) = self.expect("begin to sign in", response) {
            self.account.signing_in = true;
            self.emit(Event::info(format!("To sign Codex in, open {verification_url} and enter the code {user_code}")));
        }
    }

    pub(crate) fn login_ended(&mut self, ended: LoginEnded) {
        self.account.signing_in = false;
        if ended.success {
            self.account.signed_out = false;
            self.emit(Event::info("Codex is signed in."));
        } else {
            self.fail(ended.failure("ChatGPT"));
        }
    }
}
