//! Opens a conversation: reads the settings and the instructions, once.

use jucode_config::{Config, Home, ModelSettings};
use jucode_engine::{Abilities, BoxFuture, Channel, Engine, Folder, Setup, Started};
use jucode_models::{Model, Router};
use jucode_protocol::{EngineInfo, Error, Event, ModelStatus, Result, SessionId, SessionOptions, Startup};

use crate::conversation::Agent;
use crate::extensions::Extensions;
use crate::limits::Limits;
use crate::prompt::Prompt;
use crate::tools::{Borrowed, Toolbox};

/// The engine named `jucode`.
pub struct BuiltIn;

impl Engine for BuiltIn {
    fn name(&self) -> &'static str {
        "jucode"
    }

    fn abilities(&self) -> Abilities {
        let ops = &[
            "steer",
            "decide_action",
            "approve_plan",
            "agent_runs",
            "subagent_transcript",
            "session_tui",
            "mcp_list",
            "mcp_set",
            "mcp_remove",
            "mcp_toggle",
            "mcp_reconnect",
        ];
        Abilities { ops, plan_mode: true, lives_in_journal: true, agents: true, ..Abilities::default() }
    }

    fn describe(&self, home: &Home) -> EngineInfo {
        let config = match Config::load(home) {
            Ok(config) => config,
            Err(error) => return EngineInfo { detail: error.to_string(), ..EngineInfo::default() },
        };
        let model = config.model(None);
        let missing = model.missing_key();
        let others = config.model_names().filter(|name| *name != model.name).map(str::to_owned);
        EngineInfo {
            ready: missing.is_none(),
            detail: missing.unwrap_or_else(|| format!("{} from {}", model.name, model.provider)),
            models: [model.name.clone()].into_iter().chain(others).collect(),
            ..EngineInfo::default()
        }
    }

    fn tui(&self, handover: &jucode_engine::Handover) -> Result<jucode_engine::TuiCommand> {
        crate::tui::command(handover)
    }

    fn start(&self, setup: Setup) -> BoxFuture<Result<Started>> {
        Box::pin(jucode_store::blocking(move || open(setup)))
    }
}

fn open(setup: Setup) -> Result<Started> {
    let config = Config::load(&setup.home).map_err(|error| Error::unavailable(error.to_string()))?;
    let session = setup.session.clone().map_or_else(|| SessionId::try_from(jucode_store::random_hex(16)), Ok)?;
    let limits = Limits::open(&setup, &session, &config)?;
    let (extensions, extension_state) = Extensions::open(&setup, config.key_variables())?;
    let Setup { home, cwd, extra_dirs, chat, options, processes, lent, languages, .. } = setup;
    let model = choose_model(&config, &options);
    let startup = Startup {
        version: env!("CARGO_PKG_VERSION").to_owned(),
        session_id: session.clone(),
        profile_dir: home.root().display().to_string(),
        config_path: home.config().display().to_string(),
        cwd: cwd.display().to_string(),
        model: model.name.clone(),
        context_window: model.context_window,
    };
    let mut state = vec![Event::Startup(startup), Event::ModelStatus(status(&model))];
    state.extend(extension_state);
    let channel = channel(&model);
    let (folder, prompt) = (
        Folder::of(&home, &session),
        Prompt::load(&home, &cwd, chat, config.include_project_instructions).with_dirs(&extra_dirs),
    );
    let prompt = prompt.with_imported(&folder);
    let borrowed = Borrowed { lent, languages, session: session.clone() };
    let tools =
        Toolbox::new(limits, folder, processes, config.key_variables(), borrowed, extensions.mcp.servers.clone());
    let agent = Agent {
        session: session.clone(),
        home,
        model: std::sync::Arc::new(Model::new(model)).into(),
        prompt,
        tools,
        extensions,
        router: config.router.clone().map(|router| Box::new(Router::new(router))),
        subagent_models: crate::subagents::Models::of(&config),
        gauges: Default::default(),
    };
    let mode = options.approval_mode.unwrap_or(config.approval_mode);
    Ok(Started { session, mode, channel, state, conversation: Box::new(agent) })
}

pub(crate) fn choose_model(config: &Config, options: &SessionOptions) -> ModelSettings {
    let mut model = config.model(options.model.as_deref());
    // A model that takes no effort would refuse every request that names one.
    if let Some(effort) = options.effort.as_deref().map(str::trim).filter(|effort| !effort.is_empty())
        && !model.reasoning_efforts.is_empty()
    {
        model.reasoning_effort = Some(effort.to_lowercase());
    }
    model
}

pub(crate) fn status(model: &ModelSettings) -> ModelStatus {
    ModelStatus {
        provider: model.provider.clone(),
        model: model.name.clone(),
        reasoning_effort: model.reasoning_effort.clone().unwrap_or_else(|| "none".to_owned()),
        context_window: model.context_window,
        context_limit: model.context_limit,
        max_output_tokens: model.max_output_tokens.unwrap_or_default(),
        reasoning_efforts: model.reasoning_efforts.clone(),
        state: "ready".to_owned(),
        switches: Default::default(),
    }
}

fn channel(model: &ModelSettings) -> Channel {
    let kind = match model.gateway {
        Some(_) => "jucode",
        None if model.is_loopback() => "local",
        None => "third_party",
    };
    Channel { channel_kind: kind.to_owned(), channel: model.provider.clone() }
}
