//! Checks the translator against the protocol's own types: all that it sends, and all that it is given here.

use agent_client_protocol_schema::v1 as acp;
use jucode_engine::{
    Answer,
    child::{Order, Output, Prompt, PromptImage, Translator},
};
use jucode_protocol::{ApprovalMode, Event, Outcome};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::agent::{Agent, Start};

/// The types drop what they don't know, so a field that is wrong does not come back.
#[track_caller]
fn valid<T: Serialize + DeserializeOwned>(value: Value) -> Value {
    let typed = serde_json::to_value(serde_json::from_value::<T>(value.clone()).unwrap()).unwrap();
    assert!(has_all_of(&typed, &value), "{value}\nis read as\n{typed}");
    value
}

fn has_all_of(whole: &Value, part: &Value) -> bool {
    match part {
        Value::Object(fields) => fields.iter().all(|(name, field)| has_all_of(&whole[name], field)),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| has_all_of(&whole[at], item)),
        plain => whole == plain,
    }
}

struct Peer {
    agent: Agent,
    out: Vec<Output>,
}

impl Peer {
    fn initialized(bookmark: Option<&str>, can: Value) -> Self {
        let agent = Agent::new(Start {
            lent: Some(jucode_engine::child::LentServer {
                url: "http://127.0.0.1:1/mcp".into(),
                authorization: "Bearer k".into(),
            }),
            command: "agent".into(),
            is_new: bookmark.is_none(),
            is_named: false,
            session: "ours".parse().unwrap(),
            bookmark: bookmark.map(str::to_owned),
            cwd: "/project".into(),
            options: Default::default(),
        });
        let mut peer = Self { agent, out: Vec::new() };
        peer.agent.start(&mut peer.out);
        let offer = valid::<acp::InitializeResponse>(json!({"protocolVersion": 1, "agentCapabilities": can}));
        peer.answer::<acp::InitializeRequest>("initialize", offer);
        peer
    }

    fn sent(&mut self) -> Value {
        let at = self.out.iter().position(|output| matches!(output, Output::Line(_))).expect("a line was sent");
        let Output::Line(line) = self.out.remove(at) else { unreachable!() };
        serde_json::from_str(&line).unwrap()
    }

    /// Answers the next request, and returns its parameters.
    fn answer<T: Serialize + DeserializeOwned>(&mut self, method: &str, result: Value) -> Value {
        let request = self.sent();
        assert_eq!([&request["jsonrpc"], &request["method"]], ["2.0", method]);
        self.write(json!({"id": request["id"], "result": result}));
        valid::<T>(request["params"].clone())
    }

    fn write(&mut self, line: Value) {
        self.agent.line(&line.to_string(), &mut self.out);
    }

    fn order(&mut self, order: Order) {
        self.agent.order(order, &mut self.out);
    }

    /// What an update alone gives.
    fn update(&mut self, update: Value) -> Vec<Output> {
        let before = self.out.len();
        let params = valid::<acp::SessionNotification>(json!({"sessionId": "s", "update": update}));
        self.write(json!({"method": "session/update", "params": params}));
        self.out.split_off(before)
    }

    fn prompt(&mut self) {
        let image = PromptImage { path: "/a b.png".into(), mime: "image/png".into(), bytes: vec![1] };
        self.order(Order::Turn(Prompt { execution_id: "e".into(), text: "hi".into(), images: vec![image] }));
    }
}

#[test]
fn resuming_and_prompting() {
    let loads = json!({"loadSession": true});
    let mut peer = Peer::initialized(Some("s"), loads);
    assert_eq!(peer.answer::<acp::LoadSessionRequest>("session/load", json!({}))["cwd"], "/project");
    peer.prompt();
    assert_eq!(peer.answer::<acp::PromptRequest>("session/prompt", json!({}))["prompt"][1]["uri"], "file:///a%20b.png");

    let resumes = json!({"sessionCapabilities": {"resume": {}}, "promptCapabilities": {"image": true}});
    let mut peer = Peer::initialized(Some("s"), resumes);
    peer.answer::<acp::ResumeSessionRequest>("session/resume", json!({}));
    peer.prompt();
    peer.order(Order::Interrupt);
    let cancelled = valid::<acp::PromptResponse>(json!({"stopReason": "cancelled"}));
    assert_eq!(peer.answer::<acp::PromptRequest>("session/prompt", cancelled)["prompt"][1]["data"], "AQ==");
    valid::<acp::CancelNotification>(peer.sent()["params"].clone());
    assert!(matches!(peer.out.last(), Some(Output::TurnEnded(Ok(Outcome::Interrupted)))));
}

