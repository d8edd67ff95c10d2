//! The real `opencode acp` against the scripted model, and a puppet for the agents that are not like it.

pub(super) mod fake;
mod handshake;
mod opencode;
mod permissions;
mod turns;

use jucode_testkit::{Daemon, Step, tool};
use serde_json::{Value, json};

/// All that would dial out, or read another program's files.
const TURNED_OFF: &[&str] =
    &["AUTOUPDATE", "CLAUDE_CODE", "DEFAULT_PLUGINS", "EXTERNAL_SKILLS", "LSP_DOWNLOAD", "MODELS_FETCH"];

/// A daemon that finds the real program and is not yet started, and the fields for `session_create` but `cwd`.
pub(super) async fn daemon() -> (Daemon, Value) {
    let mut daemon = Daemon::new().await;
    let sighted = json!({"modalities": {"input": ["text", "image"], "output": ["text"]}, "limit": {"context": 90000, "output": 1000}});
    let config = json!({
        "model": "s/scripted",
        "enabled_providers": ["s"],
        "autoupdate": false,
        "share": "disabled",
        "snapshot": false,
        "permission": {"bash": "ask", "edit": "ask"},
        "provider": {"s": {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"scripted": sighted, "thinker": {"reasoning": true}},
            "options": {"baseURL": daemon.model.base_url(), "apiKey": "sk-test"},
        }},
    });
    // It installs a package at every start, and has no switch for that but npm's.
    daemon.find_real_engines().env("OPENCODE_CONFIG_CONTENT", config.to_string()).env("npm_config_offline", "true");
    for feature in TURNED_OFF {
        daemon.env(&format!("OPENCODE_DISABLE_{feature}"), "1");
    }
    let options = json!({"approval_mode": "manual", "command": "opencode", "args": ["acp", "--pure"]});
    (daemon, json!({"engine": "acp", "options": options}))
}

/// A step that runs a command, which needs approval.
pub(super) fn shell(command: &str) -> Step {
    tool("bash", json!({"command": command, "description": "run"}))
}
