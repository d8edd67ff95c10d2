//! Calls of MCP tools.

use jucode_engine::{Effect, Folder, ToolStatus};
use jucode_mcp::{Answer, Offered, Part, Servers};
use jucode_models::ToolSpec;
use jucode_protocol::text::head;
use serde_json::{Map, Value, json};

use super::{Checked, Output, Run, Task, bulk, parse};

const SUMMARY_BYTES: usize = 500;
const INTERRUPTED: &str =
    "The call was interrupted, and the server was told to stop. It may have done all, some or none of its work.";

pub(super) struct McpCall {
    tool: Offered,
    arguments: Map<String, Value>,
}

pub(super) fn definitions(servers: &Servers) -> impl Iterator<Item = ToolSpec> {
    servers.tools().into_iter().map(|tool| ToolSpec {
        description: tool.description().to_owned(),
        schema: tool.schema().clone(),
        name: tool.name,
    })
}

/// The server checks the arguments against its schema. Only what is plainly missing is caught here, before anyone is asked.
pub(super) async fn check(servers: &Servers, name: &str, arguments: &str) -> Result<Checked, String> {
    // An allowed action may be the first thing that a reopened session does.
    servers.settled().await;
    let tool = servers.tools().into_iter().find(|tool| tool.name == name).ok_or_else(|| missing(servers, name))?;
    let arguments: Map<String, Value> = parse(name, arguments)?;
    let mut required = tool.schema()["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    if let Some(field) = required.find(|field| !arguments.contains_key(*field)) {
        return Err(format!("Invalid arguments for `{name}`: missing field `{field}`."));
    }
    let summary = head(&Value::from(arguments.clone()).to_string(), SUMMARY_BYTES).to_owned();
    let effect = Effect::Mcp { read_only: tool.is_read_only() };
    Ok(Checked { summary, effect, task: Task::Mcp(McpCall { tool, arguments }) })
}

fn missing(servers: &Servers, name: &str) -> String {
    let server = servers.status().into_iter().find(|server| name.starts_with(&format!("mcp__{}__", server.name)));
    match server.filter(|server| server.state != "connected") {
        Some(server) => {
            format!("`{name}` did not run: the state of the MCP server {} is {}.", server.name, server.state)
        }
        None => format!("There is no tool `{name}`."),
    }
}

impl McpCall {
    pub(super) async fn run(self, run: &Run<'_>) -> Result<Output, String> {
        let answer = run.cancel.run_until_cancelled(self.tool.call(self.arguments)).await.ok_or(INTERRUPTED)??;
        let folder = run.host.folder().clone();
        Ok(jucode_store::blocking(move || present(&self.tool, &answer, &folder)).await)
    }
}

fn present(tool: &Offered, answer: &Answer, folder: &Folder) -> Output {
    let words = answer.parts.iter().map(|part| match part {
        Part::Text(text) => text,
        Part::Image { .. } => "[An image]",
    });
    let (text, (server, own_name)) = (words.collect::<Vec<_>>().join("\n"), tool.origin());
    let heading = if answer.is_error { "Error: " } else { "" };
    let mut output = bulk::text(json!({"server": server, "tool": own_name}), heading, &text, folder)
        .noting(text.trim().is_empty().then_some("The tool gave no content."));
    if answer.is_error {
        output.status = ToolStatus::Error;
        output.card["error"] =
            if text.trim().is_empty() { "The tool failed.".into() } else { output.card["text"].take() };
        output.card["text"] = "".into();
    }
    answer.parts.iter().fold(output, |output, part| match part {
        Part::Image { mime, bytes } => bulk::with_image(output, &tool.name, mime, bytes, folder),
        Part::Text(_) => output,
    })
}
