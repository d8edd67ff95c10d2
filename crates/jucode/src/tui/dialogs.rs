//! The questions that a session puts and the views that its commands open, as menus.

use std::collections::HashMap;

use jucode_protocol::{
    AckInterrupted, Action, ApprovalMode, ApprovalRequest, Approve, ApprovePlan, Checkpoint, CommandInfo, DecideAction,
    Decision, ModelChoice, PlanDecision, ProposedPlan, Request, ResumeItem, SessionId, SetApprovalMode, TreeNode,
};

use super::menu::{Choice, Menu, Pick};
use crate::{display::text, front::MODES};

pub(super) const TRUST: &str = "trust";
pub(super) const PLAN: &str = "plan";
pub(super) const BLOCKED: &str = "blocked";

pub(super) fn approval(session: &SessionId, request: &ApprovalRequest) -> Menu {
    let answer = |decision, always| Approve {
        session: session.clone(),
        call_id: request.call_id.clone(),
        decision,
        always,
        always_scope: None,
        hunks: None,
        answers: None,
    };
    let name = &request.name;
    let mut choices = vec![Choice::op("Yes", Request::Approve(answer(Decision::Allow, None)))];
    if !request.scopes.is_empty() {
        let always = Request::Approve(answer(Decision::Allow, Some(true)));
        choices.push(Choice::op(format!("Yes, and always for {name} in this session"), always));
    }
    if let Some(hunks) = request.hunks.as_ref().filter(|hunks| hunks.len() > 1) {
        let toggles = hunks.iter().map(|hunk| {
            let change = hunk.lines.iter().find(|line| line.starts_with(['+', '-'])).cloned().unwrap_or_default();
            Choice::new(&hunk.header, Pick::Hunk { id: hunk.id.clone(), is_taken: true }).with_detail(change)
        });
        let apply = Choice::new("Apply these", Pick::ApplyHunks(Box::new(answer(Decision::Allow, None))));
        let menu = Menu::new("Which parts?", toggles.chain([apply]).collect()).about(&request.call_id);
        choices.push(Choice::new("Only some parts…", Pick::Open(Box::new(menu))));
    }
    choices.push(Choice::op("No", Request::Approve(answer(Decision::Deny, None))));
    let asker = if request.subagent_id.is_some() { " for a subagent" } else { "" };
    Menu::new(format!("Allow {name}{asker}? {}", subject(&request.summary)), choices)
        .about(&request.call_id)
        .holding_turn()
}

pub(super) fn action(action: &Action) -> Menu {
    let decide = |label, decision| {
        let op = DecideAction { session: action.session_id.clone(), action: action.id.clone(), decision };
        Choice::op(label, Request::DecideAction(op))
    };
    let choices = vec![
        Choice::new("Not now", Pick::Later),
        decide("Run it", Decision::Allow),
        decide("Decline it", Decision::Deny),
    ];
    Menu::new(format!("This waits for your decision: {} {}", action.name, subject(&action.summary)), choices)
        .about(&action.id)
}

pub(super) fn plan(session: &SessionId, plan: &ProposedPlan) -> Menu {
    let approve = |label, mode| {
        let (session, plan) = (session.clone(), plan.id.clone());
        let op = ApprovePlan { session, plan, decision: PlanDecision::Approve, mode: Some(mode), feedback: None };
        Choice::op(label, Request::ApprovePlan(op))
    };
    let choices = vec![
        approve("Yes, and edit without asking", ApprovalMode::AutoEdit),
        approve("Yes, and ask before each edit and command", ApprovalMode::Manual),
        Choice::new("Revise it…", Pick::Draft("/plan revise ")),
        Choice::new("Not now", Pick::Later).with_detail("/plan asks again"),
    ];
    Menu::new(format!("Carry out the plan? {}", subject(&plan.title)), choices).about(PLAN)
}

pub(super) fn blocked(session: &SessionId) -> Menu {
    let go_on = Request::AckInterrupted(AckInterrupted { session: session.clone() });
    let choices = vec![Choice::new("Not yet", Pick::Later), Choice::op("Yes, go on", go_on)];
    Menu::new("Have you checked what the cut-off call did?", choices).about(BLOCKED)
}

pub(super) fn trust(cwd: &str, repo_root: Option<&str>) -> Menu {
    let answer = |label: &str, word| Choice::new(label, Pick::Command(format!("/trust {word}")));
    let mut choices = vec![Choice::new("Not now", Pick::Later), answer("Trust this folder", "yes").with_detail(cwd)];
    let repository = repo_root.filter(|root| *root != cwd);
    choices.extend(repository.map(|root| answer("Trust the whole repository", "repo").with_detail(root)));
    choices.push(answer("Don't trust it", "no"));
    Menu::new("This project brings its own skills or commands. Use them?", choices).about(TRUST)
}

