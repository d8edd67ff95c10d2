//! The real `codex` against the scripted model.

use std::{env, fs, path::Path};

use jucode_testkit::{Daemon, Step, tool};
use serde_json::{Value, json};

/// Everything that would dial out is off, and a failed request is tried only once more.
const CONFIG: &str = r#"
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }

[features]
api_key_model_discovery = false
apps = false
daemon_updates = false
model_catalog_lookup = false
plugins = false
remote_plugin = false

[model_providers.scripted]
name = "scripted"
base_url = "BASE_URL"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 1
"#;

/// A daemon that finds the real program and is not yet started, and the fields for `session_create` but `cwd`.
pub(super) async fn daemon() -> (Daemon, Value) {
    let mut daemon = Daemon::new().await;
    let installed = Path::new(env!("CARGO_MANIFEST_DIR")).join("engines/node_modules/.bin");
    assert!(installed.join("codex").exists(), "codex is not installed: run `npm ci` in tests/engines");
    let path = env::var_os("PATH").unwrap_or_default();
    daemon.env("PATH", env::join_paths([installed].into_iter().chain(env::split_paths(&path))).unwrap());
    fs::create_dir(daemon.home.join(".codex")).unwrap();
    fs::write(daemon.home.join(".codex/config.toml"), CONFIG.replace("BASE_URL", &daemon.model.base_url())).unwrap();
    (daemon, json!({"engine": "codex", "options": {"approval_mode": "manual"}}))
}

/// A step that runs a command outside the sandbox, which needs approval.
pub(super) fn shell(command: &str) -> Step {
    tool("exec_command", json!({"cmd": command, "sandbox_permissions": "require_escalated", "justification": "needed"}))
}
