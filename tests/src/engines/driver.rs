//! What the daemon does for any engine that is another program, shown with one that misbehaves.

mod idle;
mod programs;

use std::fs;

use jucode_testkit::{Daemon, text_of};
use serde_json::json;

use super::{
    acp::fake::{Agent, Stage, command},
    support::*,
};

fn lives(daemon: &Daemon, pid: u32) -> bool {
    daemon.processes().iter().any(|process| process.pid == pid)
}

#[tokio::test]
async fn a_message_to_an_engine_that_is_gone_runs_or_is_kept_whole() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("gone").await;
    stage.turn(&session, &mut agent, "first").await;
    agent.process.exit(0, "").await;
    told(&mut stage.client, "info", "starts again with the next message").await;

    let text = "项目 ".repeat(300);
    let execution = send(&mut stage.daemon.connect().await, &session, &text).await;
    assert!(fs::read_to_string(stage.daemon.journal(&session)).unwrap().contains(&text));
    let mut agent = Agent::resumed(&mut stage.puppet, "gone").await;
    assert_eq!(agent.prompted().await[0]["text"], text);
    agent.stop("end_turn").await;
    stage.client.finish(&execution, "completed").await;
    agent.process.exit(0, "").await;
    told(&mut stage.client, "info", "starts again with the next message").await;

    let execution = send(&mut stage.daemon.connect().await, &session, &text).await;
    stage.puppet.started().await.exit(1, "the licence has run out").await;
    assert_says(of_type(&stage.client.finish(&execution, "failed").await, "error")[0], "the licence has run out");
    assert_eq!(said(&stage.daemon.connect().await.transcript(&session).await, "user")[1..], [&text, &text]);
    assert_eq!(stage.puppet.starts(), 3);
}

#[tokio::test]
async fn a_crash_reads_as_one_and_the_queue_goes_on() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("crash").await;
    let first = stage.prompt(&session, &mut agent, "go").await;
    let second = send(&mut stage.client, &session, "queued").await;
    agent.ask(0, command("ls")).await;
    agent.say("last words").await;
    let grandchild = agent.process.leave_grandchild().await;
    agent.process.exit(3, &format!("the start{}\nout of memory\n", "é".repeat(3000))).await;

    let frames = stage.client.finish(&first, "failed").await;
    let error = of_type(&frames, "error")[0]["message"].as_str().unwrap();
    assert!(
        error.contains("exit status: 3") && error.ends_with("é\nout of memory") && !error.contains("the start"),
        "{error}"
    );
    assert_eq!(text_of(&frames), "last words");
    assert_has(&json!(of_type(&frames, "approval_resolved")), json!([{"outcome": "expired"}]));
    assert!(!lives(&stage.daemon, grandchild));

    let mut agent = Agent::resumed(&mut stage.puppet, "crash").await;
    assert_eq!(agent.prompted().await[0]["text"], "queued");
    agent.stop("end_turn").await;
    stage.client.finish(&second, "completed").await;
}

#[tokio::test]
async fn an_interrupt_ends_an_engine_that_neither_reads_nor_obeys_signals() {
    let stage = &mut Stage::new().await;
    let (stuck, mut agent) = stage.session("stuck").await;
    let (other, mut other_agent) = stage.session("other").await;
    agent.process.ignore_sigterm().await;
    let execution = send(&mut stage.client, &stuck, &"x".repeat(1_000_000)).await;
    stage.client.call("interrupt", json!({"session": stuck})).await;
    stage.turn(&other, &mut other_agent, "not stalled").await;

    let frames = stage.client.finish(&execution, "interrupted").await;
    assert_says(of_type(&frames, "info")[0], "did not stop");
    assert!(!agent.process.is_alive() && other_agent.process.is_alive());
    let (_, mut agent) =
        tokio::join!(send(&mut stage.client, &stuck, "next"), Agent::resumed(&mut stage.puppet, "stuck"));
    assert_eq!(agent.prompted().await[0]["text"], "next");
}

