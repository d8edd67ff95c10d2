//! The tools. A call is first checked, which tells what it would do, and only later run.

mod access;
mod arguments;
mod bulk;
mod capture;
mod cell;
mod definitions;
mod edit;
#[cfg(test)]
mod fuzz;
mod hunks;
mod job;
mod launch;
mod lent;
mod ls;
mod mcp;
mod output;
mod plan;
mod read;
mod real_path;
mod recall;
mod replace;
mod ripgrep;
mod shell;
mod team;
mod web_fetch;
mod web_search;

use std::sync::Arc;

use jucode_config::redact;
use jucode_engine::{Call, CellArguments, Effect, Folder, Host, Lent, LentCall, cell_language};
use jucode_mcp::Servers;
use jucode_models::ToolSpec;
use jucode_process::Scope;
use jucode_protocol::{Event, Language};
use jucode_store::blocking;
use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use self::access::Access;
pub(crate) use self::cell::submitted;
use self::edit::{Edit, Offer};
pub(crate) use self::lent::Borrowed;
pub(crate) use self::output::Output;
pub(crate) use self::plan::{MAX_PLAN_BYTES, PROPOSE_PLAN};
use self::shell::Shell;
use self::team::TeamCall;
use crate::limits::{Limits, Place};
use crate::subagents::{MAX_DEPTH, Team};

/// One session's tools.
pub(crate) struct Toolbox {
    files: Arc<Files>,
    shell: Shell,
    mcp: Arc<Servers>,
    pub(crate) limits: Arc<Limits>,
    pub(crate) borrowed: Borrowed,
}

/// What the file tools need, on the thread where they block.
struct Files {
    limits: Arc<Limits>,
    folder: Folder,
    /// An allowed action may edit beside a turn, and neither may undo the other.
    editing: Mutex<()>,
}

/// A valid call.
pub(crate) struct Checked {
    pub(crate) summary: String,
    pub(crate) effect: Effect,
    task: Task,
}

enum Task {
    Read(read::ReadFile),
    List(ls::List),
    Search(ripgrep::Search),
    Recall(recall::Lookup),
    Edit(Box<Offer>),
    Bash(shell::Bash, Place),
    WriteStdin(shell::WriteStdin),
    Cell(Language, CellArguments),
    Lent(Arc<dyn Lent>, LentCall),
    Fetch(web_fetch::Fetch),
    SearchWeb(web_search::Search),
    Mcp(mcp::McpCall),
    Steps(plan::Steps),
    Propose(plan::Proposal),
    Team(TeamCall),
}

/// What a running call knows of its session.
pub(crate) struct Run<'a> {
    pub(crate) host: &'a Host,
    pub(crate) call: &'a Call,
    pub(crate) cancel: &'a CancellationToken,
    pub(crate) team: Option<&'a Team>,
}

impl Checked {
    /// What the session needs to judge it, and a person to see.
    pub(crate) fn describe(&self) -> Call {
        let mut call = Call { summary: self.summary.clone(), effect: self.effect, ..Call::default() };
        match &self.task {
            Task::Bash(bash, _) => call.only_looks = bash.only_looks(),
            Task::Edit(offer) => {
                (call.diff, call.hunks) = (Some(redact(&offer.diff.text).into_owned()), offer.hunks());
            }
            _ => {}
        }
        call
    }

    pub(crate) fn keep_hunks(&mut self, chosen: Vec<String>) {
        if let Task::Edit(offer) = &mut self.task {
            offer.chosen = Some(chosen);
        }
    }

    /// Whether its path or URL has come to lead somewhere else since it was summarised so.
    pub(crate) fn has_moved_from(&self, summary: &str) -> bool {
        match &self.task {
            Task::Fetch(fetch) => fetch.has_moved_from(summary),
            task => matches!(task, Task::Edit(..)) && self.summary != summary,
        }
    }

