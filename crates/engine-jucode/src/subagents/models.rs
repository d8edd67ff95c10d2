//! The models that a subagent may run on: its leader's, and those of `subagent_models` in config.json.

use std::sync::Arc;

use jucode_config::{Config, ModelSettings};
use jucode_models::Model;

/// Each with what the user says it is good for.
#[derive(Clone)]
pub(crate) struct Models(Arc<[(ModelSettings, String)]>);

impl Models {
    pub(crate) fn of(config: &Config) -> Self {
        let listed = config.subagent_models.iter();
        Self(listed.map(|(name, description)| (config.model(Some(name)), description.clone())).collect())
    }

    /// What the system prompt says of them.
    pub(crate) fn prompt(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        let rows = self.0.iter().map(|(model, description)| format!("- `{}` {description}\n", model.name));
        format!("\n# Models for subagents\n\n`spawn_agent` takes one as `model`:\n\n{}", rows.collect::<String>())
    }

    /// Models that fill in every field write an empty text for none.
    pub(super) fn choose(&self, own: &Model, name: Option<&str>, effort: Option<&str>) -> Result<Arc<Model>, String> {
        let [name, effort] = [name, effort].map(|given| given.map(str::trim).filter(|given| !given.is_empty()));
        let known = || [own.settings()].into_iter().chain(self.0.iter().map(|(model, _)| model));
        let Some(mut model) = known().find(|model| name.is_none_or(|name| model.name == name)).cloned() else {
            let names: Vec<_> = known().map(|model| model.name.as_str()).collect();
            return Err(format!("`model` must be left out, or be one of: {}.", names.join(", ")));
        };
        if let Some(effort) = effort.filter(|_| !model.reasoning_efforts.is_empty()).map(str::to_lowercase) {
            if !model.reasoning_efforts.contains(&effort) {
                return Err(format!("The efforts of {} are: {}.", model.name, model.reasoning_efforts.join(", ")));
            }
            model.reasoning_effort = Some(effort);
        }
        Ok(Arc::new(Model::new(model)))
    }
}