#[tokio::test]
async fn an_interrupt_or_a_close_does_not_wait_for_an_engine_to_start() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("slow").await;
    agent.process.exit(0, "").await;
    told(&mut stage.client, "info", "starts again").await;
    let execution = send(&mut stage.client, &session, "never sent").await;
    let starting = stage.puppet.started().await;
    stage.client.send("interrupt", json!({"session": session})).await;
    stage.client.finish(&execution, "interrupted").await;

    let execution = send(&mut stage.client, &session, "nor this").await;
    close(&mut stage.client, &session).await;
    stage.client.finish(&execution, "interrupted").await;
    assert!(!starting.is_alive() && stage.puppet.starts() == 2);
}

#[tokio::test]
async fn no_grandchild_outlives_a_close_or_the_start_after_a_crash() {
    let stage = &mut Stage::new().await;
    let mut sessions = Vec::new();
    for number in 0..51 {
        // An agent that can't resume is never stopped for being idle.
        let (session, mut agent) =
            stage.session_with(json!({}), json!({}), json!({"sessionId": format!("s{number}")})).await;
        sessions.push((session, [agent.process.pid, agent.process.leave_grandchild().await]));
    }
    let (_, last) = sessions.pop().unwrap();
    for (session, _) in &sessions {
        stage.client.send("session_close", json!({"session": session})).await;
    }
    for (session, pids) in sessions {
        stage.client.take(json!({"type": "session_closed", "session": session})).await;
        assert!(!stage.daemon.processes().iter().any(|process| pids.contains(&process.pid)));
    }

    stage.daemon.crash().await;
    assert!(lives(&stage.daemon, last[1]));
    stage.daemon.start().await;
    assert_eq!(stage.daemon.processes().len(), 1, "{:?}", stage.daemon.processes());
}

#[tokio::test]
async fn a_long_output_is_cut_and_kept_and_an_endless_line_is_skipped() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("long").await;
    let execution = stage.prompt(&session, &mut agent, "go").await;
    agent.process.write_raw("x".repeat(65 << 20) + "\n").await;
    let mut call = command("cat");
    (call["sessionUpdate"], call["status"], call["rawOutput"]) =
        (json!("tool_call"), json!("completed"), json!("项".repeat(100_000)));
    agent.update(call).await;
    agent.stop("end_turn").await;

    let frames = stage.client.finish(&execution, "completed").await;
    assert_has(
        &json!(of_type(&frames, "info")),
        json!([{"message": "The engine wrote a line of over 64 MiB, which is skipped."}]),
    );
    assert_has(&cards(&frames)[0], json!({"command": "cat", "truncated": true}));
    let output_id = &of_type(&frames, "tool_output")[0]["output_id"];
    let whole = stage.client.call("output_read", json!({"session": session, "output_id": output_id})).await;
    assert!(whole["size"].as_u64().unwrap() > 300_000);
}

#[tokio::test]
async fn what_an_engine_lacks_is_refused_and_never_reaches_it() {
    let stage = &mut Stage::new().await;
    let (session, mut agent) = stage.session("plain").await;
    for op in ["steer", "mcp_list", "agent_runs", "permission_rules"] {
        assert_says(&stage.client.refusal(op, json!({"session": session})).await, &format!("does not take `{op}`"));
    }
    stage.client.refusal("decide_action", json!({"session": session, "action": "a", "decision": "allow"})).await;
    for input in ["/rewind", "/tree"] {
        stage.client.send("command", json!({"session": session, "input": input})).await;
        told(&mut stage.client, "error", &format!("only the built-in engine has {input}")).await;
    }
    send(&mut stage.client, &session, "first").await;
    assert_eq!(agent.prompted().await[0]["text"], "first");
}

#[tokio::test]
async fn keys_stay_out_of_the_journal_though_no_built_in_session_has_read_them() {
    let (exported, saved) = ("sk-exported-0123456789", "sk-saved-0123456789");
    let mut daemon = Daemon::new().await;
    daemon.env("ANTHROPIC_API_KEY", exported).configure(json!({"protocol": "no such"}));
    let stage = &mut Stage::on(daemon).await;
    fs::write(stage.daemon.home.join(".jucode/auth.json"), json!({"providers": {"later": saved}}).to_string()).unwrap();
    let (session, mut agent) = stage.session("keys").await;
    stage.turn(&session, &mut agent, &format!("{exported} {saved}")).await;
    assert_eq!(said(&stage.client.transcript(&session).await, "assistant"), ["[redacted] [redacted]"]);
}
