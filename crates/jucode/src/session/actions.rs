//! The commands for deferred actions: tool calls that needed approval while nobody watched.

use anyhow::Context;
use jucode_protocol::{ActionsList, DecideAction, Decision};

use super::{Shell, find};
use crate::display::{
    card::Card,
    screen::{BOLD, DIM, Stream},
    text,
};

/// The arguments of `actions`.
#[derive(clap::Args)]
pub(crate) struct ActionsArgs {
    /// Print a JSON array.
    #[arg(long)]
    json: bool,
}

/// The argument that names an action.
#[derive(clap::Args)]
pub(crate) struct ActionArg {
    /// An action's id, or any unique start of it.
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    action: String,
}

pub(super) async fn list(mut shell: Shell<'_>, args: ActionsArgs) -> anyhow::Result<()> {
    let actions = shell.client.call(&ActionsList {}).await?.actions;
    if args.json {
        shell.screen.json(&serde_json::to_string(&actions)?);
        return Ok(());
    }
    if actions.is_empty() {
        shell.screen.note("Nothing waits for your decision.");
        return Ok(());
    }
    let sessions = find::sessions(&mut shell.client).await?;
    for action in &actions {
        let (session, age) = (find::short_id(&action.session_id, &sessions), text::ago(action.created_at));
        shell.screen.show(&[(BOLD, &action.id), (DIM, &format!("  session {session}, {age}"))]);
        Card::proposal(&action.name, &action.summary, &action.arguments).print(shell.screen, Stream::Out);
        shell.screen.print("");
    }
    shell.screen.note("Decide with `jucode session allow ACTION` or `jucode session deny ACTION`.");
    Ok(())
}

pub(super) async fn decide(mut shell: Shell<'_>, typed: ActionArg, decision: Decision) -> anyhow::Result<()> {
    let actions = shell.client.call(&ActionsList {}).await?.actions;
    let action = find::by_prefix(&actions, &typed.action, |action| &action.id)?
        .with_context(|| format!("no open action's id starts with `{}`: see `jucode session actions`", typed.action))?;
    let sessions = find::sessions(&mut shell.client).await?;
    shell
        .client
        .call(&DecideAction { session: action.session_id.clone(), action: action.id.clone(), decision })
        .await?;

    let verb = if decision == Decision::Allow { "Allowed" } else { "Denied" };
    let session = find::short_id(&action.session_id, &sessions);
    shell.screen.note(&format!("{verb} {}: {}", action.name, text::one_line(&action.summary)));
    shell.screen.note(&format!("See what follows with `jucode session watch {session}`."));
    Ok(())
}
