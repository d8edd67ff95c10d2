//! The translators, on what Claude Code, Codex and opencode really wrote.
//!
//! In a sample, a line with `order` is the session's. `"@method"` stands for the id of the oldest unanswered request
//! with that method, and `@prompt` for the id of the last prompt.

use jucode_config::Home;
use jucode_engine::{
    Answer, EngineOp, Setup,
    child::{Order, Output, Program, Prompt, Terms, Translator},
};
use jucode_process::Supervisor;
use jucode_protocol::{ApprovalMode, ApprovalRequest, text::mend_json};
use jucode_testkit::Fuzzer;
use serde_json::{Value, json};

use crate::{lines, samples};

#[test]
fn fuzz_claude_code() {
    fuzz("Claude Code's lines", &jucode_engine_claude::ClaudeCode, include_str!("samples/claude.jsonl"));
}

#[test]
fn fuzz_codex() {
    fuzz("Codex's lines", &jucode_engine_codex::Codex, include_str!("samples/codex.jsonl"));
}

#[test]
fn fuzz_acp() {
    fuzz("an ACP agent's lines", &jucode_engine_acp::Acp, include_str!("samples/acp.jsonl"));
}

fn fuzz(name: &str, program: &dyn Program, file: &str) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    let setup = Setup {
        processes: Supervisor::new(&home).scope(),
        home,
        session: None,
        engine_session: None,
        title: None,
        cwd: "/home/me/project".into(),
        extra_dirs: Vec::new(),
        confinement: None,
        held: false,
        lent: None,
        languages: Default::default(),
        chat: false,
        options: serde_json::from_value(json!({"command": "agent", "approval_mode": "manual"})).unwrap(),
        proxy: None,
    };
    let play = |input: &[u8]| Driver::play(program.launch(&setup, &Terms::default()).unwrap().1, input);
    let played: Vec<_> = samples(file).iter().map(|sample| play(sample.as_bytes())).collect();
    assert!(played.iter().all(|it| it.turns_ended > 0), "a sample no longer gets through a turn");
    assert!(played.iter().any(|it| it.cards_answered > 0), "no sample gets a card answered");
    Fuzzer::new(name, samples(file), 150).check(|input| drop(play(input)));
}

/// Stands in for the real one, and checks what the translator promises it.
#[derive(Default)]
struct Driver {
    /// The translator's unanswered requests: method and id.
    requests: Vec<(String, Value)>,
    prompt: String,
    prompts: usize,
    cards: Vec<ApprovalRequest>,
    is_ready: bool,
    is_refused: bool,
    has_turn: bool,
    turns_ended: usize,
    cards_answered: usize,
}

impl Driver {
    fn play(mut translator: Box<dyn Translator>, input: &[u8]) -> Self {
        let (mut driver, mut out) = (Self::default(), Vec::new());
        translator.start(&mut out);
        for line in lines(input) {
            out.drain(..).for_each(|output| driver.take(output));
            match line.strip_prefix(r#"{"order":""#).and_then(|rest| rest.split('"').next()) {
                _ if driver.is_refused => break,
                Some(name) => driver.order(name).into_iter().for_each(|order| translator.order(order, &mut out)),
                None => translator.line(&mend_json(&driver.fill_in(line)), &mut out),
            }
            translator.can_rest();
        }
        out.drain(..).for_each(|output| driver.take(output));
        driver
    }

    fn fill_in(&mut self, line: String) -> String {
        match self.requests.iter().position(|(method, _)| line.contains(method)) {
            Some(at) => {
                let (method, id) = self.requests.remove(at);
                line.replace(&method, &id.to_string())
            }
            None => line.replace("@prompt", &self.prompt),
        }
    }

    fn order(&mut self, name: &str) -> Option<Order> {
        self.prompts += 1;
        let prompt = Prompt { execution_id: format!("e-{}", self.prompts), text: "please".into(), images: Vec::new() };
        let (server, task_id) = ("test".to_owned(), "task".to_owned());
        Some(match name {
            _ if !self.is_ready => return None,
            "turn" | "steer" if self.has_turn => Order::Steer(prompt),
            "turn" | "steer" => {
                self.has_turn = true;
                Order::Turn(prompt)
            }
            "interrupt" => Order::Interrupt,
            "allow" | "deny" => self.answer(name == "allow")?,
            "mode" => Order::SetMode([ApprovalMode::Plan, ApprovalMode::AutoEdit][self.prompts % 2]),
            "mcp_list" => Order::Op(EngineOp::McpList),
            "mcp_toggle" => Order::Op(EngineOp::McpToggle { name: server, enabled: true }),
            "mcp_reconnect" => Order::Op(EngineOp::McpReconnect { name: server }),
            "mcp_login" => Order::Op(EngineOp::McpLogin { name: server }),
            "task_output" => Order::Op(EngineOp::TaskOutput { task_id }),
            "stop_task" => Order::Op(EngineOp::StopTask { task_id }),
            "permission_rules" => Order::Op(EngineOp::PermissionRules),
            // What a mutation has made of an order.
            _ => {
                let others = ["/model", "/model other high", "/effort", "/effort low", "/fast"]
                    .map(|it| Order::Slash(it.into()));
                others.into_iter().chain([Order::Op(EngineOp::AgentRuns), Order::Reminder]).cycle().nth(name.len())?
            }
        })
    }

    fn answer(&mut self, allows: bool) -> Option<Order> {
        let card = self.cards.pop()?;
        let first_option = |question: jucode_protocol::Question| {
            (question.question, question.options.first().map_or("1".into(), |option| option.label.clone()))
        };
        let answers = card.questions.into_iter().map(first_option).collect();
        let always = card.scopes.get(self.prompts % 3).copied();
        self.cards_answered += 1;
        Some(Order::Answer {
            call_id: card.call_id,
            answer: if allows { Answer::Allow { always, answers } } else { Answer::Deny },
        })
    }

    fn take(&mut self, output: Output) {
        match output {
            Output::Line(line) => self.read(&line),
            Output::Ready(_) => assert!(!std::mem::replace(&mut self.is_ready, true), "it is ready twice"),
            Output::Refused(_) => self.is_refused = true,
            Output::Ask(ask) => self.cards.push(ask.card),
            Output::Withdraw(call_id) => self.cards.retain(|card| card.call_id != call_id),
            Output::TurnEnded(_) => self.turns_ended += usize::from(std::mem::take(&mut self.has_turn)),
            Output::Event(event) => drop(jucode_protocol::encode_event(&"s".parse().unwrap(), None, &event)),
            _ => {}
        }
    }

    fn read(&mut self, line: &str) {
        assert!(!line.contains('\n'), "it wrote two lines as one");
        let sent: Value = serde_json::from_str(line).unwrap();
        let method = sent["method"].as_str().or(sent["request"]["subtype"].as_str());
        let id = sent.get("id").or(sent.get("request_id")).cloned();
        self.requests.extend(method.map(|method| format!("\"@{method}\"")).zip(id));
        if let Some(prompt) = sent["uuid"].as_str().or(sent["params"]["clientUserMessageId"].as_str()) {
            self.prompt = prompt.to_owned();
        }
    }
}
