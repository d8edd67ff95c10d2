//! Changes the model, the effort and the mode, in the order asked for, and before any turn that was asked for later.

use jucode_engine::child::{Output, rpc::Failure};
use jucode_protocol::{ApprovalMode, Error, Event, ModelStatus, Result, SessionOptions};
use serde_json::Value;

use crate::{
    agent::{Agent, Purpose},
    settings::Setting,
};

const WAITING_CHANGES: usize = 32;

pub(crate) enum Change {
    /// One of the agent's choices, by id or name.
    Pick(Setting, String),
    /// One of our modes, with the agent's mode that goes with it.
    Approval(ApprovalMode),
}

impl Agent {
    pub(crate) fn want(&mut self, change: Change, out: &mut Vec<Output>) {
        match self.changes.len() < WAITING_CHANGES {
            true => self.changes.push_back(change),
            false => {
                out.push(Output::Failure(Error::rate_limited("the agent has not answered the changes before this one")))
            }
        }
    }

    pub(crate) fn slash(&mut self, input: String, out: &mut Vec<Output>) {
        let (command, wanted) = input.trim().split_once(char::is_whitespace).unwrap_or((input.trim(), ""));
        let ours = Setting::ALL.into_iter().find(|setting| command.strip_prefix('/') == Some(setting.name()));
        let Some(setting) = ours.filter(|setting| !self.settings.get(*setting).ids().is_empty()) else {
            return out.push(Output::Message(input));
        };
        let (selector, wanted) = (self.settings.get(setting), wanted.trim());
        match (setting, wanted.rsplit_once(' ')) {
            (Setting::Model, _) if wanted.is_empty() => out.push(Output::Event(self.settings.model_view())),
            _ if wanted.is_empty() => {
                let (name, all) = (setting.name(), selector.ids().join(", "));
                out.push(Output::Event(Event::info(format!(
                    "The agent's {name} is {}. It has: {all}.",
                    selector.current
                ))));
            }
            // A model's name may itself have a space in it.
            (Setting::Model, Some((model, effort)))
                if selector.find(wanted).is_none() && selector.find(model).is_some() =>
            {
                self.want(Change::Pick(Setting::Model, model.to_owned()), out);
                self.want(Change::Pick(Setting::Effort, effort.to_owned()), out);
            }
            _ => self.want(Change::Pick(setting, wanted.to_owned()), out),
        }
    }

    /// Makes the next change, or with none left does what was waiting for them.
    pub(crate) fn advance(&mut self, out: &mut Vec<Output>) {
        while !self.changing {
            let Some(change) = self.changes.pop_front() else {
                return if self.ready { self.send_prompt(out) } else { self.become_ready(out) };
            };
            match self.choice_for(&change) {
                Ok(Some((setting, id))) if id != self.settings.get(setting).current => {
                    let (method, mut params) = self.settings.request(setting, &id);
                    params["sessionId"] = self.conversation.clone().into();
                    self.changing = true;
                    self.request(method, params, Purpose::Change(change), out);
                }
                Ok(_) => self.made(&change, out),
                Err(error) => self.not_made(&change, error, out),
            }
        }
    }

    /// What the agent must be set to, if anything.
    fn choice_for(&self, change: &Change) -> Result<Option<(Setting, String)>> {
        let agent = self.name();
        match change {
            Change::Approval(mode) => match self.settings.mode_for(*mode) {
                None if *mode == ApprovalMode::Plan => Err(Error::bad_request(format!("{agent} has no plan mode"))),
                id => Ok(id.map(|id| (Setting::Mode, id.to_owned()))),
            },
            Change::Pick(setting, wanted) => {
                let (selector, what) = (self.settings.get(*setting), setting.name());
                let id = selector.find(wanted).ok_or_else(|| match selector.ids().join(", ").as_str() {
                    "" => Error::bad_request(format!("{agent} offers no choice of {what}")),
                    all => Error::bad_request(format!("{agent} has no {what} `{wanted}`; it has {all}")),
                })?;
                Ok(Some((*setting, id.to_owned())))
            }
        }
    }

    pub(crate) fn changed(&mut self, change: Change, result: Result<Value, Failure>, out: &mut Vec<Output>) {
        self.changing = false;
        match result {
            Ok(result) => {
                if let Ok(Some((setting, id))) = self.choice_for(&change) {
                    self.settings.set(setting, &id);
                }
                self.settings.read(&result);
                self.made(&change, out);
            }
            Err(failure) => self.not_made(&change, self.error(&failure), out),
        }
        self.advance(out);
    }

    fn made(&mut self, change: &Change, out: &mut Vec<Output>) {
        let current = |setting| Some(self.settings.get(setting).current.clone()).filter(|id| !id.is_empty());
        let mut options = SessionOptions::default();
        match change {
            Change::Approval(mode) => (self.mode, options.approval_mode) = (*mode, Some(*mode)),
            Change::Pick(Setting::Model, _) => options.model = current(Setting::Model),
            Change::Pick(Setting::Effort, _) => options.effort = current(Setting::Effort),
            Change::Pick(Setting::Mode, _) => {
                let mode = &self.settings.get(Setting::Mode).current;
                out.push(Output::Event(Event::info(format!("The agent's mode is {mode}."))));
            }
        }
        if self.ready && options != SessionOptions::default() {
            out.push(Output::Options(Box::new(options)));
        }
        self.follow_agent(out);
    }

    fn not_made(&mut self, change: &Change, error: Error, out: &mut Vec<Output>) {
        // An old session must open though its model is gone; but none that is to plan may start out free to edit.
        let is_vital = self.start.is_new || matches!(change, Change::Approval(ApprovalMode::Plan));
        out.push(match self.ready {
            true => Output::Failure(error),
            false if is_vital => Output::Refused(error),
            false => Output::Event(Event::info(format!("{error}. It goes on with its own choice."))),
        });
    }

    /// Shows what the agent is now set to, which it may have changed by itself.
    pub(crate) fn follow_agent(&mut self, out: &mut Vec<Output>) {
        if !self.ready {
            return;
        }
        // While a change is on its way, its answer decides the mode.
        if !self.changing && self.settings.is_planning() != (self.mode == ApprovalMode::Plan) {
            self.mode = if self.settings.is_planning() { ApprovalMode::Plan } else { ApprovalMode::Manual };
            out.push(Output::Options(Box::new(SessionOptions {
                approval_mode: Some(self.mode),
                ..Default::default()
            })));
        }
        self.show_model(out);
    }

    pub(crate) fn show_model(&mut self, out: &mut Vec<Output>) {
        let efforts = self.settings.get(Setting::Effort);
        let status = ModelStatus {
            provider: self.name().to_owned(),
            model: self.settings.get(Setting::Model).current.clone(),
            reasoning_effort: efforts.current.clone(),
            reasoning_efforts: efforts.ids(),
            context_window: self.settings.context_window,
            context_limit: self.settings.context_window,
            state: "ready".to_owned(),
            ..ModelStatus::default()
        };
        if self.shown_status.replace(status.clone()).is_none_or(|shown| shown != status) {
            out.push(Output::Event(Event::ModelStatus(status)));
        }
    }
}
