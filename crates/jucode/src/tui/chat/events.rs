//! How a session's events change its conversation, its questions and its status.

use std::time::Instant;

use jucode_protocol::{Event, PlanStatus, ProposedPlan};

use super::Session;
use crate::{
    display::card::Card,
    tui::{
        blocks::{Block, Tool},
        dialogs,
        menu::Menu,
        theme::{DIM, RED},
    },
};

impl Session {
    pub(super) fn event(&mut self, event: Event) {
        self.track_activity(&event);
        match event {
            Event::Startup(startup) => self.cwd = startup.cwd,
            Event::ModelStatus(status) => self.model = status,
            Event::ApprovalMode { mode } => self.mode = mode,
            Event::CommandList { commands } => self.commands = commands,
            Event::ContextUsage { tokens, cost, .. } => (self.context_tokens, self.cost_usd) = (tokens, cost),
            Event::Plan { plan } => self.plan = plan,
            Event::PendingMessages { messages, .. } => self.queue = messages,

            Event::ApprovalRequest(request) => {
                self.ask(dialogs::approval(&self.id, &request), Some(Card::asked(&request)))
            }
            Event::ApprovalResolved { call_id, .. } => self.withdraw(&call_id),
            Event::ActionDeferred(action) => {
                self.ask(
                    dialogs::action(&action),
                    Some(Card::proposal(&action.name, &action.summary, &action.arguments)),
                );
            }
            Event::ActionDecided { id, .. } => self.withdraw(&id),
            Event::ProposedPlan(plan) => self.show_plan(plan),
            Event::ToolUncertain { .. } => self.ask(dialogs::blocked(&self.id), None),
            Event::TurnStarted { .. } => self.withdraw(dialogs::BLOCKED),
            Event::TrustPrompt { cwd, repo_root } => self.ask(dialogs::trust(&cwd, repo_root.as_deref()), None),
            Event::TrustDecided { .. } => self.withdraw(dialogs::TRUST),
            event => self.show(event),
        }
    }

    /// Adds what an event says to the conversation.
    fn show(&mut self, event: Event) {
        let conversation = &mut self.conversation;
        match event {
            Event::UserMessage { content, images, .. } => conversation.push(Block::Message { content, images }),
            Event::AssistantStart | Event::ThinkingStart => conversation.end_stream(),
            Event::AssistantDelta { delta } => conversation.stream(Block::Reply(delta.replace('\r', ""))),
            Event::ReasoningDelta { delta } => conversation.stream(Block::Reasoning(delta)),
            Event::ToolStart { call_id, name, summary, subagent } => {
                let name = if subagent.is_some() { format!("↳ {name}") } else { name };
                conversation.push(Block::Tool(Tool { call_id, name, summary, output: String::new(), is_error: None }));
            }
            Event::ToolUpdate { call_id, output, .. } => {
                if let Some(tool) = conversation.running_tool(&call_id) {
                    tool.output = output;
                }
            }
            Event::ToolOutput { call_id, name, output, is_error, .. } => match conversation.running_tool(&call_id) {
                Some(tool) => (tool.output, tool.is_error) = (output, Some(is_error)),
                None => {
                    let (summary, is_error) = (String::new(), Some(is_error));
                    conversation.push(Block::Tool(Tool { call_id, name, summary, output, is_error }));
                }
            },
            Event::PlanDraft { id, title, append } => conversation.change_plan(&id, |plan| {
                plan.title = title;
                plan.markdown += &append;
            }),
            Event::TurnEnded { .. } => conversation.drop_plan_draft(),
            Event::SubagentLifecycle { label, status, .. } => {
                conversation.notice(DIM, &format!("Subagent {label}: {status}"))
            }
            Event::Info { message } => conversation.notice(DIM, &message),
            Event::Error { message, .. } | Event::CompactionFailed { error: message } => {
                conversation.notice(RED, &message)
            }
            _ => {}
        }
    }

    fn show_plan(&mut self, proposed: ProposedPlan) {
        match proposed.status {
            PlanStatus::Pending => self.ask(dialogs::plan(&self.id, &proposed), None),
            PlanStatus::Approved | PlanStatus::Revising => self.withdraw(dialogs::PLAN),
        }
        let ProposedPlan { id, title, markdown, status } = proposed;
        self.conversation
            .change_plan(&id, |plan| (plan.title, plan.markdown, plan.status) = (title, markdown, Some(status)));
    }

    fn ask(&mut self, question: Menu, card: Option<Card>) {
        self.withdraw(&question.topic);
        if let Some(card) = card {
            self.conversation.push(Block::Proposal { id: question.topic.clone(), card });
        }
        self.conversation.follow();
        let overtaken = self.questions.iter().position(|other| question.holds_turn && !other.holds_turn);
        self.questions.insert(overtaken.unwrap_or(self.questions.len()), question);
    }

    fn track_activity(&mut self, event: &Event) {
        match event {
            Event::TurnStarted { .. } => self.is_in_turn = true,
            Event::TurnEnded { .. } => self.is_in_turn = false,
            _ => {}
        }
        let doing = match event {
            Event::TurnStarted { .. } | Event::Connecting => "Waiting for the model",
            Event::ThinkingStart => "Thinking",
            Event::AssistantStart | Event::PlanDraft { .. } => "Writing",
            Event::ToolStart { subagent: None, .. } => "Working",
            Event::Retrying { .. } => "Trying again",
            Event::CompactionStart => "Shortening the context",
            Event::TurnEnded { .. }
            | Event::ToolOutput { .. }
            | Event::CompactionEnd
            | Event::CompactionFailed { .. }
                if !self.is_in_turn =>
            {
                return self.activity = None;
            }
            _ => return,
        };
        self.activity = Some((doing, self.activity.map_or_else(Instant::now, |(_, since)| since)));
    }
}
