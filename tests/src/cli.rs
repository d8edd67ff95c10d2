//! `jucode session`, as a person or a script uses it.

mod approvals;
mod program;
mod recovery;

use std::fs;

use jucode_testkit::{Daemon, Signal, Step, bash, fail_saying, gate, say, script, stall, tool};
use serde_json::json;

use self::program::{Ended, Program, command};
use crate::support::json_lines;

async fn run(daemon: &Daemon, arguments: &[&str]) -> Ended {
    Program::start(daemon, arguments).end().await
}

/// The standard output of a command that must succeed.
async fn ok(daemon: &Daemon, arguments: &[&str]) -> String {
    let ended = run(daemon, arguments).await;
    assert_eq!(ended.code, 0, "{ended:?}");
    ended.out
}

async fn assert_refused(daemon: &Daemon, arguments: &[&str], reason: &str) {
    let Ended { code, out, err } = run(daemon, arguments).await;
    assert!(err.starts_with("jucode: ") && err.contains(reason) && err.lines().count() == 1, "{err}");
    assert_eq!((code, out.as_str()), (1, ""));
}

async fn daemon_and_session(mode: &str) -> (Daemon, String) {
    let daemon = Daemon::started().await;
    let session = ok(&daemon, &["new", "--mode", mode]).await.trim_end().to_owned();
    (daemon, session)
}

fn send(daemon: &Daemon, steps: &[Step]) -> Program {
    Program::start(daemon, &["send", "last", &script("go", steps)])
}

#[tokio::test]
async fn the_reply_goes_to_stdout_and_the_tool_cards_to_stderr() {
    let (daemon, _) = daemon_and_session("full-access").await;
    let write = tool("write", json!({"path": "a.txt", "content": "one\n"}));
    let ended = send(&daemon, &[say("First.").then(write), bash("cat a.txt; exit 3"), say("Done.")]).end().await;
    assert_eq!((ended.code, ended.out.as_str()), (0, "First.\n\nDone.\n"));
    assert_eq!(
        ended.err,
        "● write a.txt\n  │ @@ -0,0 +1 @@\n  │ +one\n● bash cat a.txt; exit 3\n  │ one\n  │ exit 3\n"
    );
}

#[tokio::test]
async fn a_message_comes_from_the_arguments_or_from_stdin_with_its_images() {
    let (daemon, session) = daemon_and_session("manual").await;
    fs::write(daemon.project.join("message"), "from\nstdin\n").unwrap();
    fs::write(daemon.project.join("a.gif"), "GIF89a").unwrap();
    ok(&daemon, &["send", &session[..4], "two", "words", "--image", "a.gif"]).await;
    let input = fs::File::open(daemon.project.join("message")).unwrap();
    assert_eq!(Program::spawn(command(&daemon, &["send", &session, "-"]).stdin(input)).end().await.code, 0);

    let items = daemon.connect().await.transcript(&session).await;
    assert_eq!((&items[0]["content"], &items[2]["content"]), (&json!("two words"), &json!("from\nstdin")));
    assert_eq!(items[0]["images"].as_array().unwrap().len(), 1);
}

#[tokio::test]
async fn a_failed_turn_says_why_and_exits_with_2() {
    let (daemon, _) = daemon_and_session("manual").await;
    let ended = send(&daemon, &[fail_saying(400, "no such model")]).end().await;
    assert_eq!((ended.code, ended.out.as_str(), ended.err.matches("no such model").count()), (2, "", 1));
}

