//! The settings that put Claude Code on the gateway. Given on the command line, they win over the user's files.

use jucode_engine::Pass;
use serde_json::{Map, Value, json};

/// Each would be used in the place of the helper's key, or be sent beside it, or lead to another host.
const BLANKED: [&str; 8] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_MANTLE",
    "CLAUDE_CODE_USE_VERTEX",
];

/// The key is read from a file, since the model's shell inherits whatever `env` sets.
pub(crate) fn settings(pass: Option<&Pass>) -> Map<String, Value> {
    let Some(pass) = pass else { return Map::new() };
    let mut env: Map<_, _> = BLANKED.into_iter().map(|name| (name.to_owned(), json!(""))).collect();
    env.insert(crate::launch::BASE_URL.to_owned(), pass.base_url().into());
    let helper = format!("cat '{}'", pass.key_file.to_string_lossy().replace('\'', r"'\''"));
    Map::from_iter([("env".to_owned(), env.into()), ("apiKeyHelper".to_owned(), helper.into())])
}
