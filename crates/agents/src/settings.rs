//! `agent.json`: what it means, what is wrong with it, and changing it.

use std::{fs, path::Path};

use jucode_config::Home;
use jucode_protocol::{
    Agent, AgentChange, ApprovalMode, Confinement, Error, Icon, Result,
    limits::{LABEL_BYTES, check_size, check_text},
    text,
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Host, Project, jsonc};

pub(crate) const FILE: &str = "agent.json";
/// The id of the agent that splits dispatches into tasks. It is never listed.
pub(crate) const RESERVED: &str = "dispatch";
const SLUG_UNITS: usize = 32;
const SVG_BYTES: usize = 8192;
/// The settings that `null` takes away.
const CLEARABLE: [&str; 6] = ["icon", "color", "project", "model", "daily_token_budget", "daily_cost_budget_usd"];
/// What config.json calls these limits. Passed over as unknown keys, they would leave the agent more than was meant.
const CONFIG_NAMES: [(&str, &str); 2] = [("sandbox_network", "network"), ("sandbox_directories", "directories")];

pub(crate) fn is_id(id: &str) -> bool {
    (1..=40).contains(&id.len()) && id.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

pub(crate) fn defaults(id: &str) -> Agent {
    Agent {
        id: id.to_owned(),
        name: id.to_owned(),
        cwd: String::new(),
        enabled: true,
        approval_mode: ApprovalMode::Auto,
        confinement: Confinement::default(),
        icon: None,
        color: None,
        avatar_seed: None,
        project: None,
        engine: "jucode".to_owned(),
        model: None,
        daily_token_budget: None,
        daily_cost_budget_usd: None,
        max_hops: 20,
        max_wakeups_per_hour: 120,
        problem: None,
    }
}

/// The agent that a file describes, not checked yet. Its directory follows its project while that exists.
pub(crate) fn read(id: &str, text: &str, home: &Home, projects: &[Project]) -> Result<Agent> {
    #[derive(Deserialize)]
    struct Place {
        cwd: Option<String>,
    }
    let file = jsonc::parse(text)?;
    if !file.is_object() {
        return Err(Error::bad_request("expected an object, between { and }"));
    }
    if let Some((wrong, right)) = CONFIG_NAMES.iter().find(|(wrong, _)| !file[wrong].is_null()) {
        return Err(Error::bad_request(format!("`{wrong}` is a key of config.json; here it is `{right}`")));
    }
    let mut agent = with(defaults(id), jsonc::typed(&file)?);
    for directory in &mut agent.confinement.directories {
        directory.path = home.expand(&directory.path).to_string_lossy().into_owned();
    }
    let project = projects.iter().find(|project| Some(&project.id) == agent.project.as_ref());
    let written = jsonc::typed::<Place>(&file)?.cwd.map(|cwd| home.expand(&cwd));
    let cwd = project.map(|project| project.path.clone()).or(written);
    agent.cwd = cwd.ok_or_else(|| Error::bad_request("`cwd` is missing"))?.to_string_lossy().into_owned();
    Ok(agent)
}

fn with(old: Agent, new: AgentChange) -> Agent {
    let filled = |text: &String| !text.trim().is_empty();
    Agent {
        name: new.name.filter(filled).map_or(old.name, |name| name.trim().to_owned()),
        enabled: new.enabled.unwrap_or(old.enabled),
        approval_mode: new.approval_mode.unwrap_or(old.approval_mode),
        confinement: Confinement {
            sandbox: new.sandbox.unwrap_or(old.confinement.sandbox),
            network: new.network.unwrap_or(old.confinement.network),
            directories: new.directories.unwrap_or(old.confinement.directories),
            command_rules: new.command_rules.unwrap_or(old.confinement.command_rules),
        },
        icon: new.icon.flatten(),
        color: new.color.flatten(),
        avatar_seed: new.avatar_seed,
        project: new.project.flatten().filter(filled),
        engine: new.engine.filter(filled).unwrap_or(old.engine),
        model: new.model.flatten().filter(filled),
        daily_token_budget: new.daily_token_budget.flatten(),
        daily_cost_budget_usd: new.daily_cost_budget_usd.flatten(),
        max_hops: new.max_hops.unwrap_or(old.max_hops),
        max_wakeups_per_hour: new.max_wakeups_per_hour.unwrap_or(old.max_wakeups_per_hour),
        ..old
    }
}

/// Says what is wrong with settings that their types let through.
pub(crate) fn check(agent: &Agent, host: &dyn Host) -> Result<()> {
    check_absolute(Path::new(&agent.cwd))?;
    check_size("name", &agent.name, LABEL_BYTES)?;
    check_size("model", agent.model.as_deref().unwrap_or_default(), LABEL_BYTES)?;
    check_size("avatar_seed", agent.avatar_seed.as_deref().unwrap_or_default(), LABEL_BYTES)?;
    agent.icon.iter().try_for_each(check_icon)?;
    let is_color = |color: &str| {
        color.strip_prefix('#').is_some_and(|hex| hex.len() == 6 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
    };
    if !agent.color.as_deref().is_none_or(is_color) {
        return Err(Error::bad_request("`color` must be of the form #rrggbb"));
    }
    if agent.approval_mode == ApprovalMode::Plan {
        return Err(Error::bad_request("an agent's `approval_mode` is manual, auto-edit, auto or full-access"));
    }
    if agent.daily_cost_budget_usd.is_some_and(|budget| budget < 0.0) {
        return Err(Error::bad_request("`daily_cost_budget_usd` can't be negative"));
    }
    agent.confinement.check().map_err(Error::bad_request)?;
    host.check_engine(&agent.engine, &agent.confinement)
}

fn check_icon(icon: &Icon) -> Result<()> {
    match icon {
        Icon::Builtin { id } => check_text("icon.id", id, LABEL_BYTES),
        Icon::Slug { value } if value.encode_utf16().count() > SLUG_UNITS => {
            Err(Error::too_large(format!("`icon.value` may be at most {SLUG_UNITS} UTF-16 units")))
        }
        Icon::Slug { value } => check_text("icon.value", value, LABEL_BYTES),
        Icon::Svg { markup } => check_text("icon.markup", markup, SVG_BYTES),
    }
}

fn check_absolute(cwd: &Path) -> Result<()> {
    if cwd.is_absolute() {
        return Ok(());
    }
    let cwd = cwd.to_string_lossy();
    Err(Error::bad_request(format!("`cwd` must be an absolute path, not `{}`", text::head(&cwd, 200))))
}

/// A directory that exists, with symlinks resolved.
pub(crate) fn working_dir(path: &Path) -> Result<String> {
    check_absolute(path)?;
    let shown = path.display().to_string();
    let shown = text::head(&shown, 400);
    let found = fs::canonicalize(path).map_err(|error| Error::not_found(format!("can't work in {shown}: {error}")))?;
    let usable = found.to_str().filter(|_| found.is_dir());
    usable.map(str::to_owned).ok_or_else(|| Error::bad_request(format!("{shown} is not a directory with a UTF-8 name")))
}

/// The file of a new agent. It spells out the defaults, for whoever edits it.
pub(crate) fn new_file(id: &str) -> String {
    let mut file = json!(Agent { avatar_seed: Some(jucode_store::random_hex(8)), ..defaults(id) });
    if let Some(fields) = file.as_object_mut() {
        fields.retain(|key, value| key != "id" && !value.is_null());
    }
    format!("{file:#}\n")
}

/// A file's text after a change.
pub(crate) fn changed(text: &str, change: &AgentChange, cwd: Option<String>) -> Result<String> {
    let root = jsonc::parse_for_editing(text)?;
    let file =
        root.object_value_or_create().ok_or_else(|| Error::bad_request("expected an object, between { and }"))?;
    let mut fields = json!(AgentChange { role: None, ..change.clone() });
    fields["cwd"] = json!(cwd);
    for (key, value) in fields.as_object().into_iter().flatten() {
        match value {
            Value::Null if CLEARABLE.contains(&key.as_str()) => jsonc::remove(&file, key),
            Value::Null => {}
            value => jsonc::set(&file, key, value),
        }
    }
    Ok(root.to_string())
}