#[tokio::test]
async fn mistakes_get_one_line_that_names_the_cause() {
    let mut daemon = Daemon::new().await;
    let not_running = "no daemon is running: start it with `jucode daemon`";
    assert_refused(&daemon, &["list"], not_running).await;
    daemon.start().await;
    assert_refused(&daemon, &["send", "last", "hi"], "there is no session yet").await;
    assert_refused(&daemon, &["new", "nowhere"], "nowhere").await;
    ok(&daemon, &["new"]).await;
    assert_refused(&daemon, &["watch", "zz"], "no session's id starts with `zz`").await;
    assert_refused(&daemon, &["watch", &"z".repeat(32)], "there is no session zzz").await;
    assert_refused(&daemon, &["send", "last"], "the message is empty").await;
    assert_refused(&daemon, &["send", "last", "hi", "--image", "none.png"], "can't attach none.png").await;
    assert_refused(&daemon, &["allow", "zz"], "no open action's id starts with `zz`").await;
    assert_refused(&daemon, &["--daemon", "127.0.0.1", "list"], "use HOST:PORT").await;
    fs::write(daemon.state().join("token"), "wrong\n").unwrap();
    assert_refused(&daemon, &["list"], "refused the token").await;
    daemon.crash().await;
    assert_refused(&daemon, &["list"], not_running).await;

    // As if another program had taken the crashed daemon's port.
    let stranger = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    stranger.set_nonblocking(true).unwrap();
    fs::write(daemon.state().join("address"), stranger.local_addr().unwrap().to_string()).unwrap();
    assert_refused(&daemon, &["list"], not_running).await;
    assert!(stranger.accept().is_err(), "the token was sent to it");
}

#[tokio::test]
async fn the_list_lines_up_newest_first_and_leaves_out_the_archive() {
    let daemon = Daemon::started().await;
    assert!(run(&daemon, &["list"]).await.err.contains("jucode session new"));
    fs::create_dir(daemon.project.join("项目")).unwrap();
    let old = ok(&daemon, &["new", "项目", "--title", "旧的"]).await;
    let new = ok(&daemon, &["new", "--chat", "--title", "New\x1b[2J"]).await;
    let table = [
        "ID        STATE  ACTIVE  FOLDER          TITLE".to_owned(),
        format!("{}  idle   now     (chat)          New␛[2J", &new[..8]),
        format!("{}  idle   now     ~/project/项目  旧的", &old[..8]),
    ];
    assert_eq!(ok(&daemon, &["list"]).await, table.join("\n") + "\n");

    daemon.connect().await.call("session_meta", json!({"session": old.trim(), "archived": true})).await;
    let listed = |json: String| json_lines(&json)[0].as_array().unwrap().len();
    assert_eq!(listed(ok(&daemon, &["list", "--json"]).await), 1);
    assert_eq!(listed(ok(&daemon, &["list", "--json", "--all"]).await), 2);
}

#[tokio::test]
async fn a_key_runs_a_message_once_and_shows_its_reply_again() {
    let (daemon, _) = daemon_and_session("manual").await;
    let message = script("once", &[say("The reply.")]);
    let admitted = json_lines(&ok(&daemon, &["send", "last", &message, "--key", "k", "--detach", "--json"]).await);
    assert_eq!((admitted.len(), &admitted[0]["duplicate"]), (1, &json!(false)));
    ok(&daemon, &["send", "last", "another"]).await;
    assert_eq!(ok(&daemon, &["send", "last", &message, "--key", "k"]).await, "The reply.\n");
    assert_eq!(daemon.model.turn_requests().len(), 2);
}

#[tokio::test]
async fn json_holds_the_turn_from_its_admission_to_its_end() {
    let (daemon, _) = daemon_and_session("manual").await;
    let frames = json_lines(&ok(&daemon, &["send", "last", "--json", &script("go", &[say("a\x1b")])]).await);
    assert_eq!((&frames[0]["type"], &frames[1]["type"]), (&json!("admitted"), &json!("turn_started")));
    assert_eq!(
        (jucode_testkit::text_of(&frames).as_str(), &frames.last().unwrap()["outcome"]),
        ("a\x1b", &json!("completed"))
    );
}

