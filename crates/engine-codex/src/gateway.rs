//! The overrides that put Codex on the gateway.
//!
//! A thread keeps its provider for good, so a session moves by forking its thread onto the other provider.

use jucode_engine::{Pass, Setup, child::Invocation};
use serde_json::json;

use crate::archive;

pub(crate) const PROVIDER: &str = "jucode_gateway";
const KEY_VARIABLE: &str = "JUCODE_GATEWAY_TOKEN";

pub(crate) fn apply(pass: Option<&Pass>, invocation: &mut Invocation) {
    let Some(pass) = pass else { return };
    let base_url = json!(format!("{}/v1", pass.base_url()));
    let provider = format!(r#"{{name="JuCode",base_url={base_url},wire_api="responses",env_key="{KEY_VARIABLE}"}}"#);
    let overrides = [
        format!("model_providers.{PROVIDER}={provider}"),
        format!("model_provider=\"{PROVIDER}\""),
        // Unlike `exclude`, this adds to what the user has set.
        format!("shell_environment_policy.set.{KEY_VARIABLE}=\"\""),
        // A snapshot would write the variable to a file, which each command then reads.
        "features.shell_snapshot=false".to_owned(),
    ];
    invocation.args.extend(overrides.map(|setting| format!("--config={setting}")));
    invocation.env.push((KEY_VARIABLE.to_owned(), pass.key.expose().to_owned()));
}

/// Whether the saved thread is on the other side from where the session is to run. Blocks.
pub(crate) fn must_fork(setup: &Setup) -> bool {
    let saved =
        setup.engine_session.as_ref().and_then(|id| archive::provider_of(&setup.home, &setup.options.program, id));
    saved.is_some_and(|provider| (provider == PROVIDER) != setup.proxy.is_some())
}
