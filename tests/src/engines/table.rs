//! What every engine does alike. Real engines are slow to start, so one session goes through it all.

use std::fs;

use jucode_testkit::{
    Client, Daemon, Step, USAGE, bash, count, count_range, counted, eventually, fail_saying, gate, say, script, stall,
    text_of, think,
};
use serde_json::{Value, json};

use super::support::*;

#[tokio::test]
async fn built_in() {
    check((Daemon::new().await, json!({"engine": "jucode", "options": {"approval_mode": "manual"}})), bash).await;
}

#[tokio::test]
async fn claude() {
    check(super::claude::daemon().await, super::claude::shell).await;
}

#[tokio::test]
async fn codex() {
    check(super::codex::daemon().await, super::codex::shell).await;
}

#[tokio::test]
async fn acp() {
    check(super::acp::daemon().await, super::acp::shell).await;
}

#[test]
fn the_manual_names_the_versions_that_are_tested() {
    let pinned: Value = serde_json::from_str(include_str!("../../engines/package.json")).unwrap();
    for package in ["@anthropic-ai/claude-code", "@openai/codex", "opencode-ai"] {
        let cell = format!(" {} |", pinned["dependencies"][package].as_str().unwrap());
        assert!(include_str!("../../../docs/engines.md").contains(&cell), "docs/engines.md has another {package}");
    }
}

async fn check((mut daemon, fields): (Daemon, Value), shell: fn(&str) -> Step) {
    daemon.start().await;
    let mut client = daemon.connect().await;
    let session = create(&daemon, &mut client, &fields).await;
    let engine = fields["engine"].as_str().unwrap();
    let mut run = Run { daemon, client, session, shell, earlier_turns: 0 };
    run.streams_numbered_events().await;
    run.is_listed_with_its_engine(engine).await;
    run.shows_its_models().await;
    run.changes_its_mode().await;
    run.runs_a_command_that_is_allowed().await;
    run.runs_no_command_that_is_denied().await;
    run.queues_messages_and_runs_each_key_once().await;
    run.steers_or_says_that_it_can_t(engine != "acp").await;
    run.interrupts_a_reply().await;
    run.interrupts_a_card().await;
    run.interrupts_a_command_and_leaves_nothing_running().await;
    run.resumes_from_a_cursor().await;
    run.shows_the_model_an_image().await;
    run.fails_in_the_provider_s_words().await;
    run.keeps_history_and_a_cut_off_reply_through_a_crash().await;
    run.closes_and_reopens().await;
    run.refuses_to_become_another_conversation().await;
    if engine != "jucode" {
        run.keeps_a_card_while_nobody_watches().await;
        run.survives_a_killed_process_and_rests_when_idle().await;
    }
    run.has_one_usage_row_for_each_turn(engine).await;
}

struct Run {
    daemon: Daemon,
    client: Client,
    session: String,
    shell: fn(&str) -> Step,
    /// The turns that clients before this one saw start.
    earlier_turns: usize,
}

impl Run {
    async fn streams_numbered_events(&mut self) {
        let frames =
            self.client.turn(&self.session, &[think("hmm", "signed").then(count(200)).then(say("heron"))]).await;
        assert_has(&json!(of_type(&frames, "reasoning_delta")), json!([{"delta": "hmm"}]));
        assert_eq!(text_of(&frames), counted(200) + "heron");
        let numbers: Vec<_> = frames.iter().filter_map(|frame| frame["seq"].as_u64()).collect();
        assert!(numbers.windows(2).all(|pair| pair[1] == pair[0] + 1), "{numbers:?}");
        let at = |kind| frames.iter().position(|frame| frame["type"] == kind).unwrap_or_else(|| panic!("no {kind}"));
        assert!(
            ["turn_started", "user_message", "assistant_start", "assistant_delta", "usage", "turn_ended"]
                .map(at)
                .is_sorted()
        );
    }

    async fn is_listed_with_its_engine(&mut self, engine: &str) {
        let row = json!({"session": self.session, "engine": engine, "open": true});
        assert_has(&self.client.row(&self.session).await, row.clone());
        let history = self.client.call("session_history", json!({"cwd": self.daemon.project})).await;
        assert_has(&history["sessions"], json!([row]));
    }

