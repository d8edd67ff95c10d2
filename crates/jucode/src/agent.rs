//! `jucode agent`: the daemon's long-lived agents from a shell.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anstyle::Style;
use anyhow::bail;
use jucode_client::{Client, Incoming};
use jucode_config::Home;
use jucode_protocol::{
    AgentChange, AgentCreate, AgentList, AgentRow, ApprovalMode, MessageList, MessageSend, MessageStatus, SandboxMode,
    SessionId, encode,
};

use crate::{
    display::{
        keyboard::read_message,
        screen::{DIM, GREEN, PLAIN, RED, YELLOW},
        table::{self, Cell},
        text,
    },
    session::{Shell, absolute, in_shell, show_admitted},
};

/// How often a message that waits is asked after.
const ASK_AGAIN: Duration = Duration::from_secs(1);

/// What `jucode agent` can do.
#[derive(clap::Subcommand)]
pub(crate) enum AgentCommand {
    /// List the agents.
    #[command(visible_alias = "ls")]
    List {
        /// Print a JSON array.
        #[arg(long)]
        json: bool,
    },
    /// Make an agent.
    Create(CreateArgs),
    /// Send an agent a message and show its turn: the reply on stdout, the rest on stderr.
    #[command(after_help = "Exits with 0 if the turn completed, and with 2 if it did not.")]
    Send(SendArgs),
}

/// The arguments of `create`.
#[derive(clap::Args)]
pub(crate) struct CreateArgs {
    /// Its id: small letters, digits and `-`.
    agent: String,
    /// The folder to work in [default: this one].
    dir: Option<PathBuf>,
    /// What it is for. It becomes `role.md`.
    #[arg(long, value_name = "TEXT")]
    role: Option<String>,
    /// What people call it [default: its id].
    #[arg(long)]
    name: Option<String>,
    /// jucode, claude or codex [default: jucode].
    #[arg(long)]
    engine: Option<String>,
    /// The model, in place of the engine's default.
    #[arg(long)]
    model: Option<String>,
    /// Which tool calls ask for approval: manual, auto-edit, auto or full-access [default: auto].
    #[arg(long, alias = "approval-mode", value_parser = crate::arguments::Mode, hide_possible_values = true)]
    mode: Option<ApprovalMode>,
    /// read-only, workspace-write or full-access [default: workspace-write].
    #[arg(long, value_parser = sandbox_mode)]
    sandbox: Option<SandboxMode>,
    /// Keep its sandboxed commands from connecting out.
    #[arg(long)]
    no_network: bool,
    /// Tokens a day, after which only your own messages run.
    #[arg(long, value_name = "TOKENS")]
    daily_tokens: Option<u64>,
}

/// The arguments of `send`.
#[derive(clap::Args)]
pub(crate) struct SendArgs {
    /// The agent's id.
    agent: String,
    /// The message. With none, or with `-`, it is read from stdin.
    text: Vec<String>,
    /// Start a session, instead of going on in the most recently active one.
    #[arg(long)]
    new: bool,
    /// Run the message once, however often it is sent under this key.
    #[arg(long, value_name = "DEDUPE_KEY", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    key: Option<String>,
    /// Print the message's id and return as soon as it is on the daemon's disk.
    #[arg(long, short)]
    detach: bool,
    /// Print events as JSON, one a line.
    #[arg(long)]
    json: bool,
}

fn sandbox_mode(name: &str) -> Result<SandboxMode, &'static str> {
    SandboxMode::ALL
        .into_iter()
        .find(|mode| mode.as_str() == name)
        .ok_or("use read-only, workspace-write or full-access")
}

pub(crate) async fn run(command: AgentCommand, home: &Home, address: Option<&str>) -> anyhow::Result<ExitCode> {
    in_shell(home, address, async |shell| match command {
        AgentCommand::List { json } => list(shell, json).await.map(|()| ExitCode::SUCCESS),
        AgentCommand::Create(args) => create(shell, args).await.map(|()| ExitCode::SUCCESS),
        AgentCommand::Send(args) => send(shell, args).await,
    })
    .await
}

