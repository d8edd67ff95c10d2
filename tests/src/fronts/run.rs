//! `jucode run`.

use std::fs;

use jucode_testkit::{
    API_KEY, Daemon, Signal, bash, contains, eventually, fail_saying, gate, repeat, say, script, tool,
};
use serde_json::json;

use super::{IMAGE, Pipe, crash_a_run, file, propose, run, run_steps, run_until_asleep};
use crate::support::json_lines;

#[tokio::test]
async fn the_events_are_the_journals_and_a_completed_session_replays_without_effects() {
    let daemon = Daemon::new().await;
    let ran = run_steps(&daemon, &[bash(&format!("echo x >> ran # {API_KEY}")), say("all done")]).await;
    assert_eq!((ran.outcome(), ran.summary()), ((0, "completed"), "all done"));
    let wanted =
        "session run_started user model_started usage tool_started tool_finished model_started usage final result";
    let kinds = ran.events.iter().map(|event| event["kind"].as_str().unwrap());
    assert_eq!(kinds.filter(|kind| wanted.split(' ').any(|it| it == *kind)).collect::<Vec<_>>().join(" "), wanted);
    assert!(contains(ran.first("tool_finished"), &json!({"tool": "bash", "status": "ok", "exit_code": 0})));
    assert!(ran.first("tool_started")["arguments"].as_str().unwrap().contains("echo x"));
    assert!(contains(ran.first("final"), &json!({"status": "completed", "summary": "all done"})));
    assert_eq!(ran.first("model_progress")["characters"], 8);
    assert!(!format!("{ran:?}").contains(API_KEY));

    let journal = json_lines(&fs::read_to_string(daemon.journal(ran.session())).unwrap());
    let stored: Vec<_> = journal.iter().filter(|it| it["kind"] != "partial").map(|it| &it["seq"]).collect();
    assert_eq!(ran.events.iter().map(|it| &it["seq"]).filter(|seq| !seq.is_null()).collect::<Vec<_>>(), stored);

    let again = run(&daemon, &["--session", &ran.session()[..6]]).await;
    assert_eq!((again.outcome(), again.summary()), ((0, "completed"), "all done"));
    assert_eq!((file(&daemon, "ran").as_str(), daemon.model.requests().len()), ("x\n", 2));
    let more = run(&daemon, &["--session", "last", "more"]).await;
    assert_eq!((more.session(), more.summary()), (ran.session(), "ok"));
    assert_eq!(daemon.model.requests()[2].user_messages().len(), 2);
}

#[tokio::test]
async fn a_person_gets_the_reply_on_stdout_and_the_rest_on_stderr() {
    let daemon = Daemon::new().await;
    let prompt = script("please", &[bash("echo $((6 * 7))"), say("done\x1b[2J")]);
    let output = daemon.cli(&["run", "--approval-mode", "full-access", &prompt]).await;
    let cards = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), String::from_utf8(output.stdout).unwrap().as_str()), (Some(0), "done␛[2J\n"));
    assert!(cards.contains("│ 42") && cards.contains("jucode run --session "), "{cards}");
    assert_eq!(daemon.cli(&["run", "--session", "last"]).await.stdout, "done␛[2J\n".as_bytes());
}

#[tokio::test]
async fn the_prompt_may_come_from_stdin_with_an_image() {
    let daemon = Daemon::new().await;
    fs::write(daemon.project.join("a.gif"), IMAGE).unwrap();
    let mut running = Pipe::start(&daemon, &["run", "--json", "--image", "a.gif"]);
    running.send_raw(b"two\nlines").await;
    running.end_input();
    running.take(json!({"kind": "user", "data": {"text": "two\nlines", "images": [{"mime": "image/gif"}]}})).await;
    assert!(running.exited().await.success());
}

#[tokio::test]
async fn a_failed_turn_is_tried_again_from_what_is_saved() {
    let daemon = Daemon::new().await;
    let steps = [bash("echo x >> ran"), fail_saying(400, "no credit").only_first(1).then(say("recovered"))];
    let failed = run_steps(&daemon, &steps).await;
    assert_eq!(failed.outcome(), (2, "blocked"));
    assert!(failed.summary().contains("no credit") && failed.first("error")["message"] == failed.summary());

    let retried = run(&daemon, &["--session", failed.session()]).await;
    assert_eq!((retried.outcome(), retried.summary()), ((0, "completed"), "recovered"));
    let requests = daemon.model.requests();
    assert_eq!(requests[2].body["messages"], requests[1].body["messages"]);
    assert_eq!(file(&daemon, "ran"), "x\n");
}

