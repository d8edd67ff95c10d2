//! The `list` command.

use std::path::Path;

use anstyle::Style;
use jucode_config::Home;
use jucode_protocol::{SessionRow, SessionState};

use super::{Shell, find};
use crate::display::{
    screen::{DIM, GREEN, PLAIN, RED, YELLOW},
    table::{self, Cell},
    text,
};

const FOLDER_COLUMNS: usize = 32;

/// The arguments of `list`.
#[derive(clap::Args)]
pub(crate) struct ListArgs {
    /// Also list archived sessions.
    #[arg(long, short)]
    all: bool,
    /// Print a JSON array.
    #[arg(long)]
    json: bool,
}

pub(super) async fn list(mut shell: Shell<'_>, args: ListArgs) -> anyhow::Result<()> {
    let every = find::sessions(&mut shell.client).await?;
    let listed: Vec<_> = every.iter().filter(|row| args.all || !row.archived).collect();
    if args.json {
        shell.screen.json(&serde_json::to_string(&listed)?);
    } else if every.is_empty() {
        shell.screen.note("No sessions yet. Start one with `jucode session new`.");
    } else if listed.is_empty() {
        shell.screen.note("Every session is archived. See them with `jucode session list --all`.");
    } else {
        let rows = listed.iter().map(|row| cells(row, &every, shell.home)).collect();
        table::print(shell.screen, ["ID", "STATE", "ACTIVE", "FOLDER", "TITLE"], rows);
    }
    Ok(())
}

fn cells(row: &SessionRow, every: &[SessionRow], home: &Home) -> [Cell; 5] {
    let (style, state) = state(row);
    [
        Cell::new(PLAIN, find::short_id(&row.session, every)),
        Cell::new(style, state),
        Cell::new(DIM, &text::ago(row.updated_at)),
        Cell::new(PLAIN, &text::fit_end(&text::one_line(&folder(row, home)), FOLDER_COLUMNS)),
        row.title.as_deref().map_or(Cell::new(DIM, "(untitled)"), |title| Cell::new(PLAIN, title)),
    ]
}

fn state(row: &SessionRow) -> (Style, &'static str) {
    match row.state {
        SessionState::Running => (GREEN, "running"),
        SessionState::Waiting => (YELLOW, "waiting"),
        SessionState::Blocked => (RED, "blocked"),
        _ if row.archived => (DIM, "archived"),
        SessionState::Failed => (RED, "failed"),
        SessionState::Interrupted => (YELLOW, "interrupted"),
        SessionState::Idle if row.open => (PLAIN, "idle"),
        SessionState::Idle => (DIM, "closed"),
    }
}

fn folder(row: &SessionRow, home: &Home) -> String {
    match Path::new(&row.cwd).strip_prefix(home.user()) {
        _ if row.chat => "(chat)".to_owned(),
        Ok(inside) => Path::new("~").join(inside).components().as_path().display().to_string(),
        Err(_) => row.cwd.clone(),
    }
}
