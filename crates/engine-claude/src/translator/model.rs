//! The model and its switches, as Claude Code reports them.

use jucode_protocol::{Event, ModelChoice, ModelStatus, ModelSwitches, SessionOptions};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Claude, commands::Offered, control::Asked};

pub(super) struct Model {
    pub(super) status: ModelStatus,
    pub(super) thinking: bool,
    /// The name by which the model was picked. Several names may stand for one model.
    picked: String,
    offers: Vec<Offer>,
    /// Fast mode was asked for, and whether it took is not known yet.
    fast_awaited: bool,
    fast_refusal: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Offer {
    value: String,
    resolved_model: String,
    display_name: Option<String>,
    supported_effort_levels: Vec<String>,
    supports_fast_mode: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Initialized {
    commands: Vec<Offered>,
    models: Vec<Offer>,
    account: Value,
    current_permission_mode: String,
    fast_mode_state: Option<String>,
    fast_mode_disabled_reason: Option<String>,
    work_in_flight: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Applied {
    model: String,
    effort: Option<String>,
    ultracode: bool,
    ultracode_available: bool,
}

pub(super) fn thinking_request(shown: bool) -> Value {
    let display = if shown { "summarized" } else { "omitted" };
    json!({"subtype": "set_max_thinking_tokens", "max_thinking_tokens": null, "thinking_display": display})
}

impl Model {
    pub(super) fn new(options: &SessionOptions) -> Self {
        let picked = options.model.clone().unwrap_or_else(|| "default".to_owned());
        let (provider, state) = ("anthropic".to_owned(), "ready".to_owned());
        Self {
            status: ModelStatus { provider, model: picked.clone(), state, ..ModelStatus::default() },
            thinking: options.thinking.unwrap_or(true),
            picked,
            offers: Vec::new(),
            fast_awaited: options.fast == Some(true),
            fast_refusal: None,
        }
    }

    pub(super) fn apply(&mut self, applied: Applied) {
        if !applied.model.is_empty() && applied.model != self.status.model {
            (self.status.model, self.status.max_output_tokens) = (applied.model, 0);
        }
        self.status.reasoning_effort = applied.effort.unwrap_or_default();
        self.status.switches.ultracode = Some(applied.ultracode);
        self.status.switches.ultracode_available = Some(applied.ultracode_available);
    }

    pub(super) fn measure(&mut self, context: &Value) {
        self.status.context_window = context["maxTokens"].as_u64().unwrap_or_default();
        self.status.context_limit = context["autoCompactThreshold"].as_u64().unwrap_or(self.status.context_window);
    }

    pub(super) fn view(&self) -> Event {
        let (status, active) = (&self.status, self.offer().map(|offer| &offer.value));
        let choice = |offer: &Offer| {
            let same = offer.resolved_model == status.model;
            ModelChoice {
                model: offer.value.clone(),
                label: offer.display_name.clone(),
                active: active == Some(&offer.value),
                context_window: if same { status.context_window } else { 0 },
                max_output_tokens: if same { status.max_output_tokens } else { 0 },
                reasoning_efforts: offer.supported_effort_levels.clone(),
            }
        };
        let unlisted = ModelChoice { model: status.model.clone(), active: true, ..ModelChoice::default() };
        let models = self.offers.iter().map(choice).chain(active.is_none().then_some(unlisted)).collect();
        Event::ModelView { models, active_effort: status.reasoning_effort.clone() }
    }

    fn offer(&self) -> Option<&Offer> {
        let same = || self.offers.iter().filter(|it| [&it.resolved_model, &it.value].contains(&&self.status.model));
        same().find(|offer| offer.value == self.picked).or_else(|| same().next())
    }

    fn event(&self) -> Event {
        let (offer, mut status) = (self.offer(), self.status.clone());
        status.reasoning_efforts = offer.map(|offer| offer.supported_effort_levels.clone()).unwrap_or_default();
        status.switches = ModelSwitches {
            fast: Some(self.is_fast()),
            fast_available: Some(offer.is_some_and(|offer| offer.supports_fast_mode)),
            thinking_summaries: Some(self.thinking),
            ..status.switches
        };
        Event::ModelStatus(status)
    }

    /// Also while it cools down after a rate limit.
    pub(super) fn is_fast(&self) -> bool {
        self.status.switches.fast_state.as_deref().is_some_and(|state| state != "off")
    }
}

impl Claude {
    /// It may be sent again, and is the only request that tells of fast mode and of timers.
    pub(super) fn initialize(&mut self) {
        // A suggestion costs a request, and an agent has nobody to read it.
        let suggests = self.guard.is_none();
        let mut request =
            json!({"subtype": "initialize", "promptSuggestions": suggests, "askWhenAutoModeCannotCheck": true});
        self.lending.offer(&mut request, !self.ready);
        if self.guard.is_some() && !self.ready {
            request["hooks"] = super::guard::Guard::hooks();
        }
        self.ask(Asked::Initialize, request);
    }

    pub(super) fn initialized(&mut self, answer: Initialized) {
        self.model.offers = answer.models;
        self.model.status.switches.fast_state = answer.fast_mode_state;
        self.model.fast_refusal = answer.fast_mode_disabled_reason;
        if let Some(provider) = answer.account["apiProvider"].as_str().filter(|&name| name != "firstParty") {
            self.model.status.provider = provider.to_owned();
        }
        self.tools.has_schedule &= answer.work_in_flight["session_crons"] != 0;
        if !self.ready {
            self.mode_is(&answer.current_permission_mode);
            self.list_commands(answer.commands);
        }
    }

    /// Asks what is in force, since Claude Code may take a setting and not apply it.
    pub(super) fn refresh_model(&mut self) {
        self.initialize();
        self.ask(Asked::Settings, json!({"subtype": "get_settings"}));
        self.ask(Asked::ContextWindow, json!({"subtype": "get_context_usage", "detail": "summary"}));
    }

    pub(super) fn model_refreshed(&mut self) {
        if std::mem::take(&mut self.model.fast_awaited) && !self.model.is_fast() {
            let reason = match (&self.model.fast_refusal, self.model.offer()) {
                (Some(reason), Some(Offer { supports_fast_mode: true, .. })) => reason.replace('_', " "),
                _ => format!("{} does not have it", self.model.status.model),
            };
            self.notice(format!("Fast mode stays off: {reason}."));
            // Or it would come on unasked, with a later model or process.
            self.ask(Asked::Nothing, json!({"subtype": "apply_flag_settings", "settings": {"fastMode": false}}));
            self.keep(SessionOptions { fast: Some(false), ..SessionOptions::default() });
        }
        self.show_model();
    }

    pub(super) fn changed(&mut self, change: SessionOptions) {
        self.model.thinking = change.thinking.unwrap_or(self.model.thinking);
        self.model.fast_awaited = change.fast.unwrap_or(self.model.fast_awaited);
        // Until the refresh says what took.
        let switches = &mut self.model.status.switches;
        switches.ultracode = change.ultracode.or(switches.ultracode);
        if let Some(fast) = change.fast {
            switches.fast_state = Some(if fast { "on" } else { "off" }.to_owned());
        }
        if let Some(model) = &change.model {
            self.model.picked.clone_from(model);
        }
        self.keep(change);
        self.refresh_model();
    }

    pub(super) fn model_is(&mut self, name: &str) {
        if !name.is_empty() && name != self.model.status.model && !self.requests.any(Asked::is_about_model) {
            self.refresh_model();
        }
    }

    pub(super) fn fast_state_is(&mut self, state: Option<String>) {
        if state.is_some() && state != self.model.status.switches.fast_state {
            self.model.status.switches.fast_state = state;
            self.show_model();
        }
    }

    pub(super) fn output_limit_is(&mut self, tokens: u64) {
        if std::mem::replace(&mut self.model.status.max_output_tokens, tokens) != tokens {
            self.show_model();
        }
    }

    fn show_model(&mut self) {
        self.emit(self.model.event());
    }
}