pub(super) fn models(models: &[ModelChoice], active_effort: &str) -> Menu {
    let choice = |model: &ModelChoice| {
        let pick = |effort: &str| Pick::Command(format!("/model {} {effort}", model.model));
        let efforts = model.reasoning_efforts.iter().map(|effort| Choice::new(effort, pick(effort))).collect();
        let active = model.reasoning_efforts.iter().position(|effort| effort == active_effort);
        let efforts = Menu::new(format!("How hard is {} to think?", model.model), efforts).starting_at(active);
        let pick = if efforts.is_empty() { pick("") } else { Pick::Open(Box::new(efforts)) };
        let detail = format!("{}k tokens{}", model.context_window / 1000, current(model.active));
        Choice::new(model.label.as_ref().unwrap_or(&model.model), pick).with_detail(detail)
    };
    Menu::new("Model", models.iter().map(choice).collect()).starting_at(models.iter().position(|model| model.active))
}

pub(super) fn modes(session: &SessionId, active: ApprovalMode) -> Menu {
    let choice = |(mode, _, meaning): (ApprovalMode, &str, &str)| {
        let op = Request::SetApprovalMode(SetApprovalMode { session: session.clone(), mode });
        Choice::op(mode.to_string(), op).with_detail(meaning)
    };
    Menu::new("Approval mode", MODES.map(choice).into())
        .starting_at(MODES.iter().position(|(mode, ..)| *mode == active))
}

pub(super) fn saved(items: &[ResumeItem]) -> Menu {
    let choice = |item: &ResumeItem| {
        Choice::new(&item.label, Pick::Command(format!("/resume {}", item.id))).with_detail(format!(
            "{}{}",
            item.detail,
            current(item.active)
        ))
    };
    Menu::new("Resume", items.iter().map(choice).collect()).starting_at(items.iter().position(|item| !item.active))
}

/// Each branch under the message at which it parts, and set in from it.
pub(super) fn tree(nodes: &[TreeNode]) -> Menu {
    let mut children = HashMap::<Option<&str>, Vec<&TreeNode>>::new();
    nodes.iter().for_each(|node| children.entry(node.parent_id.as_deref()).or_default().push(node));
    let mut below = |parent, depth: usize| {
        let nodes = children.remove(&parent).unwrap_or_default();
        let parts = nodes.len() > 1;
        nodes.into_iter().rev().map(move |node| (node, depth + usize::from(parts), parts))
    };
    let (mut unseen, mut choices, mut active) = (Vec::from_iter(below(None, 0)), Vec::new(), None);
    while let Some((node, depth, parts)) = unseen.pop() {
        let margin = if parts { "  ".repeat(depth - 1) + "↳ " } else { "  ".repeat(depth) };
        let detail = if node.active { "current" } else { "" };
        active = active.or(node.active.then_some(choices.len()));
        choices.push(
            Choice::new(margin + &subject(&node.label), Pick::Command(format!("/checkout {}", node.id)))
                .with_detail(detail),
        );
        unseen.extend(below(Some(&node.id), depth));
    }
    Menu::new("Go on after which message?", choices).starting_at(active)
}

pub(super) fn checkpoints(items: &[Checkpoint]) -> Menu {
    let choice = |item: &Checkpoint| {
        Choice::new(subject(&item.label), Pick::Command(format!("/rewind {}", item.id))).with_detail(&item.detail)
    };
    Menu::new("Go back to before which request?", items.iter().map(choice).collect())
        .starting_at(items.len().checked_sub(1))
}

/// The commands that begin with what was typed, one of just that name first.
pub(super) fn commands<'a>(title: &str, commands: impl Iterator<Item = &'a CommandInfo>, typed: &str) -> Menu {
    let mut matching: Vec<_> = commands.filter(|known| known.command.starts_with(typed)).collect();
    matching.sort_by_key(|known| known.command != typed);
    let choice = |CommandInfo { command, args, description, .. }: &CommandInfo| {
        Choice::new(format!("{command} {args}"), Pick::Command(command.clone())).with_detail(description)
    };
    Menu::new(title, matching.into_iter().map(choice).collect())
}

/// Enough of a text to tell it from others.
fn subject(summary: &str) -> String {
    text::fit(&text::one_line(&summary.replace('\n', " ↵ ")), 60)
}

fn current(is_current: bool) -> &'static str {
    if is_current { " · current" } else { "" }
}
