//! The `requirements` tool, which agents' sessions are lent beside their own.

use std::sync::Arc;

use jucode_agents::AgentService;
use jucode_config::redact;
use jucode_engine::{AgentRef, BoxFuture, Lent, LentCall, LentTool, Preview};
use jucode_outbox::Reply;
use jucode_protocol::{
    Agent, Error, Progress, Proposal, ProposalKind, Requirement, RequirementRow, RequirementSource, RequirementState,
    Result, SessionId, text,
};
use jucode_sessions::SessionService;
use jucode_store::now_ms;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Awaits, RequirementService, checked_text, desk::Desk, progress};
use crate::drop_nulls;

const NAME: &str = "requirements";
/// A list has the newest of so many.
const LISTED: usize = 100;
/// While so many of an agent's proposals to note a requirement wait, it can make no more.
const WAITING_PROPOSALS: usize = 50;

struct Beside {
    own: Arc<dyn Lent>,
    tools: Vec<LentTool>,
    requirements: RequirementService,
    agents: AgentService,
    agent: String,
}

impl RequirementService {
    /// What an agent is lent, and the `requirements` tool.
    pub fn lend_beside(&self, own: Arc<dyn Lent>, agents: AgentService, agent: &AgentRef) -> Arc<dyn Lent> {
        let tools = own.tools().iter().cloned().chain(serde_json::from_str(include_str!("tool.json")).ok()).collect();
        Arc::new(Beside { own, tools, requirements: self.clone(), agents, agent: agent.id.clone() })
    }
}

impl Lent for Beside {
    fn tools(&self) -> &[LentTool] {
        &self.tools
    }

    fn prompt(&self) -> BoxFuture<String> {
        self.own.prompt()
    }

    fn preview(&self, call: &LentCall) -> Preview {
        if call.tool != NAME {
            return self.own.preview(call);
        }
        let [action, id, words] =
            ["action", "requirement", "text"].map(|key| call.arguments[key].as_str().unwrap_or(""));
        let summary = format!("{action} {id}{}", words.lines().next().unwrap_or_default());
        Preview { summary: text::head(summary.trim(), 200).to_owned(), side_effects: !matches!(action, "list" | "get") }
    }

