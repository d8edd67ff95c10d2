//! What the user adds to a session: MCP servers, skills and commands.

mod mcp;
mod skills;

use jucode_engine::{Host, Setup};
use jucode_protocol::{Event, Result};
use tokio_util::sync::CancellationToken;

pub(crate) use self::mcp::Mcp;
use self::skills::Skills;

pub(crate) struct Extensions {
    pub(crate) mcp: Mcp,
    skills: Skills,
}

impl Extensions {
    /// Starts connecting, and gives `command_list`, `mcp_servers` and, if it is due, `trust_prompt` (blocking).
    pub(crate) fn open(setup: &Setup, key_variables: Vec<String>) -> Result<(Self, Vec<Event>)> {
        let mcp = Mcp::open(setup, key_variables)?;
        let (skills, mut state) = Skills::open(setup);
        state.insert(1, mcp.event());
        Ok((Self { mcp, skills }, state))
    }

    /// Gets ready for a turn, and gives what its system prompt says of the skills.
    pub(crate) async fn begin_turn(&self, host: &Host, cancel: &CancellationToken) -> String {
        self.mcp.begin_turn(host, cancel).await;
        self.skills.prompt(host).await
    }

    /// Answers a slash command; false if it is none of these.
    pub(crate) async fn command(&self, host: &Host, input: &str) -> bool {
        let (command, rest) = first_word(input);
        let done = match command {
            "/mcp" => self.mcp.command(host, rest).await,
            "/skills" => self.skills.command(host, rest).await,
            "/trust" => self.skills.trust(host, rest).await,
            other => match self.skills.invoke(host, other.strip_prefix('/').unwrap_or(other), rest).await {
                Some(done) => done,
                None => return false,
            },
        };
        if let Err(error) = done {
            host.failure(error).await;
        }
        true
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}