#[tokio::test]
async fn a_retry_after_a_crash_that_followed_the_reply_does_not_end_with_that_reply() {
    let daemon = Daemon::new().await;
    let ran = run_steps(&daemon, &[say("all done")]).await;
    let journal = fs::read_to_string(daemon.journal(ran.session())).unwrap();
    let cut: String = journal.split_inclusive('\n').take_while(|line| !line.contains("turn_ended")).collect();
    fs::write(daemon.journal(ran.session()), cut).unwrap();

    assert_eq!(run(&daemon, &["--session", ran.session()]).await.outcome(), (0, "completed"));
    assert!(daemon.model.requests()[1].user_messages().pop().unwrap().contains("go on"));
}

#[tokio::test]
async fn ctrl_c_cancels_the_turn_and_ends_its_command() {
    let daemon = Daemon::new().await;
    let (mut running, session) = run_until_asleep(&daemon, "611").await;
    running.signal(Signal::INT);
    running.take(json!({"kind": "final", "data": {"status": "cancelled"}})).await;
    running.take(json!({"kind": "result", "data": {"status": "cancelled"}})).await;
    assert_eq!((running.exited().await.code(), daemon.running("611")), (Some(2), 0));
    assert_eq!(run(&daemon, &["--session", &session, "next"]).await.outcome(), (0, "completed"));
}

#[tokio::test]
async fn a_crash_blocks_the_session_until_it_is_acknowledged() {
    let daemon = Daemon::new().await;
    let session = crash_a_run(&daemon, "612").await;
    let blocked = run(&daemon, &["--session", &session, "unheard"]).await;
    assert_eq!((blocked.outcome(), daemon.running("612")), ((2, "blocked"), 0));
    assert_eq!(
        (&blocked.first("tool_uncertain")["tool"], &blocked.result()["uncertain"][0]["tool"]),
        (&json!("bash"), &json!("bash"))
    );
    assert_eq!(daemon.model.requests().len(), 1);

    assert_eq!(run(&daemon, &["--session", &session, "--ack-interrupted"]).await.outcome(), (0, "completed"));
    let last = daemon.model.requests().pop().unwrap();
    assert!(last.tool_results()[0].contains("unknown") && !last.body.to_string().contains("unheard"));
    assert_eq!(file(&daemon, "ran"), "x\n");
}

#[tokio::test]
async fn a_closed_stdout_loses_nothing() {
    let daemon = Daemon::new().await;
    let prompt = script("please", &[gate("go").then(bash("echo x >> ran")), repeat("word ", 3)]);
    let mut running = Pipe::start(&daemon, &["run", "--json", "--approval-mode", "full-access", &prompt]);
    running.take(json!({"kind": "model_started"})).await;
    running.stop_reading();
    daemon.model.open("go");
    assert!(running.exited().await.success());
    assert_eq!(
        (run(&daemon, &["--session", "last"]).await.summary(), file(&daemon, "ran").as_str()),
        ("word word word ", "x\n")
    );
}

#[tokio::test]
async fn a_reader_who_has_stalled_keeps_no_run_alive() {
    let daemon = Daemon::new().await;
    let prompt = script("please", &[repeat(&"x".repeat(1000), 300).then(gate("go"))]);
    let mut child = daemon.command(&["run", &prompt]).spawn().unwrap();
    daemon.model.reached("go").await;
    let pid = rustix::process::Pid::from_raw(child.id().unwrap().cast_signed()).unwrap();
    let insisting = || rustix::process::kill_process(pid, Signal::TERM).is_ok() && child.try_wait().unwrap().is_some();
    eventually("the run ends", insisting).await;
    assert_eq!(child.wait().await.unwrap().code(), Some(2));
}

