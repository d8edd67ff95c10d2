//! Which tools the model is offered, and under which names.

use std::collections::HashSet;
use std::sync::Arc;

use jucode_protocol::text::head;
use jucode_protocol::{McpServer, McpTool};
use serde_json::Value;

use crate::server::{Server, State};
use crate::tool::Tool;

/// The most tools that a model is offered, the built-in ones included.
pub(crate) const MAX_TOOLS: usize = 250;
/// The longest name that every provider takes.
const MAX_NAME_BYTES: usize = 64;
const SHOWN_DESCRIPTION_BYTES: usize = 300;

/// A tool that the model may call.
#[derive(Clone)]
pub struct Offered {
    /// `mcp__<server>__<tool>`, as far as providers accept that.
    pub name: String,
    pub(crate) server: Arc<Server>,
    pub(crate) tool: Arc<Tool>,
}

impl Offered {
    /// What its server says of it.
    pub fn description(&self) -> &str {
        &self.tool.description
    }

    /// The JSON Schema of its arguments.
    pub fn schema(&self) -> &Value {
        &self.tool.schema
    }

    /// Whether its server gives it `readOnlyHint`.
    pub fn is_read_only(&self) -> bool {
        self.tool.read_only
    }

    /// The server's name, and the server's own name for the tool.
    pub fn origin(&self) -> (&str, &str) {
        (&self.server.settings.name, &self.tool.name)
    }
}

/// Servers get the room in their order. One that does not fit is refused whole, since half a tool set misleads.
pub(crate) fn offer(servers: &[Arc<Server>], other_tools: usize) -> (Vec<McpServer>, Vec<Offered>) {
    let (mut rows, mut offered) = (Vec::new(), Vec::new());
    for server in servers {
        let room = MAX_TOOLS.saturating_sub(other_tools + offered.len());
        let (state, tools, error) = match server.state() {
            State::Disabled => ("disabled", Vec::new(), None),
            State::Connecting => ("connecting", Vec::new(), None),
            State::Failed { cause, .. } => ("failed", Vec::new(), Some(cause)),
            State::Connected(_, listing) if listing.tools.len() > room => {
                ("failed", Vec::new(), Some(too_many(listing.tools.len(), room)))
            }
            State::Connected(_, listing) => ("connected", listing.tools.clone(), listing.complaint()),
        };
        rows.push(McpServer {
            name: server.settings.name.clone(),
            transport: server.settings.transport.name().to_owned(),
            state: state.to_owned(),
            tools: tools.iter().map(|tool| shown(tool)).collect(),
            error,
        });
        offered.extend(tools.into_iter().map(|tool| Offered { name: String::new(), server: server.clone(), tool }));
    }
    let names = names(&offered.iter().map(Offered::origin).collect::<Vec<_>>());
    offered.iter_mut().zip(names).for_each(|(tool, name)| tool.name = name);
    (rows, offered)
}

fn too_many(count: usize, room: usize) -> String {
    format!(
        "it has {count} tools, but a model is offered at most {MAX_TOOLS} in all and {room} more fit; \
         turn a server off, or put a gateway in front that offers fewer"
    )
}

fn shown(tool: &Tool) -> McpTool {
    McpTool { name: tool.name.clone(), description: head(&tool.description, SHOWN_DESCRIPTION_BYTES).to_owned() }
}

/// A name that needs no change is kept. One that is too long, or taken, ends in a digest of what it stands for.
fn names(tools: &[(&str, &str)]) -> Vec<String> {
    let exact: Vec<String> = tools.iter().map(|(server, tool)| format!("mcp__{server}__{tool}")).collect();
    let mut taken = HashSet::new();
    let name = |(whole, (server, tool)): (&String, &(&str, &str))| {
        let plain = whole.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let is_free = plain.len() <= MAX_NAME_BYTES && (plain == *whole || !exact.contains(&plain));
        if is_free && taken.insert(plain.clone()) {
            return plain;
        }
        let bytes = server.bytes().chain([0]).chain(tool.bytes());
        let fnv1a = bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let start = head(&plain, MAX_NAME_BYTES - "_12345678".len());
        let mut candidates = (0..).map(|step| format!("{start}_{:08x}", fnv1a.wrapping_add(step)));
        candidates.find(|name| !exact.contains(name) && taken.insert(name.clone())).unwrap_or_default()
    };
    exact.iter().zip(tools).map(name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_distinct_and_what_providers_accept() {
        let (long, longer) = ("x".repeat(80), "x".repeat(81));
        let tools = [
            ("s", "a.b"),
            ("s", "a_b"),
            ("s", "c.d"),
            ("s__t", "u"),
            ("s", "t__u"),
            ("s", &long),
            ("s", &longer),
            ("s", "读"),
        ];
        let names = names(&tools);
        assert_eq!(names[1..4], ["mcp__s__a_b", "mcp__s__c_d", "mcp__s__t__u"]);
        assert_eq!(names.iter().collect::<HashSet<_>>().len(), tools.len());
        let is_accepted =
            |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        assert!(names.iter().all(|name| name.len() <= 64 && is_accepted(name)), "{names:?}");
        assert_eq!(super::names(&[("s", &longer)])[0], names[6], "a name does not depend on its neighbours");
    }
}