    /// The call was allowed on its own merits, so it leaves the sandbox that a mere rule would keep it in.
    pub(crate) fn need_no_rule(&mut self) {
        if let (Task::Bash(_, place @ Place::ForGit(_)), Effect::AllowedByRule) = (&mut self.task, self.effect) {
            *place = Place::Outside;
        }
    }
}

impl Run<'_> {
    async fn update(&self, card: Value) {
        let (call_id, name) = (self.call.id.clone(), self.call.name.clone());
        self.host.emit(Event::ToolUpdate { call_id, name, output: redact(&card.to_string()).into_owned() }).await;
    }
}

impl Toolbox {
    pub(crate) fn new(
        limits: Arc<Limits>,
        folder: Folder,
        processes: Scope,
        key_variables: Vec<String>,
        borrowed: Borrowed,
        mcp: Arc<Servers>,
    ) -> Self {
        let files = Arc::new(Files { limits: limits.clone(), folder, editing: Mutex::default() });
        mcp.stand_beside(definitions::DEFINITIONS.len() + borrowed.definitions().count());
        Self { files, shell: Shell::new(limits.clone(), processes, key_variables), mcp, limits, borrowed }
    }

    /// The tools that this session's model is offered now.
    pub(crate) fn definitions(&self) -> Vec<ToolSpec> {
        let mut offered = definitions::DEFINITIONS.clone();
        offered.extend(self.borrowed.definitions());
        self.mcp.stand_beside(offered.len());
        offered.extend(mcp::definitions(&self.mcp));
        offered
    }

    /// As [`Toolbox::definitions`], after a short wait for an MCP server whose list is just changing.
    pub(crate) async fn current_definitions(&self, cancel: &CancellationToken) -> Vec<ToolSpec> {
        cancel.run_until_cancelled(self.mcp.settled()).await;
        self.definitions()
    }

    /// Whether a model so many subagents deep may use a tool. What speaks for the whole session is its own model's.
    pub(crate) fn is_offered(&self, name: &str, depth: usize) -> bool {
        match name {
            _ if self.borrowed.rules_out(name) => false,
            _ if depth == 0 => true,
            "recall" | "update_plan" | "python" | "r" | PROPOSE_PLAN => false,
            _ if team::NAMES.contains(&name) => depth < MAX_DEPTH,
            _ => self.borrowed.lent.iter().flat_map(|lent| lent.tools()).all(|tool| tool.name != name),
        }
    }

    /// Moves a command into a sandbox where nothing is writable. False if there can be none.
    pub(crate) async fn make_read_only(&self, checked: &mut Checked) -> bool {
        let limits = self.limits.clone();
        let (Task::Bash(_, place), Some(safe)) = (&mut checked.task, blocking(move || limits.read_only_place()).await)
        else {
            return false;
        };
        *place = safe;
        true
    }

    /// Changes nothing. An error is worded for the model.
    pub(crate) async fn check(&self, name: &str, arguments: &str, host: &Host) -> Result<Checked, String> {
        let harmless = |summary: String, task| Ok(Checked { summary, effect: Effect::Read, task });
        match name {
            "read" => {
                let read: read::ReadFile = parse(name, arguments)?;
                harmless(read.path.clone(), Task::Read(read))
            }
            "ls" => {
                let list: ls::List = parse(name, arguments)?;
                harmless(list.path().to_owned(), Task::List(list))
            }
            "ripgrep" => {
                let search: ripgrep::Search = parse(name, arguments)?;
                harmless(search.pattern.clone(), Task::Search(search))
            }
            "recall" => {
                let lookup: recall::Lookup = parse(name, arguments)?;
                harmless(lookup.summary(), Task::Recall(lookup))
            }
            "write" => self.check_edit(Edit::Write(parse(name, arguments)?)).await,
            "str_replace" => self.check_edit(Edit::Replace(parse(name, arguments)?)).await,
            "bash" => self.shell.check_bash(parse(name, arguments)?).await,
            "write_stdin" => self.shell.check_input(parse(name, arguments)?).await,
            "web_fetch" => web_fetch::check(parse(name, arguments)?, &self.limits).await,
            "web_search" => {
                let search: web_search::Search = parse(name, arguments)?;
                harmless(search.query.clone(), Task::SearchWeb(search))
            }
            "update_plan" => {
                let steps: plan::Steps = parse(name, arguments)?;
                harmless(steps.summary(), Task::Steps(steps))
            }
            PROPOSE_PLAN => {
                let proposal: plan::Proposal = parse(name, arguments)?;
                harmless(proposal.title(), Task::Propose(proposal))
            }
            // What a subagent does is judged and recorded call by call.
            _ if team::NAMES.contains(&name) => {
                let call = TeamCall::read(name, arguments)?;
                harmless(call.summary(), Task::Team(call))
            }
            _ if let Some(language) = cell_language(name) => cell::check(host, language, parse(name, arguments)?).await,
            _ if name.starts_with("mcp__") => mcp::check(&self.mcp, name, arguments).await,
            _ => self.borrowed.check(name, arguments).unwrap_or_else(|| {
                Err(format!("There is no tool `{name}`. The tools are {}.", definitions::names(&self.definitions())))
            }),
        }
    }