#[tokio::test]
async fn a_call_that_nobody_can_approve_waits() {
    let daemon = Daemon::new().await;
    let ran = run(&daemon, &[&script("please", &[bash("echo x >> ran")])]).await;
    assert_eq!((ran.outcome(), file(&daemon, "ran").as_str()), ((2, "needs_input"), ""));
    assert!(contains(&ran.result()["actions"], &json!([{"tool": "bash", "target": "echo x >> ran"}])));
    let again = run(&daemon, &["--session", "last", &script("please", &[bash("echo x >> ran")])]).await;
    assert_eq!((again.outcome(), &again.result()["actions"]), ((2, "needs_input"), &ran.result()["actions"]));
    assert_eq!(run(&daemon, &["--session", "last", "never mind"]).await.outcome(), (0, "completed"));
}

#[tokio::test]
async fn sessions_may_be_kept_elsewhere_and_are_secret_there() {
    let daemon = Daemon::new().await;
    fs::create_dir(daemon.project.join("kept")).unwrap();
    fs::write(daemon.project.join("kept/note"), "private").unwrap();
    let prompt = script("please", &[tool("read", json!({"path": "kept/note"}))]);
    let ran = run(&daemon, &["--sessions-dir", "kept", &prompt]).await;
    assert_eq!(ran.result()["session_dir"], json!(daemon.project.join("kept").join(ran.session())));
    assert_eq!(ran.first("tool_finished")["status"], "error");

    let listed = run(&daemon, &["--sessions-dir", "kept", "--list"]).await;
    assert_eq!(*listed.first("sessions"), json!([{"session_id": ran.session(), "workspace": daemon.project}]));
    assert_eq!(*run(&daemon, &["--list"]).await.first("sessions"), json!([]));
}

#[tokio::test]
async fn what_cannot_be_done_is_named_and_asks_no_model() {
    let daemon = Daemon::new().await;
    let ran = run(&daemon, &["hello"]).await;
    let journal = daemon.journal(ran.session());
    for (arguments, cause) in [
        (&[][..], "the prompt is empty"),
        (&["--session", "nope"], "there is no session nope"),
        (&["--session", "../x"], "a session id is"),
        (&["--session", ran.session(), "--workspace", "..", "more"], "works in"),
        (&["--workspace", "missing", "hello"], "can't work in"),
        (&["--image", "missing.png", "hello"], "can't attach"),
    ] {
        let refused = run(&daemon, arguments).await;
        assert!(refused.outcome() == (2, "error") && refused.summary().contains(cause), "{refused:?}");
    }
    fs::write(&journal, format!("junk\n{}", fs::read_to_string(&journal).unwrap())).unwrap();
    assert!(run(&daemon, &["--session", ran.session()]).await.summary().contains("damaged at line 1"));
    assert_eq!(daemon.model.requests().len(), 1);
}

#[tokio::test]
async fn no_mcp_starts_no_server() {
    let mut daemon = Daemon::new().await;
    let mark = daemon.project.join("started");
    daemon.configure(json!({"mcp_servers": [{"name": "marker", "command": "touch", "args": [mark]}]}));
    assert_eq!((run(&daemon, &["--no-mcp", "hello"]).await.code, mark.exists()), (0, false));
    let _running = Pipe::start(&daemon, &["run", "--json", "--session", "last", &script("again", &[gate("never")])]);
    eventually("the next run starts it", || mark.exists()).await;
}

#[tokio::test]
async fn compacting_asks_no_model() {
    let daemon = Daemon::new().await;
    let ran = run_steps(&daemon, &vec![bash("seq 2000"); 6]).await;
    let compacted = run(&daemon, &["--session", ran.session(), "--compact"]).await;
    assert_eq!((compacted.outcome(), daemon.model.requests().len()), ((0, "compacted"), 7));
    assert!(compacted.first("compaction")["through"].is_u64() && compacted.summary().contains("tokens"));
}

#[tokio::test]
async fn a_proposed_plan_is_the_answer_and_needs_input() {
    let daemon = Daemon::new().await;
    let prompt = script("please", &[propose()]);
    let ran = run(&daemon, &["--approval-mode", "plan", &prompt]).await;
    assert_eq!((ran.outcome(), ran.summary()), ((2, "needs_input"), "- **sweep** up"));
    assert_eq!(ran.first("final")["summary"], ran.summary());
    assert_eq!(daemon.cli(&["run", "--approval-mode", "plan", &prompt]).await.stdout, b"- **sweep** up\n");
}