    async fn shows_its_models(&mut self) {
        self.client.send("command", json!({"session": self.session, "input": "/model"})).await;
        let view = self.client.take(json!({"type": "model_view"})).await;
        assert_eq!(view["models"].as_array().unwrap().iter().filter(|model| model["active"] == true).count(), 1);
    }

    async fn changes_its_mode(&mut self) {
        let mut other = self.daemon.connect().await;
        for (asked, mode) in [("auto-edit", "auto-edit"), ("read-only", "manual")] {
            self.client.send("set_approval_mode", json!({"session": self.session, "mode": asked})).await;
            assert_eq!(other.take(json!({"type": "approval_mode"})).await["mode"], mode);
        }
    }

    async fn runs_a_command_that_is_allowed(&mut self) {
        let execution = self.client.start(&self.session, &[(self.shell)("echo ran | tee allowed"), say("done")]).await;
        let card = answer(&mut self.client, &self.session, json!({"decision": "allow"})).await;
        assert!(card["summary"].as_str().unwrap().contains("tee allowed"), "{card}");
        let frames = self.client.finish(&execution, "completed").await;
        assert_has(of_type(&frames, "approval_resolved")[0], json!({"call_id": card["call_id"], "outcome": "allow"}));
        assert_has(of_type(&frames, "tool_output")[0], json!({"name": "bash", "is_error": false}));
        assert_eq!(cards(&frames)[0]["stdout"].as_str().map(str::trim), Some("ran"));
        assert!(self.daemon.project.join("allowed").exists() && text_of(&frames) == "done");
    }

    async fn runs_no_command_that_is_denied(&mut self) {
        let execution = self.client.start(&self.session, &[(self.shell)("touch denied")]).await;
        answer(&mut self.client, &self.session, json!({"decision": "deny"})).await;
        let frames = self.client.finish(&execution, "completed").await;
        assert_has(&json!(of_type(&frames, "tool_output")), json!([{"is_error": true}]));
        assert!(!self.daemon.project.join("denied").exists());
    }

    async fn queues_messages_and_runs_each_key_once(&mut self) {
        let first = self.client.start(&self.session, &[gate("queue").then(say("first"))]).await;
        self.daemon.model.reached("queue").await;
        let message = json!({"session": self.session, "content": script("next", &[say("second")]), "dedupe_key": "k"});
        let second = self.client.call("user_message", message.clone()).await["execution_id"].clone();
        self.client.take(json!({"type": "pending_messages", "messages": [message["content"]]})).await;
        let duplicate = json!({"duplicate": true, "execution_id": second});
        assert_has(&self.client.call("user_message", message.clone()).await, duplicate.clone());
        self.daemon.model.open("queue");
        assert_eq!(text_of(&self.client.finish(&first, "completed").await), "first");
        assert_eq!(text_of(&self.client.finish(second.as_str().unwrap(), "completed").await), "second");
        assert_has(&self.client.call("user_message", message).await, duplicate);
    }

    async fn steers_or_says_that_it_can_t(&mut self, can_steer: bool) {
        let first = self.client.start(&self.session, &[(self.shell)("touch steering")]).await;
        let card = self.client.take(json!({"type": "approval_request"})).await;
        let second = self.client.start(&self.session, &[say("steered")]).await;
        let reply = self.client.ask("steer", json!({"session": self.session})).await;
        assert_eq!(reply["type"] != "error", can_steer, "{reply}");
        let allow = json!({"session": self.session, "call_id": card["call_id"], "decision": "allow"});
        self.client.call("approve", allow).await;
        let frames = self.client.finish(&first, "completed").await;
        let messages: Vec<_> = of_type(&frames, "user_message").iter().map(|it| &it["execution_id"]).collect();
        if can_steer {
            assert_eq!(messages, [&first, &second]);
        } else {
            assert_eq!(text_of(&self.client.finish(&second, "completed").await), "steered");
        }
    }

    async fn interrupts_a_card(&mut self) {
        let execution = self.client.start(&self.session, &[(self.shell)("touch expired")]).await;
        let card = self.client.take(json!({"type": "approval_request"})).await;
        let frames = self.interrupt(&execution).await;
        let expired = json!([{"call_id": card["call_id"], "outcome": "expired"}]);
        assert_has(&json!(of_type(&frames, "approval_resolved")), expired);
        assert!(!self.daemon.project.join("expired").exists());
    }