    /// Returns soon after an interrupt, but never in the middle of an edit or before a command's processes are gone.
    pub(crate) async fn run(&self, checked: Checked, run: &Run<'_>) -> Output {
        let files = self.files.clone();
        let outcome = match checked.task {
            Task::Read(read) => look(run, move || read.run(&files.access(), &files.folder)).await,
            Task::List(list) => look(run, move || list.run(&files.access())).await,
            Task::Search(search) => {
                let cancel = run.cancel.clone();
                look(run, move || search.run(files.access(), &files.folder.artifacts(), &cancel)).await
            }
            Task::Recall(lookup) => {
                let cancel = run.cancel.clone();
                look(run, move || lookup.run(&files.folder, &cancel)).await
            }
            Task::Edit(offer) => blocking(move || files.edit(&offer)).await,
            Task::Bash(bash, place) => self.shell.bash(bash, place, &files.folder.artifacts(), run).await,
            Task::WriteStdin(input) => self.shell.write_stdin(input, run).await,
            Task::Cell(language, cell) => Box::pin(cell::run(language, cell, run)).await,
            Task::Fetch(fetch) => Box::pin(fetch.run(&self.limits, run)).await,
            Task::SearchWeb(search) => Box::pin(search.run(&self.limits, run)).await,
            Task::Mcp(call) => Box::pin(call.run(run)).await,
            Task::Steps(steps) => steps.run(run.host).await,
            Task::Propose(proposal) => proposal.run(run.host).await,
            Task::Team(call) => Box::pin(call.run(run)).await,
            Task::Lent(lent, call) => lent::run(&*lent, call).await,
        };
        outcome.unwrap_or_else(|reason| Output::failure(&reason))
    }

    async fn check_edit(&self, edit: Edit) -> Result<Checked, String> {
        let files = self.files.clone();
        blocking(move || {
            let offer = edit.offer(&files.access())?;
            Ok(Checked { summary: offer.seen.file.shown.clone(), effect: offer.seen.effect, task: Task::Edit(offer) })
        })
        .await
    }
}

impl Files {
    fn access(&self) -> Access {
        Access::new(&self.limits)
    }

    fn edit(&self, offer: &Offer) -> Result<Output, String> {
        let _alone = self.editing.lock();
        offer.make(&self.access())
    }
}

fn parse<T: serde::de::DeserializeOwned>(name: &str, arguments: &str) -> Result<T, String> {
    arguments::parse(arguments).map_err(|cause| format!("Invalid arguments for `{name}`: {cause}."))
}

/// Work that changes nothing, so an interrupt need not wait for a stalled disk.
async fn look(run: &Run<'_>, work: impl FnOnce() -> Result<Output, String> + Send + 'static) -> Result<Output, String> {
    run.cancel.run_until_cancelled(blocking(work)).await.unwrap_or_else(|| Err("The call was interrupted.".to_owned()))
}
