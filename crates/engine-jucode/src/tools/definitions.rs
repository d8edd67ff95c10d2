//! The tools as the model is told of them.

use std::sync::LazyLock;

use jucode_models::ToolSpec;

pub(super) static DEFINITIONS: LazyLock<Vec<ToolSpec>> =
    LazyLock::new(|| serde_json::from_str(include_str!("definitions.json")).unwrap_or_default());

pub(super) fn names(tools: &[ToolSpec]) -> String {
    tools.iter().map(|tool| tool.name.as_str()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_parse() {
        assert_eq!(
            super::names(&super::DEFINITIONS),
            "read, write, str_replace, bash, write_stdin, ls, ripgrep, recall, web_fetch, web_search, update_plan, \
             propose_plan, spawn_agent, wait_agent, list_agents, send_message, close_agent"
        );
    }
}
