//! Cut connections and restarts of the daemon.

use jucode_client::{FollowOptions, Follower};
use jucode_config::Home;
use jucode_testkit::{
    Daemon, FaultProxy, Signal, Step, bash, count_range, counted, eventually, gate, say, script, stall,
};
use serde_json::json;

use super::{Program, daemon_and_session, ok, run, send};

fn send_through(daemon: &Daemon, proxy: &FaultProxy, steps: &[Step]) -> Program {
    Program::start(daemon, &["--daemon", &proxy.address().to_string(), "send", "last", &script("go", steps)])
}

/// Has commands find the daemon behind the proxy, until it starts again.
fn lead_through(daemon: &Daemon, proxy: &FaultProxy) {
    std::fs::write(daemon.state().join("address"), proxy.address().to_string()).unwrap();
}

#[tokio::test]
async fn a_connection_cut_in_mid_reply_loses_and_repeats_nothing() {
    let (daemon, _) = daemon_and_session("manual").await;
    let (proxy, mut other) = (FaultProxy::start(daemon.address()).await, daemon.connect().await);
    let unheard = gate("stalled").then(say("unheard ")).then(gate("back"));
    let mut program = send_through(&daemon, &proxy, &[count_range(0..50).then(unheard).then(say("end"))]);
    program.out.until("49 ").await;
    proxy.stall();
    daemon.model.open("stalled");
    other.take(json!({"delta": "unheard "})).await;
    proxy.cut();
    proxy.resume();
    program.out.until("unheard ").await;
    daemon.model.open("back");
    let ended = program.end().await;
    assert_eq!((ended.code, ended.out), (0, counted(50) + "unheard end\n"));
}

#[tokio::test]
async fn a_turn_that_ended_unheard_before_a_restart_is_completed_from_the_transcript() {
    let (mut daemon, session) = daemon_and_session("full-access").await;
    let (proxy, mut other) = (FaultProxy::start(daemon.address()).await, daemon.connect().await);
    other.turn(&session, &[say("earlier")]).await;
    lead_through(&daemon, &proxy);
    let mut program =
        send(&daemon, &[say("项目 ").then(gate("away")).then(say("one")).then(bash("echo card")), say("two")]);
    program.out.until("项目 ").await;
    proxy.stall();
    daemon.model.open("away");
    other.turn(&session, &[say("later")]).await;
    daemon.crash().await;
    daemon.start().await;
    proxy.cut();
    let ended = program.end().await;
    assert_eq!((ended.code, ended.out.as_str(), ended.err.matches("│ card").count()), (0, "项目 one\n\ntwo\n", 1));
}

#[tokio::test]
async fn a_silent_connection_is_given_up_for_a_new_one() {
    let (daemon, _) = daemon_and_session("manual").await;
    let proxy = FaultProxy::start(daemon.address()).await;
    lead_through(&daemon, &proxy);
    let mut program = send(&daemon, &[say("heard ").then(gate("silent")).then(say("unheard"))]);
    program.out.until("heard ").await;
    proxy.stall();
    std::fs::write(daemon.state().join("address"), daemon.address().to_string()).unwrap();
    daemon.model.open("silent");
    let ended = program.end().await;
    assert_eq!((ended.code, ended.out.as_str()), (0, "heard unheard\n"));
}

#[tokio::test]
async fn a_message_that_was_not_acknowledged_is_sent_again_and_runs_once() {
    let (daemon, session) = daemon_and_session("manual").await;
    let (proxy, mut other) = (FaultProxy::start(daemon.address()).await, daemon.connect().await);
    let behind_proxy = jucode_client::Daemon::at(&Home::at(&daemon.home), &proxy.address().to_string());
    let options = FollowOptions { attend: true, history: false };
    let mut follower = Follower::start(behind_proxy, session.parse().unwrap(), options).await.unwrap();
    proxy.stall();
    // To the daemon, this is the follower's message arriving just before the cut.
    let arrive_and_cut = async {
        let first = other.call("user_message", json!({"session": session, "content": "hi", "dedupe_key": "k"})).await;
        proxy.cut();
        proxy.resume();
        first["execution_id"].as_str().unwrap().to_owned()
    };
    let (again, execution) = tokio::join!(follower.send("hi", &[], "k"), arrive_and_cut);
    assert_eq!(again.map(|again| (again.duplicate, again.execution_id)).unwrap(), (true, execution.clone()));
    other.finish(&execution, "completed").await;
    assert_eq!(daemon.model.turn_requests().len(), 1);
}