async fn list(mut shell: Shell<'_>, json: bool) -> anyhow::Result<()> {
    let agents = shell.client.call(&AgentList {}).await?.agents;
    if json {
        shell.screen.json(&serde_json::to_string(&agents)?);
    } else if agents.is_empty() {
        shell.screen.note("No agents yet. Make one with `jucode agent create`.");
    } else {
        let cells = |row: &AgentRow| {
            let (style, state) = state(row);
            let [id, engine, role] =
                [&row.agent.id, &row.agent.engine, &row.summary].map(|text| Cell::new(PLAIN, text));
            [id, Cell::new(style, state), engine, Cell::new(DIM, &row.sessions.to_string()), role]
        };
        table::print(shell.screen, ["ID", "STATE", "ENGINE", "SESSIONS", "ROLE"], agents.iter().map(cells).collect());
        for row in &agents {
            if let Some(cause) = row.agent.problem.as_ref().or(row.held.as_ref()) {
                shell.screen.note(&format!("{}: {}", row.agent.id, text::one_line(cause)));
            }
        }
    }
    Ok(())
}

fn state(row: &AgentRow) -> (Style, &'static str) {
    match row {
        _ if row.agent.problem.is_some() => (RED, "broken"),
        _ if row.busy => (GREEN, "working"),
        _ if !row.agent.enabled => (DIM, "disabled"),
        _ if row.held.is_some() => (YELLOW, "held"),
        _ => (PLAIN, "idle"),
    }
}

async fn create(mut shell: Shell<'_>, args: CreateArgs) -> anyhow::Result<()> {
    let settings = AgentChange {
        name: args.name,
        role: args.role,
        engine: args.engine,
        model: args.model.map(Some),
        approval_mode: args.mode,
        sandbox: args.sandbox,
        network: Some(!args.no_network),
        daily_token_budget: args.daily_tokens.map(Some),
        ..AgentChange::default()
    };
    let cwd = Some(absolute(args.dir.as_deref().unwrap_or(Path::new(".")))?);
    let id = shell.client.call(&AgentCreate { agent: args.agent, cwd, settings }).await?.agent.id;
    shell.screen.print(&id);
    let folder = shell.home.root().join("agents").join(&id);
    shell
        .screen
        .note(&format!("Its brief and settings are in {}. Try `jucode agent send {id} hello`.", folder.display()));
    Ok(())
}

async fn send(mut shell: Shell<'_>, args: SendArgs) -> anyhow::Result<ExitCode> {
    let body = if args.text.is_empty() || args.text == ["-"] {
        read_message(shell.screen).await?
    } else {
        args.text.join(" ")
    };
    let op = MessageSend {
        agent: args.agent,
        body,
        dedupe_key: args.key,
        new_session: Some(args.new),
        ..MessageSend::default()
    };
    let accepted = shell.client.call(&op).await?;
    match args.json {
        true => shell.screen.json(&encode(&accepted, None)),
        false if accepted.duplicate => {
            shell.screen.note("A message was sent under this key before, so nothing runs again.")
        }
        false if args.detach => shell.screen.print(&accepted.message),
        false => {}
    }
    if accepted.duplicate || args.detach {
        return Ok(ExitCode::SUCCESS);
    }
    let session = delivered(&mut shell, &op.agent, &accepted.message).await?;
    show_admitted(shell, session, accepted.message, op.body, args.json).await
}

/// Waits for the session that receives a message, and says why if that takes a while.
async fn delivered(shell: &mut Shell<'_>, agent: &str, message: &str) -> anyhow::Result<SessionId> {
    let mut said = None;
    loop {
        if let Ok(session) = tokio::time::timeout(ASK_AGAIN, delivery(&mut shell.client, message)).await {
            return session;
        }
        let latest = shell.client.call(&MessageList { agent: Some(agent.to_owned()), limit: Some(500) }).await?;
        let Some(row) = latest.messages.into_iter().find(|row| row.id == message) else { continue };
        match row.reason.filter(|reason| said.as_ref() != Some(reason)) {
            reason if row.status == MessageStatus::Undeliverable => {
                bail!("not delivered: {}", reason.unwrap_or_default())
            }
            Some(reason) => {
                shell.screen.note(&format!("The message is kept, and waits: {}", text::one_line(&reason)));
                shell.screen.flush().await?;
                said = Some(reason);
            }
            None => {}
        }
    }
}

async fn delivery(client: &mut Client, message: &str) -> anyhow::Result<SessionId> {
    loop {
        if let Incoming::MessageDelivered(delivered) = client.next().await?
            && delivered.id == message
        {
            return Ok(delivered.session);
        }
    }
}
