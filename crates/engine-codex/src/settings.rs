//! The mode and the model, which go to Codex with every turn.

use jucode_engine::{Channel, Setup, child::Output};
use jucode_protocol::{ApprovalMode, Event, ModelChoice, ModelStatus, ModelSwitches, SessionOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    confine::Confined,
    handshake::{Config, Provider},
    translator::{AppServer, Purpose},
};

/// The efforts on offer for a model that Codex does not list.
const USUAL_EFFORTS: [&str; 6] = ["none", "minimal", "low", "medium", "high", "xhigh"];

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) mode: ApprovalMode,
    pub(crate) provider: String,
    pub(crate) model: String,
    pub(crate) effort: Option<String>,
    /// `None` leaves it to the user's configuration, as does `thinking`.
    fast: Option<bool>,
    thinking: Option<bool>,
    pub(crate) fast_by_default: bool,
    /// Codex tells it only after a request to the model.
    pub(crate) context_window: Option<u64>,
    pub(crate) models: Vec<Model>,
    pub(crate) config: Config,
    pub(crate) confined: Option<Confined>,
    extra_dirs: Vec<String>,
    pending_mode: Option<ApprovalMode>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Model {
    model: String,
    display_name: Option<String>,
    supported_reasoning_efforts: Vec<Effort>,
    default_reasoning_effort: Option<String>,
    service_tiers: Vec<Tier>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Effort {
    reasoning_effort: String,
}

#[derive(Deserialize)]
struct Tier {
    id: String,
}

impl Settings {
    pub(crate) fn of(setup: &Setup, confined: Option<Confined>) -> Self {
        let extra_dirs = setup.extra_dirs.iter().map(|directory| directory.display().to_string()).collect();
        let mut settings = Self { confined, extra_dirs, ..Self::default() };
        settings.take_over(&setup.options);
        settings
    }

    fn take_over(&mut self, change: &SessionOptions) {
        if let Some(model) = change.model.as_ref().filter(|model| **model != self.model) {
            (self.model, self.context_window) = (model.clone(), None);
        }
        self.mode = change.approval_mode.unwrap_or(self.mode);
        self.effort = change.effort.clone().or(self.effort.take());
        self.fast = change.fast.or(self.fast);
        self.thinking = change.thinking.or(self.thinking);
    }

    /// The fields that `turn/start` and `thread/settings/update` share.
    pub(crate) fn params(&self, thread: &str) -> Value {
        let collaboration = json!({
            "mode": if self.mode == ApprovalMode::Plan { "plan" } else { "default" },
            "settings": { "model": self.model, "reasoning_effort": self.effort },
        });
        let mut params = json!({
            "threadId": thread,
            "approvalPolicy": self.approval_policy(),
            "approvalsReviewer": if self.mode == ApprovalMode::Auto { "auto_review" } else { "user" },
            "sandboxPolicy": self.sandbox_policy(),
            "collaborationMode": collaboration,
        });
        if let Some(Confined { profile, .. }) = &self.confined {
            // Codex's reviewer would answer in the place of the agent's rules.
            (params["approvalPolicy"], params["approvalsReviewer"]) = (json!("untrusted"), json!("user"));
            params["sandboxPolicy"] = json!(profile.is_none().then(|| json!({ "type": "dangerFullAccess" })));
            params["permissions"] = json!(profile);
        }
        if let Some(fast) = self.fast {
            params["serviceTier"] = json!(fast.then_some("fast"));
        }
        if let Some(thinking) = self.thinking {
            params["summary"] = json!(if thinking { "auto" } else { "none" });
        }
        params
    }

    /// Never `never`, under which Codex declines an MCP server's questions. In full access the session answers cards.
    fn approval_policy(&self) -> Value {
        match self.mode {
            ApprovalMode::Plan => json!({ "granular": {
                "sandbox_approval": false,
                "rules": false,
                "skill_approval": false,
                "request_permissions": false,
                "mcp_elicitations": true,
            } }),
            _ => json!("on-request"),
        }
    }

    fn sandbox_policy(&self) -> Value {
        match self.mode {
            // Codex's plan mode alone would still write files.
            ApprovalMode::Manual | ApprovalMode::Plan => json!({ "type": "readOnly" }),
            ApprovalMode::FullAccess => json!({ "type": "dangerFullAccess" }),
            ApprovalMode::AutoEdit | ApprovalMode::Auto => {
                let users = self.config.sandbox_workspace_write.clone().unwrap_or_default();
                json!({
                    "type": "workspaceWrite",
                    "writableRoots": users.writable_roots.iter().chain(&self.extra_dirs).collect::<Vec<_>>(),
                    "networkAccess": users.network_access,
                    "excludeTmpdirEnvVar": users.exclude_tmpdir_env_var,
                    "excludeSlashTmp": users.exclude_slash_tmp,
                })
            }
        }
    }

    fn listed(&self, model: &str) -> Option<&Model> {
        self.models.iter().find(|listed| listed.model == model)
    }

    pub(crate) fn efforts(&self, model: &str) -> Vec<String> {
        match self.listed(model) {
            Some(model) => model.supported_reasoning_efforts.iter().map(|it| it.reasoning_effort.clone()).collect(),
            None => USUAL_EFFORTS.map(str::to_owned).into(),
        }
    }

    pub(crate) fn default_effort(&self, model: &str) -> Option<String> {
        self.listed(model)?.default_reasoning_effort.clone()
    }

    fn active_effort(&self) -> String {
        self.effort.clone().or_else(|| self.default_effort(&self.model)).unwrap_or_default()
    }

    pub(crate) fn has_fast_mode(&self) -> bool {
        let tiers = self.listed(&self.model).into_iter().flat_map(|model| &model.service_tiers);
        tiers.into_iter().any(|tier| matches!(&*tier.id, "fast" | "priority"))
    }

    pub(crate) fn is_fast(&self) -> bool {
        self.fast.unwrap_or(self.fast_by_default) && self.has_fast_mode()
    }

    pub(crate) fn shows_thinking(&self) -> bool {
        self.thinking.unwrap_or(self.config.model_reasoning_summary.as_deref() != Some("none"))
    }

    fn window(&self) -> u64 {
        self.context_window.or(self.config.model_context_window).unwrap_or(0)
    }

    pub(crate) fn view(&self) -> Event {
        let unlisted = self.listed(&self.model).is_none().then_some((&self.model, None));
        let listed = self.models.iter().map(|model| (&model.model, model.display_name.clone()));
        let choice = |(model, label): (&String, _)| ModelChoice {
            model: model.clone(),
            label,
            active: *model == self.model,
            context_window: if *model == self.model { self.window() } else { 0 },
            max_output_tokens: 0,
            reasoning_efforts: self.efforts(model),
        };
        let models = unlisted.into_iter().chain(listed).map(choice).collect();
        Event::ModelView { models, active_effort: self.active_effort() }
    }

    /// The provider's entry in the user's configuration; the built-in ones have none.
    pub(crate) fn custom_provider(&self) -> Option<&Provider> {
        self.config.model_providers.as_ref()?.get(&self.provider)
    }

    pub(crate) fn channel(&self) -> Channel {
        let base_url = self.custom_provider().map_or(&self.config.openai_base_url, |provider| &provider.base_url);
        let is_loopback = base_url.iter().flat_map(|url| url.parse()).any(|url| jucode_config::is_loopback(&url));
        let local = is_loopback || matches!(&*self.provider, "ollama" | "lmstudio");
        Channel { channel_kind: if local { "local" } else { "third_party" }.to_owned(), channel: self.provider.clone() }
    }
}

impl AppServer {
    pub(crate) fn set_mode(&mut self, mode: ApprovalMode) {
        let waits = self.turns.is_busy() && mode != self.settings.mode;
        if !waits {
            self.change(SessionOptions { approval_mode: Some(mode), ..SessionOptions::default() });
        }
        let pending = waits.then_some(mode);
        if std::mem::replace(&mut self.settings.pending_mode, pending) != pending {
            self.emit(Event::ApprovalModePending { mode: pending });
        }
    }

    pub(crate) fn apply_pending_mode(&mut self) {
        if let Some(mode) = self.settings.pending_mode {
            self.set_mode(mode);
        }
    }

    pub(crate) fn change(&mut self, change: SessionOptions) {
        self.settings.take_over(&change);
        self.out.push(Output::Options(Box::new(change)));
        // For the turns that Codex begins by itself.
        self.request("thread/settings/update", self.settings.params(&self.thread), Purpose::Attempt);
    }

    pub(crate) fn show_model(&mut self) {
        let settings = &self.settings;
        let status = ModelStatus {
            provider: settings.provider.clone(),
            model: settings.model.clone(),
            reasoning_effort: settings.active_effort(),
            context_window: settings.window(),
            context_limit: settings.window(),
            max_output_tokens: 0,
            reasoning_efforts: settings.efforts(&settings.model),
            state: "ready".to_owned(),
            switches: ModelSwitches {
                fast: Some(settings.is_fast()),
                fast_state: Some(if settings.is_fast() { "on" } else { "off" }.to_owned()),
                fast_available: Some(settings.has_fast_mode()),
                thinking_summaries: Some(settings.shows_thinking()),
                ..ModelSwitches::default()
            },
        };
        self.emit(Event::ModelStatus(status));
    }
}