#[tokio::test]
async fn a_queued_message_shows_only_its_own_turn() {
    let (daemon, _) = daemon_and_session("manual").await;
    let mut first = send(&daemon, &[say("first").then(gate("g")).then(say(" turn"))]);
    first.out.until("first").await;
    let mut second = send(&daemon, &[say("second")]);
    second.err.until("Queued").await;
    daemon.model.open("g");
    assert_eq!([first.end().await.out, second.end().await.out], ["first turn\n", "second\n"]);
}

#[tokio::test]
async fn ctrl_c_withdraws_a_queued_message_and_interrupts_a_running_one() {
    let (daemon, _) = daemon_and_session("manual").await;
    let mut running = send(&daemon, &[say("so far").then(stall())]);
    running.out.until("so far").await;
    // Longer than what the queue shows of a message.
    let mut queued = send(&daemon, &[say(&"never ".repeat(5000))]);
    queued.err.until("Queued").await;
    queued.signal(Signal::INT);
    let ended = queued.end().await;
    assert!(ended.code == 2 && ended.err.contains("withdrawn"), "{ended:?}");
    assert!(ok(&daemon, &["list"]).await.contains("running"));

    running.signal(Signal::INT);
    let ended = running.end().await;
    assert_eq!((ended.code, ended.out.as_str(), daemon.model.turn_requests().len()), (2, "so far\n", 1));
    assert!(ok(&daemon, &["list"]).await.contains("interrupted"));
}

#[tokio::test]
async fn watch_shows_the_conversation_then_follows_it_until_it_is_deleted() {
    let (daemon, _) = daemon_and_session("manual").await;
    ok(&daemon, &["send", "last", "one"]).await;
    let mut whole = Program::start(&daemon, &["watch", "last"]);
    let mut tail = Program::start(&daemon, &["watch", "last", "--tail", "1"]);
    whole.out.until("ok").await;
    tail.out.until("ok").await;
    ok(&daemon, &["send", "last", "two"]).await;
    ok(&daemon, &["close", "last"]).await;
    whole.err.until("closed").await;
    ok(&daemon, &["send", "last", "three"]).await;
    whole.out.until("three\n\nok").await;
    tail.out.until("three\n\nok").await;

    let live = "ok\n\n› two\n\nok\n\n› three\n\nok\n";
    tail.signal(Signal::INT);
    let ended = tail.end().await;
    assert_eq!((ended.code, ended.out.as_str()), (0, live));
    ok(&daemon, &["delete", "last"]).await;
    let ended = whole.end().await;
    assert!(ended.code == 1 && ended.err.contains("there is no session"), "{ended:?}");
    assert_eq!(ended.out, format!("› one\n\n{live}"));
}

#[tokio::test]
async fn interrupt_ends_the_turn_that_another_command_shows() {
    let (daemon, _) = daemon_and_session("manual").await;
    let mut running = send(&daemon, &[say("so far").then(stall())]);
    running.out.until("so far").await;
    ok(&daemon, &["interrupt", "last"]).await;
    let ended = running.end().await;
    assert!(ended.code == 2 && ended.err.to_lowercase().contains("interrupted"), "{ended:?}");
}

#[tokio::test]
async fn models_and_tools_cannot_send_escapes_to_the_terminal() {
    let (daemon, _) = daemon_and_session("full-access").await;
    let steps = [bash("printf '\\033]0;title\\007\\033[31mred' # \x1b[2J"), say("\x1b]52;c;x\x07\u{9b}H")];
    let Ended { out, err, .. } = send(&daemon, &steps).end().await;
    assert_eq!(out, "␛]52;c;x␇�H\n");
    assert!(err.ends_with("│ red\n") && !err.contains('\x1b'), "{err:?}");
}

#[tokio::test]
async fn a_closed_pipe_ends_the_command_quietly() {
    let (daemon, _) = daemon_and_session("manual").await;
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let message = script("go", &[jucode_testkit::repeat("more\n", 100_000)]);
    let ended = Program::spawn(command(&daemon, &["send", "last", &message]).stdout(writer)).end().await;
    assert_eq!((ended.code, ended.err.as_str()), (0, ""));
}
