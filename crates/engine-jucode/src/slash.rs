//! The slash commands that the engine answers itself.

use std::sync::Arc;

use jucode_config::Config;
use jucode_engine::Host;
use jucode_models::Model;
use jucode_protocol::{CommandInfo, Error, Event, ModelChoice, Result, SessionOptions};
use jucode_store::blocking;

use crate::context;
use crate::conversation::Agent;
use crate::start::{choose_model, status};

/// The session adds its own, and makes `/help` of them all.
pub(crate) fn commands() -> Vec<CommandInfo> {
    let commands = [
        ("/model", "[name [effort]]", "List the models, or use another"),
        ("/context", "", "Show what fills the model's context"),
        ("/compact", "", "Shorten the context now"),
        ("/unpin", "[n]", "Release older requests from the context"),
        ("/sandbox", "[mode]", "Show the sandbox, or set its mode"),
        ("/mcp", "[reconnect name]", "Show the MCP servers, or connect to one again"),
        ("/skills", "[name [text]]", "List the skills and commands, or use one"),
        ("/trust", "[yes|no|repo]", "Say whether this project's skills and commands may be loaded"),
    ];
    Vec::from(commands.map(|(command, args, description)| CommandInfo {
        command: command.to_owned(),
        marker: None,
        args: args.to_owned(),
        description: description.to_owned(),
    }))
}

pub(crate) async fn run(agent: &Agent, host: &Host, input: &str) {
    let answer = match input.split_whitespace().collect::<Vec<_>>()[..] {
        ["/model"] => list_models(agent).await,
        ["/model", name] => switch_model(agent, host, name, None).await,
        ["/model", name, effort] => switch_model(agent, host, name, Some(effort)).await,
        ["/model", ..] => Err(Error::bad_request("use /model, /model NAME or /model NAME EFFORT")),
        ["/context", ..] => context::commands::describe(agent, host).await,
        ["/compact", ..] => context::commands::compact(agent, host).await,
        ["/unpin", ref words @ ..] => context::commands::unpin(agent, host, words).await,
        ["/sandbox", ref mode @ ..] => agent.tools.limits.command(mode).await,
        [_, ..] if agent.extensions.command(host, input).await => return,
        [other, ..] => Err(Error::bad_request(format!("unknown command `{other}`; /help lists the commands"))),
        [] => return,
    };
    match answer {
        Ok(event) => host.emit(event).await,
        Err(error) => host.failure(error).await,
    }
}

async fn config(agent: &Agent) -> Result<Config> {
    let home = agent.home.clone();
    blocking(move || Config::load(&home)).await.map_err(|error| Error::unavailable(error.to_string()))
}

async fn list_models(agent: &Agent) -> Result<Event> {
    let (config, active) = (config(agent).await?, status(agent.model().settings()));
    let (main, mut models) = (config.model(None).name, Vec::<ModelChoice>::new());
    for name in [main.as_str()].into_iter().chain(config.model_names()).chain([active.model.as_str()]) {
        if !models.iter().any(|listed| listed.model == name) {
            let model = status(&config.model(Some(name)));
            models.push(ModelChoice {
                active: name == active.model,
                model: model.model,
                label: None,
                context_window: model.context_window,
                max_output_tokens: model.max_output_tokens,
                reasoning_efforts: model.reasoning_efforts,
            });
        }
    }
    Ok(Event::ModelView { models, active_effort: active.reasoning_effort })
}

async fn switch_model(agent: &Agent, host: &Host, name: &str, effort: Option<&str>) -> Result<Event> {
    let kept = agent.model().settings().reasoning_effort.clone();
    let effort = effort.map(str::to_lowercase);
    let change = SessionOptions { model: Some(name.to_owned()), effort: effort.clone().or(kept), ..Default::default() };
    let model = choose_model(&config(agent).await?, &change);
    if let Some(effort) = effort.filter(|effort| !model.reasoning_efforts.contains(effort)) {
        let known =
            if model.reasoning_efforts.is_empty() { "none".to_owned() } else { model.reasoning_efforts.join(", ") };
        return Err(Error::bad_request(format!("{name} has no effort `{effort}`; it has {known}")));
    }
    let shown = Event::ModelStatus(status(&model));
    *agent.model.lock() = Arc::new(Model::new(model));
    agent.measure();
    host.keep_options(change).await;
    Ok(shown)
}
