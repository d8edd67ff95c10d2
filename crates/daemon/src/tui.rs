//! `session_tui`, which joins a session to a terminal.

use std::sync::Arc;

use jucode_outbox::{Client, Reply};
use jucode_protocol::{SessionTui, TermOpen, TermOpened};
use jucode_sessions::{OpenTerminal, TuiStart};
use jucode_terminals::Launch;

use crate::app::App;

pub(crate) async fn open(app: &App, client: &Arc<Client>, op: SessionTui, reply: Reply<TermOpened>) {
    let (terminals, holder) = (app.terminals.clone(), client.clone());
    let size = TermOpen { cols: op.cols, rows: op.rows, ..TermOpen::default() };
    let open: OpenTerminal = Box::new(move |TuiStart { command, cwd, running }, reply| {
        let launch = Launch { program: command.program, args: command.args, env: command.env };
        Box::pin(async move { terminals.launch(&holder, size, cwd, (launch, running), reply).await })
    });
    app.sessions.session_tui((client.role(), client.id()), op, open, reply).await;
}