#[tokio::test]
async fn a_crash_interrupts_the_running_turn_and_the_queued_one_runs() {
    let (mut daemon, _) = daemon_and_session("manual").await;
    ok(&daemon, &["send", "last", "earlier"]).await;
    let mut running = send(&daemon, &[say("cut off").then(stall())]);
    running.out.until("cut off").await;
    let mut watcher = Program::start(&daemon, &["watch", "last"]);
    watcher.out.until("\ncut off").await;
    let mut queued = send(&daemon, &[say("whole")]);
    queued.err.until("Queued").await;
    daemon.crash().await;
    daemon.start().await;

    let (running, queued) = (running.end().await, queued.end().await);
    assert!(running.err.contains("interrupted"), "{running:?}");
    assert_eq!(
        [(running.code, running.out), (queued.code, queued.out)],
        [(2, "cut off\n".into()), (0, "whole\n".into())]
    );
    watcher.out.until("\nwhole").await;
    watcher.signal(Signal::INT);
    let watched = watcher.end().await.out;
    let replies: Vec<_> = watched.lines().filter(|line| !line.is_empty() && !line.starts_with('›')).collect();
    assert_eq!(replies, ["ok", "cut off", "whole"]);
}

#[tokio::test]
async fn a_queued_message_is_followed_through_a_slow_stop_and_a_restart() {
    let (mut daemon, session) = daemon_and_session("manual").await;
    let mut other = daemon.connect().await;
    let stubborn = other.session(&daemon.project).await;
    other.start(&stubborn, &[bash("trap '' TERM; sleep 88.5")]).await;
    eventually("the command that holds up the stop runs", || daemon.running("88.5") == 1).await;
    other.start(&session, &[stall()]).await;
    other.start(&session, &[gate("restarted")]).await;
    let mut queued = Program::start(&daemon, &["send", &session, &script("go", &[say("whole")])]);
    queued.err.until("Queued").await;
    daemon.signal(Signal::TERM).await;
    daemon.start().await;

    queued.err.until("Connected again").await;
    daemon.model.open("restarted");
    let ended = queued.end().await;
    assert_eq!((ended.code, ended.out.as_str()), (0, "whole\n"), "{ended:?}");
}

#[tokio::test]
async fn a_blocked_session_says_why_and_how_to_go_on() {
    let (mut daemon, session) = daemon_and_session("full-access").await;
    let program = send(&daemon, &[bash("touch began; sleep 600")]);
    eventually("the command runs", || daemon.project.join("began").exists()).await;
    daemon.crash().await;
    daemon.start().await;

    let hint = format!("jucode session ack {}", &session[..8]);
    for ended in [program.end().await, run(&daemon, &["send", "last", "next"]).await] {
        assert!(ended.code == 2 && ended.err.contains("sleep 600") && ended.err.contains(&hint), "{ended:?}");
    }
    let mut other = daemon.connect().await;
    ok(&daemon, &["ack", "last"]).await;
    other.take(json!({"type": "turn_ended", "outcome": "completed"})).await;
}

#[tokio::test]
async fn a_second_ctrl_c_leaves_a_daemon_that_is_away() {
    let (mut daemon, _) = daemon_and_session("manual").await;
    let mut program = send(&daemon, &[say("so far").then(stall())]);
    program.out.until("so far").await;
    daemon.crash().await;
    program.err.until("Lost the connection").await;
    program.signal(Signal::INT);
    program.err.until("Ctrl-C again").await;
    program.signal(Signal::INT);
    let ended = program.end().await;
    assert_eq!((ended.code, ended.out.as_str()), (2, "so far\n"));
}

#[tokio::test]
async fn closing_the_daemons_terminal_ends_its_commands() {
    let daemon = Daemon::new().await;
    let mut host = Program::at_terminal(&mut daemon.command(&["daemon", "--listen", "127.0.0.1:0", "--no-relay"]));
    host.out.until("Listening").await;
    ok(&daemon, &["new", "--mode", "full-access"]).await;
    let _sender = Program::start(&daemon, &["send", "last", &script("go", &[bash("sleep 84.5")])]);
    eventually("the command starts", || daemon.running("84.5") == 1).await;
    host.signal(Signal::HUP);
    assert_eq!((host.end().await.code, daemon.running("84.5")), (0, 0));
}