    async fn interrupts_a_reply(&mut self) {
        let execution = self.start_endless_reply("endless").await;
        self.interrupt(&execution).await;
        self.daemon.model.idle().await;
        assert_eq!(text_of(&self.client.turn(&self.session, &[say("back")]).await), "back");
    }

    async fn interrupts_a_command_and_leaves_nothing_running(&mut self) {
        let execution = self.client.start(&self.session, &[(self.shell)("touch began; sleep 601")]).await;
        answer(&mut self.client, &self.session, json!({"decision": "allow"})).await;
        eventually("the command runs", || self.daemon.running("601") > 0).await;
        let frames = self.interrupt(&execution).await;
        assert_has(&json!(of_type(&frames, "tool_output")), json!([{"is_error": true}]));
        eventually("the command is gone", || self.daemon.running("601") == 0).await;
    }

    async fn resumes_from_a_cursor(&mut self) {
        let mut other = self.daemon.connect_with("events=watched").await;
        let epoch = other.call("watch", json!({"session": self.session})).await["epoch"].clone();
        let execution =
            self.client.start(&self.session, &[count(50).then(gate("cursor")).then(count_range(50..100))]).await;
        let seen = other.take(json!({"type": "assistant_delta"})).await;
        drop(other);

        let mut other = self.daemon.connect_with("events=watched").await;
        other.call("watch", json!({"session": self.session, "after": seen["seq"], "epoch": epoch})).await;
        other.take(json!({"type": "replay_end"})).await;
        self.daemon.model.open("cursor");
        assert_eq!(text_of(&[seen]) + &text_of(&other.finish(&execution, "completed").await), counted(100));
        self.client.finish(&execution, "completed").await;
    }

    async fn shows_the_model_an_image(&mut self) {
        let images = json!([image(&self.daemon)]);
        let message = json!({"session": self.session, "content": script("look", &[say("a pixel")]), "images": images});
        let execution = self.client.call("user_message", message).await["execution_id"].clone();
        let frames = self.client.finish(execution.as_str().unwrap(), "completed").await;
        assert_eq!(of_type(&frames, "user_message")[0]["images"], images);
        // An engine may encode it anew, which keeps only its signature.
        assert!(self.last_request().contains(&PNG[..10]));
    }

    async fn fails_in_the_provider_s_words(&mut self) {
        let execution = self.client.start(&self.session, &[fail_saying(400, "out of fish")]).await;
        assert_says(of_type(&self.client.finish(&execution, "failed").await, "error")[0], "out of fish");
        assert_eq!(self.client.row(&self.session).await["state"], "failed");
    }

