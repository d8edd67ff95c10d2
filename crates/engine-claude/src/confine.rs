//! An agent's limits, as Claude Code's flags and settings.
//!
//! Lists of paths, hosts and exempt commands add up across its settings files, so none of those is loaded. Only the
//! way to the model is taken over from the user's.

use std::path::{Path, PathBuf};

use jucode_engine::{
    Setup,
    child::{Limits, is_secret, variable},
};
use jucode_protocol::{Error, Result};
use serde_json::{Map, Value, json};

/// They would wake the agent past its brakes, wait for a person all night, or move it out of its directory.
const WITHHELD_TOOLS: [&str; 5] = ["AskUserQuestion", "CronCreate", "EnterWorktree", "RemoteTrigger", "ScheduleWakeup"];
const NETWORK_TOOLS: [&str; 2] = ["WebFetch", "WebSearch"];
const KEPT_SETTINGS: [&str; 7] =
    ["apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "model", "effortLevel", "language"];
/// How the names start of the variables that are taken over.
const KEPT_VARIABLES: [&str; 14] = [
    "ANTHROPIC_",
    "API_TIMEOUT",
    "AWS_",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL",
    "CLAUDE_CODE_OAUTH_",
    "CLAUDE_CODE_USE_",
    "CLOUD_ML_",
    "DISABLE_TELEMETRY",
    "GOOGLE_",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NODE_EXTRA_CA",
    "NO_PROXY",
    "VERTEX_",
];

/// What the limits add to a command line.
#[derive(Default)]
pub(crate) struct Confined {
    pub(crate) flags: Vec<String>,
    pub(crate) settings: Map<String, Value>,
    pub(crate) env: Vec<(String, String)>,
}

pub(crate) fn confine(setup: &Setup, limits: &Limits) -> Result<Confined> {
    if limits.has_sandbox() && cfg!(target_os = "linux") && jucode_sandbox::find_program("socat").is_none() {
        return Err(Error::unavailable("the agent's sandbox can't run here: Claude Code needs `socat` for it"));
    }
    let users = user_settings(setup);
    let kept = |(name, value): (&String, &Value)| {
        let is_kept = KEPT_VARIABLES.iter().any(|start| name.to_uppercase().starts_with(start));
        is_kept.then_some((name.clone(), value.as_str()?.to_owned()))
    };
    let mut env: Vec<_> = users["env"].as_object().into_iter().flatten().filter_map(kept).collect();
    let secrets: Vec<_> = env.iter().filter(|(name, _)| is_secret(name)).collect();
    secrets.iter().for_each(|(_, value)| jucode_config::remember_secret(value));
    let secret_variables = limits.secret_variables.iter().chain(secrets.iter().map(|(name, _)| name));

    let mut settings: Map<_, _> =
        KEPT_SETTINGS.iter().filter_map(|&name| Some((name.to_owned(), users.get(name)?.clone()))).collect();
    settings.insert("sandbox".into(), sandbox(setup, limits, secret_variables));
    settings.insert("permissions".into(), json!({"deny": denied(limits, &users)}));
    settings.insert("disableSkillShellExecution".into(), true.into());
    // Or a model that enters plan mode would have its calls judged by Claude Code's classifier, and not by the limits.
    settings.insert("useAutoModeDuringPlan".into(), false.into());

    // With no settings files, this is how the project's CLAUDE.md is still read.
    env.push(("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD".into(), "1".into()));
    let own_directory = format!("--add-dir={}", setup.cwd.display());
    Ok(Confined {
        flags: vec!["--setting-sources=".into(), "--strict-mcp-config".into(), own_directory],
        settings,
        env,
    })
}

fn user_settings(setup: &Setup) -> Value {
    let moved = variable(&setup.options.program, "CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let file = moved.unwrap_or_else(|| setup.home.user().join(".claude")).join("settings.json");
    std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

/// The rules on secrets also hold for a search, and for a file that a message names with `@`.
fn denied(limits: &Limits, users: &Value) -> Vec<String> {
    let offline = NETWORK_TOOLS.into_iter().filter(|_| !limits.confinement.network);
    let own = users["permissions"]["deny"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut rules: Vec<_> = WITHHELD_TOOLS.into_iter().chain(offline).chain(own).map(str::to_owned).collect();
    if limits.has_sandbox() {
        rules.extend(limits.policy.unreadable().iter().map(|path| format!("Read(/{})", path.display())));
    }
    rules
}

fn sandbox<'a>(setup: &Setup, limits: &Limits, secret_variables: impl Iterator<Item = &'a String>) -> Value {
    if !limits.has_sandbox() {
        return json!({"enabled": false});
    }
    let (writable, read_only) = places(setup, limits);
    let hosts: &[&str] = if limits.confinement.network { &["*"] } else { &[] };
    let unset: Vec<_> = secret_variables.map(|name| json!({"name": name, "mode": "deny"})).collect();
    json!({
        "enabled": true,
        "failIfUnavailable": true,
        "network": {"allowedDomains": hosts, "strictAllowlist": true, "allowLocalBinding": limits.confinement.network},
        "filesystem": {"allowWrite": writable, "denyWrite": read_only, "denyRead": limits.policy.unreadable()},
        "credentials": {"envVars": unset},
    })
}

/// The writable and the read-only ones. For Claude Code a denial wins however deep the allowance lies, so a temporary
/// folder that has a home in it is left out. It has a temporary folder of its own.
fn places<'a>(setup: &'a Setup, limits: &'a Limits) -> (Vec<&'a Path>, Vec<&'a Path>) {
    let policy = &limits.policy;
    let open = policy.writable();
    let mut read_only: Vec<_> = limits.read_only.iter().map(PathBuf::as_path).collect();
    let is_in_the_way = |closed: &&Path| open.iter().any(|inner| inner.starts_with(closed));
    let is_left_out = |root: &Path| {
        limits.scratch().any(|folder| folder == root)
            && read_only.iter().any(|closed| closed.starts_with(root) && is_in_the_way(closed))
    };
    let writable: Vec<_> = open.iter().copied().filter(|root| !is_left_out(root)).collect();
    read_only.retain(|closed| writable.iter().any(|root| closed.starts_with(root)));
    // It opens its working directories by itself.
    let working = [&setup.cwd].into_iter().chain(&setup.extra_dirs).map(PathBuf::as_path);
    read_only.extend(working.filter(|directory| !policy.access(directory).is_writable()));
    (writable, read_only)
}
