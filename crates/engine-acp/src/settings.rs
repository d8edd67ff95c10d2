//! The models, efforts, modes and commands that an agent offers, in either of the protocol's two ways.

use jucode_engine::child::{
    command_info,
    json::{first_text, items, text},
};
use jucode_protocol::{ApprovalMode, CommandInfo, Event, ModelChoice};
use serde_json::{Value, json};

/// What agents call a mode that only plans.
const PLAN_MODES: &[&str] = &["plan", "architect"];

/// Something that can be picked.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    Model,
    Effort,
    Mode,
}

impl Setting {
    pub(crate) const ALL: [Self; 3] = [Self::Model, Self::Effort, Self::Mode];

    /// Also the name of its command.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Model => "model",
            Self::Effort => "effort",
            Self::Mode => "mode",
        }
    }

    fn of(option: &Value) -> Option<Self> {
        match first_text(option, &["category", "id"])? {
            "model" => Some(Self::Model),
            "thought_level" => Some(Self::Effort),
            "mode" => Some(Self::Mode),
            _ => None,
        }
    }
}

/// The values of a setting. It has none if the agent does not offer it.
#[derive(Default)]
pub(crate) struct Selector {
    pub(crate) current: String,
    /// Each id with its name for people.
    choices: Vec<(String, String)>,
    /// Set if it is one of the agent's `configOptions`.
    config_id: Option<String>,
}

impl Selector {
    fn read<'a>(current: &Value, choices: impl IntoIterator<Item = &'a Value>, id: &str) -> Self {
        let choice = |choice: &Value| Some((choice[id].as_str()?.to_owned(), text(&choice["name"]).to_owned()));
        Self {
            current: text(current).to_owned(),
            choices: choices.into_iter().filter_map(choice).collect(),
            config_id: None,
        }
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.choices.iter().map(|(id, _)| id.clone()).collect()
    }

    /// The id of the choice with this id or name.
    pub(crate) fn find(&self, wanted: &str) -> Option<&str> {
        let by_name = || self.choices.iter().find(|(_, name)| name.eq_ignore_ascii_case(wanted));
        self.choices.iter().find(|(id, _)| id == wanted).or_else(by_name).map(|(id, _)| id.as_str())
    }
}

#[derive(Default)]
pub(crate) struct Settings {
    selectors: [Selector; 3],
    commands: Vec<CommandInfo>,
    pub(crate) context_window: u64,
}

impl Settings {
    pub(crate) fn get(&self, setting: Setting) -> &Selector {
        &self.selectors[setting as usize]
    }

    pub(crate) fn set(&mut self, setting: Setting, id: &str) {
        id.clone_into(&mut self.selectors[setting as usize].current);
    }

    /// Takes what a result or an update says. `configOptions` are whole each time, and win over the older fields.
    pub(crate) fn read(&mut self, from: &Value) {
        let (modes, models, options) = (&from["modes"], &from["models"], &from["configOptions"]);
        if options.is_array() {
            self.selectors.iter_mut().filter(|old| old.config_id.is_some()).for_each(|old| *old = Selector::default());
        }
        if modes.is_object() {
            self.selectors[Setting::Mode as usize] =
                Selector::read(&modes["currentModeId"], items(&modes["availableModes"]), "id");
        }
        if models.is_object() {
            let choices = items(&models["availableModels"]);
            self.selectors[Setting::Model as usize] = Selector::read(&models["currentModelId"], choices, "modelId");
        }
        // Of several in one category, the first is the main one.
        for option in items(options).rev().filter(|option| option["type"] == "select") {
            let Some(setting) = Setting::of(option) else { continue };
            let ungrouped = items(&option["options"]).flat_map(|one| items(&one["options"]).chain([one]));
            let config_id = Some(text(&option["id"]).to_owned());
            self.selectors[setting as usize] =
                Selector { config_id, ..Selector::read(&option["currentValue"], ungrouped, "value") };
        }
    }

    /// The method and the parameters that pick a choice.
    pub(crate) fn request(&self, setting: Setting, id: &str) -> (&'static str, Value) {
        match (&self.get(setting).config_id, setting) {
            (Some(config_id), _) => ("session/set_config_option", json!({"configId": config_id, "value": id})),
            (None, Setting::Mode) => ("session/set_mode", json!({"modeId": id})),
            (None, _) => ("session/set_model", json!({"modelId": id})),
        }
    }

    pub(crate) fn is_planning(&self) -> bool {
        PLAN_MODES.contains(&self.get(Setting::Mode).current.as_str())
    }

    /// The agent's mode for one of ours: its namesake, or else one that works rather than plans.
    pub(crate) fn mode_for(&self, ours: ApprovalMode) -> Option<&str> {
        let modes = self.get(Setting::Mode);
        let ids = || modes.choices.iter().map(|(id, _)| id.as_str());
        if ours == ApprovalMode::Plan {
            return ids().find(|id| PLAN_MODES.contains(id));
        }
        let namesake = ids().find(|id| id.parse() == Ok(ours));
        if namesake.is_some() || !(self.is_planning() || modes.current.parse::<ApprovalMode>().is_ok()) {
            return namesake;
        }
        ids().find(|id| *id == "default").or_else(|| ids().find(|id| !PLAN_MODES.contains(id)))
    }

    pub(crate) fn model_view(&self) -> Event {
        let (models, efforts) = (self.get(Setting::Model), self.get(Setting::Effort));
        let choice = |(id, name): &(String, String)| {
            let label = Some(name.clone()).filter(|name| !name.is_empty() && name != id);
            let listed = ModelChoice { model: id.clone(), label, ..ModelChoice::default() };
            match *id == models.current {
                true => ModelChoice {
                    active: true,
                    context_window: self.context_window,
                    reasoning_efforts: efforts.ids(),
                    ..listed
                },
                false => listed,
            }
        };
        Event::ModelView { models: models.choices.iter().map(choice).collect(), active_effort: efforts.current.clone() }
    }

    pub(crate) fn read_commands(&mut self, commands: &Value) {
        let command = |command: &Value| {
            let name = first_text(command, &["name"])?;
            Some(command_info(name, text(&command["input"]["hint"]), text(&command["description"])))
        };
        self.commands = items(commands).filter_map(command).collect();
    }

    /// Ours for what can be picked, then the agent's.
    pub(crate) fn command_list(&self) -> Event {
        let offered = Setting::ALL.into_iter().filter(|setting| !self.get(*setting).choices.is_empty());
        let ours =
            offered.map(|it| command_info(it.name(), "[name]", &format!("Show or change the agent's {}", it.name())));
        let mut commands: Vec<_> = ours.collect();
        let theirs = self.commands.iter().filter(|theirs| commands.iter().all(|ours| ours.command != theirs.command));
        commands.extend(theirs.cloned().collect::<Vec<_>>());
        Event::CommandList { commands }
    }
}
