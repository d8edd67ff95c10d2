//! Claude Code.

use jucode_testkit::*;
use serde_json::{Value, json};

/// A daemon, not yet started, that finds the real program, and the fields for `session_create` in a mode that asks.
pub(super) async fn daemon() -> (Daemon, Value) {
    let mut daemon = Daemon::new().await;
    let (model, temporary) = (format!("http://{}", daemon.model.address()), daemon.home.join("tmp"));
    std::fs::create_dir(&temporary).unwrap();
    daemon.find_real_engines().env("ANTHROPIC_BASE_URL", model).env("ANTHROPIC_API_KEY", API_KEY);
    daemon.env("TMPDIR", &temporary).env("CLAUDE_CODE_TMPDIR", &temporary).env("CLAUDE_CODE_MAX_RETRIES", "1");
    for name in ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER"] {
        daemon.env(name, "1");
    }
    // A suggestion is one more request to the model, at no set time.
    daemon.env("CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION", "false");
    (daemon, json!({"engine": "claude", "options": {"approval_mode": "manual"}}))
}

/// A step that runs a command. It needs approval unless Claude Code can tell that it only reads.
pub(super) fn shell(command: &str) -> Step {
    tool("Bash", json!({"command": command, "description": "run"}))
}
