//! What long-lived agents need of the daemon.

use jucode_agents::{Alert, Host, Project};
use jucode_config::Home;
use jucode_engine::Engine;
use jucode_protocol::{Confinement, Error, Result, text};
use jucode_workspace::Workspace;
use serde_json::Value;

use crate::push::{Notice, Notifier};

pub(crate) struct Surroundings {
    pub(crate) home: Home,
    /// Only asked what they can do.
    pub(crate) engines: Vec<Box<dyn Engine>>,
    pub(crate) workspace: Workspace,
    pub(crate) notifier: Notifier,
}

impl Host for Surroundings {
    fn check_engine(&self, name: &str, confinement: &Confinement) -> Result<()> {
        let able = || self.engines.iter().filter(|engine| engine.abilities().agents);
        let Some(engine) = able().find(|engine| engine.name() == name) else {
            let (name, able) =
                (text::head(name, 64), able().map(|engine| engine.name()).collect::<Vec<_>>().join(", "));
            return Err(Error::bad_request(format!("an agent can't run on the engine `{name}`; use one of {able}")));
        };
        engine.check_confinement(confinement)
    }

    fn projects(&self) -> Vec<Project> {
        fn list(value: &Value) -> impl Iterator<Item = &Value> {
            value.as_array().into_iter().flatten()
        }
        let read = |project: &Value| {
            Some(Project {
                id: project["id"].as_str()?.to_owned(),
                name: project["name"].as_str().unwrap_or_default().to_owned(),
                path: self.home.expand(project["path"].as_str()?),
                dirs: list(&project["dirs"]).filter_map(|dir| dir.as_str().map(str::to_owned)).collect(),
            })
        };
        let workspaces = self.workspace.workspaces().workspaces;
        workspaces.iter().flat_map(|workspace| list(&workspace["projects"])).filter_map(read).collect()
    }

    fn alert(&self, alert: Alert) {
        self.notifier.notify(Notice::of_alert(alert));
    }
}
