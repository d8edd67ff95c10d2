//! The slash commands that the session answers itself, and the list of all that exist.

use std::fmt::Write;

use jucode_engine::Command;
use jucode_protocol::{
    AckInterrupted, ApprovalMode, Approve, ApprovePlan, CommandInfo, DecideAction, Decision, Done, Error, Event,
    PlanDecision, Result, SessionClose, SetApprovalMode, SlashCommand,
};

use super::{Actor, queue::check_message};

type Row = (&'static str, &'static str, &'static str);

const OF_EVERY_ENGINE: [Row; 2] =
    [("/ack", "", "Go on after a crash left a tool's outcome unknown"), ("/quit", "", "Close the session")];
const HELP: Row = ("/help", "", "Show the commands");
/// For an engine that lives in the journal.
const OF_THE_JOURNAL: [Row; 8] = [
    ("/plan", "[request|off|approve [mode]|revise text]", "Plan before changing anything, or answer the plan"),
    ("/approve", "[id] [allow|always|deny] [--hunks a,b]", "Answer a request for approval"),
    ("/usage", "", "Show the session's tokens and cost"),
    ("/transcript", "", "Show the conversation again"),
    ("/tree", "", "Show the messages of every branch"),
    ("/fork", "[name]", "Go on in a new branch"),
    ("/checkout", "[id|name]", "Go on from another message or branch"),
    ("/rewind", "[id]", "Go back to before a request, and edit it"),
];
const APPROVE_USAGE: &str = "use /approve [ID] [allow|always|deny] [--hunks A,B]";
/// Where the descriptions begin in `/help`.
const HELP_COLUMN: usize = 24;

impl Actor {
    pub(super) async fn command(&mut self, op: SlashCommand) -> Result<Done> {
        let SlashCommand { session, input } = op;
        check_message(&input, 0, None)?;
        let (name, rest) = first_word(input.trim());
        match name {
            "/ack" => return self.ack_interrupted(AckInterrupted { session }).await,
            "/quit" | "/exit" => return self.session_close(SessionClose { session }).await,
            "/new" | "/resume" => {
                let advice = "a hosted session keeps one conversation: use `session_create` or `session_open`";
                return Err(Error::bad_request(advice));
            }
            _ if !name.starts_with('/') => return Err(Error::bad_request("a command starts with `/`; try /help")),
            _ => self.reopen().await?,
        }
        match if self.abilities.lives_in_journal { name } else { "" } {
            "/help" => self.stream.emit(Event::info(self.help())),
            "/plan" => self.plan_command(rest).await?,
            "/approve" => self.approve_command(rest).await?,
            "/usage" => self.stream.emit(Event::info(self.usage())),
            "/transcript" => self.resend_transcript().await?,
            "/tree" => self.show_tree().await?,
            "/fork" => self.fork(rest).await?,
            "/checkout" => self.checkout(rest).await?,
            "/rewind" => self.rewind(rest).await?,
            _ => return self.pass_to_engine(Command::Slash(input.trim().to_owned())),
        }
        Ok(Done {})
    }

    /// Completes an engine's list. Its own commands come before its skills, and a skill can't take one of our names.
    pub(super) fn add_own_commands(&self, commands: &mut Vec<CommandInfo>) {
        if self.abilities.lives_in_journal {
            commands.retain(|it| OF_THE_JOURNAL.iter().chain([&HELP]).all(|(ours, ..)| it.command != *ours));
            let skills = commands.iter().position(|it| it.marker.is_some()).unwrap_or(commands.len());
            commands.splice(skills..skills, OF_THE_JOURNAL.map(listed));
            commands.insert(0, listed(HELP));
        }
        for row in OF_EVERY_ENGINE {
            if !commands.iter().any(|known| known.command == row.0) {
                commands.push(listed(row));
            }
        }
    }

    fn help(&self) -> String {
        let mut text = "Type a request, and the agent reads, edits and runs what it takes.".to_owned();
        for event in &self.state_events {
            let Event::CommandList { commands } = event else { continue };
            for CommandInfo { command, args, description, .. } in commands {
                let usage = format!("{command} {args}");
                let gap = match HELP_COLUMN.checked_sub(usage.chars().count()) {
                    Some(gap @ 1..) => " ".repeat(gap),
                    _ => format!("\n{}", " ".repeat(HELP_COLUMN)),
                };
                let _ = write!(text, "\n{usage}{gap}{description}");
            }
        }
        text
    }

    fn usage(&self) -> String {
        let (spent, turns) = (&self.recorder.state.spent, self.recorder.state.turns);
        let tokens = spent.tokens;
        let cost = match (spent.cost_usd, spent.unpriced_requests) {
            (None, 0) => "$0".to_owned(),
            (None, _) => "unknown: config.json has no prices for the model".to_owned(),
            (Some(cost), 0) => format!("${cost:.4}"),
            (Some(cost), unpriced) => format!("${cost:.4}, not counting the unpriced requests ({unpriced})"),
        };
        format!(
            "Turns: {turns}\nModel requests: {}\nInput tokens: {} ({} cached)\nOutput tokens: {} ({} reasoning)\n\
             Cost: {cost}",
            spent.requests,
            tokens.input_tokens,
            tokens.cached_input_tokens,
            tokens.output_tokens,
            tokens.reasoning_tokens
        )
    }

    async fn plan_command(&mut self, words: &str) -> Result<()> {
        let session = self.id.clone();
        let (decision, mode, feedback) = match first_word(words) {
            ("approve", "") => (PlanDecision::Approve, None, None),
            ("approve", mode) => (PlanDecision::Approve, Some(mode.parse()?), None),
            ("revise", feedback) => (PlanDecision::Revise, None, Some(feedback.to_owned())),
            ("off", "") => {
                let mode = if self.mode == ApprovalMode::Plan { ApprovalMode::Manual } else { self.mode };
                return self.set_approval_mode(SetApprovalMode { session, mode }).await.map(drop);
            }
            _ => return self.begin_planning(words).await,
        };
        let plan = self.recorder.state.board.plan.as_ref().map(|plan| plan.id.clone());
        let plan = plan.ok_or_else(|| Error::not_found("no plan waits for an answer"))?;
        self.approve_plan(ApprovePlan { session, plan, decision, mode, feedback }).await.map(drop)
    }

    async fn begin_planning(&mut self, request: &str) -> Result<()> {
        let session = self.id.clone();
        self.set_approval_mode(SetApprovalMode { session: session.clone(), mode: ApprovalMode::Plan }).await?;
        if request.is_empty() {
            self.recorder.state.board.plan_event().into_iter().for_each(|plan| self.stream.emit(plan));
            return Ok(());
        }
        let message = jucode_protocol::UserMessage::new(session, request);
        self.user_message(message).await.map(drop)
    }

    /// Answers a card or a deferred action. Without an id, there must be just one.
    async fn approve_command(&mut self, words: &str) -> Result<()> {
        let (mut id, mut decision, mut always, mut hunks) = (None, None, None, None);
        let mut words = words.split_whitespace();
        while let Some(word) = words.next() {
            match word {
                "allow" if decision.is_none() => decision = Some(Decision::Allow),
                "deny" if decision.is_none() => decision = Some(Decision::Deny),
                "always" => always = Some(true),
                "--hunks" => {
                    hunks = Some(words.by_ref().flat_map(|it| it.split_terminator(',')).map(Into::into).collect())
                }
                _ if id.is_none() && decision.is_none() => id = Some(word.to_owned()),
                _ => return Err(Error::bad_request(APPROVE_USAGE)),
            }
        }
        let actions: Vec<_> = self.shared.actions.open_of(&self.id).into_iter().map(|action| action.id).collect();
        let cards: Vec<_> = self.approvals.iter().map(|open| open.card.call_id.clone()).collect();
        let id = match (id, if cards.is_empty() { &actions[..] } else { &cards[..] }) {
            (Some(id), _) => id,
            (None, [only]) => only.clone(),
            (None, []) => return Err(Error::not_found("nothing waits for approval")),
            (None, many) => return Err(Error::bad_request(format!("name one of these: {}", many.join(", ")))),
        };
        let (session, decision) = (self.id.clone(), decision.unwrap_or(Decision::Allow));
        if !actions.contains(&id) {
            let op = Approve { session, call_id: id, decision, always, always_scope: None, hunks, answers: None };
            return self.approve(op).await.map(drop);
        }
        if always.is_some() || hunks.is_some() {
            return Err(Error::bad_request("a deferred action is allowed once and whole, or denied"));
        }
        self.decide_action(DecideAction { session, action: id, decision }).await.map(drop)
    }
}

fn listed((command, args, description): Row) -> CommandInfo {
    CommandInfo { command: command.into(), marker: None, args: args.into(), description: description.into() }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}
