//! What requirements need of the daemon.

use std::path::PathBuf;

use jucode_agents::Host;
use jucode_planning::{RequirementAlert, RequirementHost};

use crate::{agents::Surroundings, push::Notice};

impl RequirementHost for Surroundings {
    fn project_dirs(&self) -> Vec<(String, PathBuf)> {
        self.projects().into_iter().map(|project| (project.id, project.path)).collect()
    }

    fn alert_requirement(&self, alert: RequirementAlert) {
        self.notifier.notify(Notice::of_requirement(alert));
    }
}