    fn call(&self, call: LentCall) -> BoxFuture<Result<Value, String>> {
        if call.tool != NAME {
            return self.own.call(call);
        }
        let (requirements, agents, id) = (self.requirements.clone(), self.agents.clone(), self.agent.clone());
        Box::pin(async move {
            let (reply, listed) = Reply::channel();
            agents.agent_list(reply).await;
            let agent = listed.await.map_err(|error| error.message)?.agents.into_iter().find(|row| row.agent.id == id);
            let agent = agent.ok_or("this session's agent has been deleted")?.agent;
            let used = requirements.at_desk(move |desk, sessions| desk.use_tool(agent, call, sessions));
            used.await.map_err(|error| error.message)
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Call {
    List {
        project: Option<String>,
        state: Option<RequirementState>,
    },
    Get {
        #[serde(alias = "id")]
        requirement: String,
    },
    Progress {
        #[serde(alias = "id")]
        requirement: String,
        note: Option<String>,
        #[serde(flatten)]
        items: Progress,
    },
    ProposeCreate {
        text: String,
        reason: String,
    },
    ProposeClose {
        #[serde(alias = "id")]
        requirement: String,
        reason: String,
        outcome: RequirementState,
    },
}

impl Desk {
    fn use_tool(&mut self, agent: Agent, call: LentCall, sessions: &SessionService) -> Result<Value> {
        let LentCall { session, mut arguments, .. } = call;
        drop_nulls(&mut arguments);
        match Call::deserialize(arguments).map_err(|error| Error::bad_request(error.to_string()))? {
            Call::List { project, state } => {
                let project = match project.filter(|project| !project.is_empty()) {
                    Some(project) => Some(self.known_project(Some(project).filter(|project| project != "none"))?),
                    None => agent.project.map(Some),
                };
                Ok(list(&self.publish(sessions).requirements, project, state))
            }
            Call::Get { requirement } => {
                self.get(&requirement)?;
                let rows = &self.publish(sessions).requirements;
                Ok(json!({"requirement": rows.iter().find(|row| row.requirement.id == requirement)}))
            }
            Call::Progress { requirement, note, items } => self.add_progress(&requirement, note, items),
            Call::ProposeCreate { text, reason } => {
                let proposal = proposal(&agent, session, None, &reason)?;
                self.propose_create(checked_text("text", &redact(&text))?, agent.project, proposal)
            }
            Call::ProposeClose { requirement, reason, outcome } => {
                self.propose_close(&requirement, proposal(&agent, session, Some(outcome), &reason)?)
            }
        }
    }

    fn add_progress(&mut self, id: &str, note: Option<String>, items: Progress) -> Result<Value> {
        self.change(|book| {
            let it = &mut book.get_mut(id)?.it;
            let mut record = it.progress.take().unwrap_or_default();
            record.note = note.unwrap_or(record.note);
            (it.progress, it.progress_at) = (Some(progress::extend(record, items)), Some(now_ms()));
            Ok(json!({"requirement": id, "progress": it.progress}))
        })
    }

    fn propose_create(&mut self, text: String, project: Option<String>, proposal: Proposal) -> Result<Value> {
        let proposed = self.book.requirements.iter().map(|entry| &entry.it);
        let waiting: Vec<_> = proposed
            .filter(|it| it.state == RequirementState::Proposed)
            .filter(|it| it.proposal.as_ref().is_some_and(|earlier| earlier.agent == proposal.agent))
            .collect();
        if let Some(same) = waiting.iter().find(|it| it.text == text) {
            return Ok(proposed_as(same));
        }
        if waiting.len() >= WAITING_PROPOSALS {
            return Err(Error::rate_limited(format!(
                "{WAITING_PROPOSALS} of your proposals already wait for the user"
            )));
        }
        let it = self.change(|book| {
            let it = book.add(text, RequirementSource::Agent, now_ms());
            (it.state, it.project, it.source_session) =
                (RequirementState::Proposed, project, Some(proposal.session.clone()));
            it.proposal = Some(proposal.clone());
            Ok(it.clone())
        })?;
        self.jobs.want_title(&it);
        self.alert(Awaits::Proposal, &it, proposal.session, proposal.reason);
        Ok(proposed_as(&it))
    }

    fn propose_close(&mut self, id: &str, proposal: Proposal) -> Result<Value> {
        let it = self.get(id)?.it.clone();
        if !matches!(proposal.outcome, Some(RequirementState::Done | RequirementState::Parked)) {
            return Err(Error::bad_request("`outcome` is `done` or `parked`"));
        }
        if !matches!(it.state, RequirementState::Idea | RequirementState::Open) {
            return Err(Error::conflict(format!(
                "only an idea or an open requirement can be closed; {id} is {}",
                json!(it.state)
            )));
        }
        self.change(|book| book.get_mut(id).map(|entry| entry.it.proposal = Some(proposal.clone())))?;
        if it.proposal.as_ref().is_none_or(|earlier| earlier.outcome != proposal.outcome) {
            self.alert(Awaits::Proposal, &it, proposal.session, proposal.reason);
        }
        Ok(proposed_as(&it))
    }
}

/// With an outcome, it is one to close.
fn proposal(agent: &Agent, session: SessionId, outcome: Option<RequirementState>, reason: &str) -> Result<Proposal> {
    let kind = if outcome.is_some() { ProposalKind::Close } else { ProposalKind::Create };
    let reason = checked_text("reason", &redact(reason))?;
    Ok(Proposal { kind, outcome, agent: agent.id.clone(), session, reason, at: now_ms() })
}

fn proposed_as(it: &Requirement) -> Value {
    json!({"requirement": it.id, "proposed": true, "note": "The user decides. You will not be told."})
}

fn list(rows: &[RequirementRow], project: Option<Option<String>>, state: Option<RequirementState>) -> Value {
    let is_wanted = |row: &&RequirementRow| {
        project.as_ref().is_none_or(|project| *project == row.requirement.project)
            && state.is_none_or(|state| state == row.requirement.state)
    };
    let brief = |RequirementRow { requirement: it, status, .. }: &RequirementRow| json!({"id": it.id, "title": it.title, "project": it.project, "state": it.state, "status": status});
    let listed: Vec<_> = rows.iter().filter(is_wanted).take(LISTED).map(brief).collect();
    json!({"requirements": listed, "total": rows.iter().filter(is_wanted).count()})
}
