//! The `update_plan` and `propose_plan` tools. The session keeps what they say.

use jucode_config::redact;
use jucode_engine::Host;
use jucode_protocol::{ApprovalMode, PlanStep, text::head};
use serde::Deserialize;
use serde_json::json;

use super::Output;
use super::arguments::list;

pub(crate) const PROPOSE_PLAN: &str = "propose_plan";
pub(crate) const MAX_PLAN_BYTES: usize = 64 * 1024;
const MAX_TITLE_BYTES: usize = 200;
const MAX_STEPS: usize = 100;
const MAX_STEP_BYTES: usize = 500;
const STATUSES: [&str; 3] = ["pending", "in_progress", "completed"];

#[derive(Deserialize)]
pub(super) struct Steps {
    #[serde(deserialize_with = "list")]
    plan: Vec<PlanStep>,
}

#[derive(Deserialize)]
pub(super) struct Proposal {
    title: Option<String>,
    #[serde(alias = "markdown")]
    plan: String,
}

impl Steps {
    pub(super) fn summary(&self) -> String {
        let done = self.plan.iter().filter(|step| step.status == "completed").count();
        format!("{done} of {} done", self.plan.len())
    }

    pub(super) async fn run(self, host: &Host) -> Result<Output, String> {
        if self.plan.len() > MAX_STEPS {
            return Err(format!("A plan has at most {MAX_STEPS} steps."));
        }
        if self.plan.iter().any(|it| it.step.trim().is_empty() || !STATUSES.contains(&it.status.as_str())) {
            return Err(format!("Each step needs its text, and a `status` among {}.", STATUSES.join(", ")));
        }
        let told = format!("The user sees the plan: {}.", self.summary());
        let tidy = |it: PlanStep| PlanStep { step: head(&redact(it.step.trim()), MAX_STEP_BYTES).to_owned(), ..it };
        let plan: Vec<_> = self.plan.into_iter().map(tidy).collect();
        let card = json!({"plan": plan});
        host.steps(plan).await;
        Ok(Output::new(card, told))
    }
}

impl Proposal {
    /// Without one of its own, the plan's first line.
    pub(super) fn title(&self) -> String {
        let lines = self.title.iter().chain([&self.plan]).flat_map(|text| text.lines());
        let title = lines.map(|line| line.trim_start_matches('#').trim()).find(|line| !line.is_empty());
        head(&redact(title.unwrap_or("Plan")), MAX_TITLE_BYTES).to_owned()
    }

    pub(super) async fn run(self, host: &Host) -> Result<Output, String> {
        if host.mode().await != ApprovalMode::Plan {
            return Err("The session is not in plan mode, so no plan needs approval. Go on with the work.".to_owned());
        }
        if self.plan.trim().is_empty() || self.plan.len() > MAX_PLAN_BYTES {
            return Err(format!("`plan` must hold the plan, in at most {} KiB.", MAX_PLAN_BYTES / 1024));
        }
        let title = self.title();
        let proposed = host.propose_plan(title.clone(), redact(&self.plan).into_owned()).await;
        proposed.map_err(|error| format!("The plan could not be saved: {error}"))?;
        let told = "The user has the plan now. Their answer will come as a message.";
        Ok(Output::new(json!({"title": title}), told.to_owned()))
    }
}