    async fn keeps_history_and_a_cut_off_reply_through_a_crash(&mut self) {
        self.start_endless_reply("unfinished").await;
        let journal = self.daemon.journal(&self.session);
        eventually("the text is saved", || fs::read_to_string(&journal).unwrap().contains(r#""text":"unfinished"#))
            .await;
        self.daemon.crash().await;
        self.daemon.start().await;
        assert_eq!(self.daemon.processes().len(), 1, "{:?}", self.daemon.processes());

        self.earlier_turns = of_type(&self.client.frames, "turn_started").len();
        self.client = self.daemon.connect().await;
        let items = self.client.transcript(&self.session).await;
        assert_has(items.last().unwrap(), json!({"role": "assistant", "content": "unfinished", "cut_off": true}));
        assert_eq!(self.client.row(&self.session).await["state"], "interrupted");
        self.goes_on_with_its_history(&items, "recovered").await;
    }

    async fn closes_and_reopens(&mut self) {
        let items = self.daemon.connect().await.transcript(&self.session).await;
        close(&mut self.client, &self.session).await;
        assert_eq!(self.daemon.processes().len(), 1, "{:?}", self.daemon.processes());
        self.client.call("session_open", json!({"session": self.session})).await;
        self.goes_on_with_its_history(&items, "reopened").await;
        assert!(self.last_request().matches("recovered").count() >= 2, "the last reply before the close is lost");
    }

    async fn refuses_to_become_another_conversation(&mut self) {
        for input in ["/new", "/resume other"] {
            let refusal = self.client.refusal("command", json!({"session": self.session, "input": input})).await;
            assert_says(&refusal, "keeps one conversation");
        }
    }

    async fn keeps_a_card_while_nobody_watches(&mut self) {
        self.client.call("unwatch", json!({"session": self.session})).await;
        let execution = self.client.start(&self.session, &[(self.shell)("touch unwatched")]).await;
        self.client.take(json!({"type": "approval_request"})).await;
        assert_eq!(self.client.row(&self.session).await["state"], "waiting");
        self.client.transcript(&self.session).await;
        answer(&mut self.client, &self.session, json!({"decision": "allow"})).await;
        self.client.finish(&execution, "completed").await;
        assert!(self.daemon.project.join("unwatched").exists());
    }

    /// Left to themselves, an engine's shells outlive it.
    async fn survives_a_killed_process_and_rests_when_idle(&mut self) {
        let execution = self.client.start(&self.session, &[(self.shell)("touch doomed; sleep 602")]).await;
        answer(&mut self.client, &self.session, json!({"decision": "allow"})).await;
        eventually("the command runs", || self.daemon.running("602") > 0).await;
        kill_engine(&self.daemon);
        assert_says(of_type(&self.client.finish(&execution, "failed").await, "error")[0], "SIGKILL");
        assert_eq!(self.daemon.processes().len(), 1, "{:?}", self.daemon.processes());

        fs::write(self.daemon.state().join("settings.json"), r#"{"engine_idle_minutes": 0.001}"#).unwrap();
        for reply in ["revived", "rested"] {
            let items = self.daemon.connect().await.transcript(&self.session).await;
            self.goes_on_with_its_history(&items, reply).await;
            eventually("the idle engine is gone", || self.daemon.processes().len() == 1).await;
        }
        assert!(self.last_request().matches("revived").count() >= 2, "the last reply before the rest is lost");
        assert_has(&self.client.row(&self.session).await, json!({"open": true, "state": "idle"}));
    }

    async fn has_one_usage_row_for_each_turn(&mut self, engine: &str) {
        let ledger = fs::read_to_string(self.daemon.state().join("usage.jsonl")).unwrap();
        let rows: Vec<Value> = ledger.lines().map(|row| serde_json::from_str(row).unwrap()).collect();
        assert_eq!(rows.len(), self.earlier_turns + of_type(&self.client.frames, "turn_started").len());
        for row in [&rows[0], &rows[rows.len() - 1]] {
            assert_has(row, json!({"engine": engine, "input_tokens": USAGE.input, "output_tokens": USAGE.output}));
        }
        let input: u64 = rows.iter().map(|row| row["input_tokens"].as_u64().unwrap()).sum();
        let usage = self.client.call("session_usage", json!({"session": self.session})).await;
        assert_has(&usage["totals"], json!({"turns": rows.len(), "input_tokens": input, "running": false}));
    }

    async fn goes_on_with_its_history(&mut self, before: &[Value], reply: &str) {
        assert_eq!(text_of(&self.client.turn(&self.session, &[say(reply)]).await), reply);
        assert!(self.last_request().contains("198 199 heron"));
        let after = self.daemon.connect().await.transcript(&self.session).await;
        assert_eq!((&after[..before.len()], after.len()), (before, before.len() + 2));
    }

    async fn start_endless_reply(&mut self, word: &str) -> String {
        let execution = self.client.start(&self.session, &[say(word).then(stall())]).await;
        self.client.take(json!({"type": "assistant_delta", "delta": word})).await;
        execution
    }

    /// The engine must stop by itself: one that the daemon has to end gets a notice of its own.
    async fn interrupt(&mut self, execution: &str) -> Vec<Value> {
        self.client.send("interrupt", json!({"session": self.session})).await;
        let frames = self.client.finish(execution, "interrupted").await;
        assert!(!json!(of_type(&frames, "info")).to_string().contains("did not stop"));
        frames
    }

    fn last_request(&self) -> String {
        self.daemon.model.turn_requests().pop().unwrap().body.to_string()
    }
}