#[test]
fn modes_and_grouped_models() {
    let mut peer = Peer::initialized(None, json!({}));
    let group =
        json!({"group": "g", "name": "G", "options": [{"value": "a", "name": "A"}, {"value": "b", "name": "B"}]});
    let model =
        json!({"id": "m", "name": "M", "category": "model", "type": "select", "currentValue": "a", "options": [group]});
    let modes = json!({"currentModeId": "code", "availableModes": [{"id": "code", "name": "C"}, {"id": "architect", "name": "A"}]});
    let opened = valid::<acp::NewSessionResponse>(json!({"sessionId": "s", "modes": modes, "configOptions": [model]}));
    peer.answer::<acp::NewSessionRequest>("session/new", opened);

    peer.order(Order::Slash("/model B".into()));
    peer.order(Order::SetMode(ApprovalMode::Plan));
    assert_eq!(peer.answer::<acp::SetSessionConfigOptionRequest>("session/set_config_option", json!({}))["value"], "b");
    assert_eq!(peer.answer::<acp::SetSessionModeRequest>("session/set_mode", json!({}))["modeId"], "architect");
    let left = peer.update(json!({"sessionUpdate": "current_mode_update", "currentModeId": "code"}));
    assert!(matches!(&left[..], [Output::Options(options)] if options.approval_mode == Some(ApprovalMode::Manual)));
    let reset = peer.update(json!({"sessionUpdate": "config_option_update", "configOptions": [model]}));
    assert!(matches!(&reset[..], [Output::Event(Event::ModelStatus(status))] if status.model == "a"));
}

#[test]
fn updates_and_permissions() {
    let mut peer = Peer::initialized(None, json!({}));
    peer.answer::<acp::NewSessionRequest>("session/new", json!({"sessionId": "s"}));
    peer.prompt();
    peer.sent();
    let diff = json!({"type": "diff", "path": "/project/f", "oldText": "a", "newText": "b"});
    for update in [
        json!({"sessionUpdate": "agent_message_chunk", "messageId": "m", "content": {"type": "text", "text": "a"}}),
        json!({"sessionUpdate": "agent_thought_chunk", "content": {"type": "resource_link", "name": "f", "uri": "file:///f"}}),
        json!({"sessionUpdate": "tool_call", "toolCallId": "t", "title": "T", "kind": "edit", "locations": [{"path": "/f"}]}),
        json!({"sessionUpdate": "tool_call_update", "toolCallId": "t", "status": "completed", "content": [diff], "rawOutput": {}}),
        json!({"sessionUpdate": "plan", "entries": [{"content": "a", "priority": "low", "status": "completed"}]}),
        json!({"sessionUpdate": "available_commands_update", "availableCommands": [{"name": "a", "description": "", "input": {"hint": "b"}}]}),
        json!({"sessionUpdate": "session_info_update", "title": "T"}),
        json!({"sessionUpdate": "usage_update", "used": 1, "size": 2, "cost": {"amount": 0.5, "currency": "USD"}}),
        json!({"sessionUpdate": "notice", "severity": "warning", "title": "T", "description": "D"}),
    ] {
        assert!(!peer.update(update.clone()).is_empty(), "{update} shows nothing");
    }

    let options = json!([{"optionId": "y", "name": "Y", "kind": "allow_once"}, {"optionId": "n", "name": "N", "kind": "reject_once"}]);
    let params = valid::<acp::RequestPermissionRequest>(
        json!({"sessionId": "s", "toolCall": {"toolCallId": "u"}, "options": options}),
    );
    for (answer, outcome) in [(Answer::Deny, "selected"), (Answer::Expired, "cancelled")] {
        peer.write(json!({"id": 0, "method": "session/request_permission", "params": params}));
        let Some(Output::Ask(ask)) = peer.out.pop() else { panic!("no card") };
        peer.order(Order::Answer { call_id: ask.card.call_id, answer });
        assert_eq!(
            valid::<acp::RequestPermissionResponse>(peer.sent()["result"].clone())["outcome"]["outcome"],
            outcome
        );
    }
}
