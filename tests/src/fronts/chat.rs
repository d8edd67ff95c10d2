//! `jucode`, the chat, on a pty.

use std::fs;

use jucode_testkit::{Daemon, Signal, bash, count, eventually, gate, repeat, say, script, stall, tool};
use serde_json::json;

use super::{
    IMAGE, crash_a_run, file, propose, run, run_steps,
    screen::{COMMAND_C, DOWN, ESCAPE, LEFT, PAGE_UP, Screen, UP},
};

const FULL_ACCESS: &[&str] = &["--approval-mode", "full-access"];

fn last_message(daemon: &Daemon) -> String {
    daemon.model.requests().pop().unwrap().user_messages().pop().unwrap()
}

#[tokio::test]
async fn a_reply_streams_and_is_there_after_a_resume() {
    let daemon = Daemon::new().await;
    let mut screen = Screen::chat(&daemon, &[]).await;
    screen.shows("manual · scripted · ~/project").await;
    screen.send(&[count(3).then(gate("go")).then(say("\n\n- **bo")).then(say("ld** item"))]);
    screen.shows("0 1 2").await;
    screen.shows("Esc interrupts").await;
    daemon.model.open("go");
    screen.finishes("• bold item").await;
    screen.press("\x04");
    assert_eq!(screen.exited().await, 0);

    let farewell = screen.text();
    let session = farewell.split(['`', ' ']).find(|word| word.len() == 32).unwrap();
    let mut screen = Screen::chat(&daemon, &["--resume", session]).await;
    screen.shows("• bold item").await;
    screen.press(&format!("{UP}\r"));
    daemon.model.request(|request| request.user_messages().len() == 2).await;
    let messages = daemon.model.requests().pop().unwrap().user_messages();
    assert_eq!(messages[0], messages[1]);
}

#[tokio::test]
async fn the_draft_takes_lines_pastes_images_and_wide_characters() {
    let daemon = Daemon::new().await;
    let image = daemon.project.join("a shot.gif");
    fs::write(&image, IMAGE).unwrap();
    let mut screen = Screen::chat(&daemon, &[]).await;
    screen.press(&format!("项目划{LEFT}计"));
    screen.until("the cursor", |it| it.contents().contains("› 项目计划") && it.cursor_position() == (27, 8)).await;
    screen.press(&format!("\x05\nwrong\x17two{COMMAND_C}\\\r"));
    screen.paste("three\r\tfour");
    screen.paste(&format!("'{}' ", image.display()));
    screen.shows("a shot.gif").await;
    assert!(daemon.model.requests().is_empty());
    screen.press("\r");
    screen.finishes("  ok").await;
    assert_eq!(last_message(&daemon), "项目计划\ntwo\nthree\n\tfour");
    assert!(daemon.model.requests()[0].body.to_string().contains("image/gif"));
}

#[tokio::test]
async fn what_is_being_typed_answers_no_approval() {
    let daemon = Daemon::new().await;
    let mut screen = Screen::chat(&daemon, &[]).await;
    screen.send(&[
        bash("echo a >> ran"),
        bash("echo b >> ran"),
        bash("echo c >> ran"),
        bash("echo d >> ran"),
        count(3),
    ]);
    screen.shows("Allow bash? echo a >> ran").await;
    screen.press("yes 1");
    screen.shows("Send or clear the draft").await;
    assert_eq!(file(&daemon, "ran"), "");
    screen.press("\x15");
    screen.shows("❯ Yes").await;
    screen.press("\r");
    screen.shows("Allow bash? echo b >> ran").await;
    screen.press(&format!("{UP}\r"));
    screen.shows("Allow bash? echo c >> ran").await;
    screen.press(&format!("{DOWN}\r"));
    screen.finishes("0 1 2").await;
    assert_eq!(file(&daemon, "ran"), "a\nc\nd\n");
}

#[tokio::test]
async fn messages_queue_come_back_steer_and_interrupt() {
    let daemon = Daemon::new().await;
    let mut screen = Screen::chat(&daemon, FULL_ACCESS).await;
    screen.send(&[gate("go").then(bash("true"))]);
    daemon.model.reached("go").await;
    screen.press("first thought\r");
    screen.shows("queued: first thought").await;
    screen.press(UP);
    screen.shows("› first thought").await;
    screen.press(", amended\x13");
    screen.hides("thought").await;
    // Ops take effect in their order, so the message is steered once this one shows.
    screen.press("/mode auto-edit\r");
    screen.shows("auto-edit · ").await;
    screen.press("/mode full-access\r");
    screen.shows("full-access · ").await;
    daemon.model.open("go");
    screen.finishes("› first thought, amended").await;
    assert_eq!((daemon.model.requests().len(), last_message(&daemon).as_str()), (2, "first thought, amended"));

    screen.send(&[count(4).then(stall())]);
    screen.shows("0 1 2 3").await;
    screen.press(ESCAPE);
    screen.finishes("Interrupted.").await;
}

#[tokio::test]
async fn commands_complete_and_open_their_views() {
    let mut daemon = Daemon::new().await;
    daemon.configure(json!({"models": [{"name": "scripted"}, {"name": "other"}]}));
    run(&daemon, &[&script("An earlier task\n", &[count(5)])]).await;
    let mut screen = Screen::chat(&daemon, &[]).await;
    screen.press("/mod");
    screen.shows("List the models").await;
    screen.press("\r");
    screen.shows("type to filter").await;
    screen.press("oth\r\x1b[Z");
    screen.shows("auto-edit · other").await;
    screen.press("/help\rkey\r");
    screen.shows("Next approval mode").await;
    screen.press("/nonsense\r");
    screen.shows("unknown command `/nonsense`").await;

    screen.press("/resume\r");
    screen.shows("❯ An earlier task").await;
    screen.press("\r");
    screen.shows("0 1 2 3 4").await;
    screen.shows("manual · scripted").await;
    screen.press("/new\r");
    screen.shows("Say what you want done").await;
    screen.press("\x03\x03");
    assert_eq!((screen.exited().await, screen.text().trim()), (0, ""));
    assert_eq!(run(&daemon, &["--list"]).await.first("sessions").as_array().unwrap().len(), 1, "unused sessions go");
}

#[tokio::test]
async fn a_plan_waits_across_a_resume_and_is_revised_or_approved() {
    let daemon = Daemon::new().await;
    let planned = run(&daemon, &["--approval-mode", "plan", &script("please", &[propose()])]).await;
    let mut screen = Screen::chat(&daemon, &["--resume", planned.session()]).await;
    screen.shows("│ • sweep up").await;
    screen.shows("❯ Yes, and edit").await;
    screen.press(&format!("{DOWN}{DOWN}\r"));
    screen.shows("› /plan revise").await;
    let steps = tool("update_plan", json!({"plan": [{"step": "Sweep", "status": "in_progress"}]}));
    screen.send(&[steps, propose()]);
    screen.shows("Tidy (sent back)").await;
    screen.shows("▸ Sweep").await;
    screen.shows("❯ Yes, and edit").await;
    screen.press("\r");
    screen.finishes("  ok").await;
    screen.shows("auto-edit · scripted").await;
}

#[tokio::test]
async fn an_edit_is_allowed_in_part() {
    let daemon = Daemon::new().await;
    let middle = "same\n".repeat(8);
    fs::write(daemon.project.join("a.txt"), format!("one\n{middle}two\n")).unwrap();
    let edits = json!([{"oldText": "one", "newText": "1"}, {"oldText": "two", "newText": "2"}]);
    let mut screen = Screen::chat(&daemon, &[]).await;
    screen.send(&[
        tool("read", json!({"path": "a.txt"})),
        tool("str_replace", json!({"path": "a.txt", "edits": edits})),
        count(3),
    ]);
    screen.shows("Only some parts").await;
    screen.press(&format!("{DOWN}{DOWN}\r\r"));
    screen.shows("[ ] @@ -1,").await;
    screen.press(&format!("{UP}\r"));
    screen.finishes("0 1 2").await;
    assert_eq!(file(&daemon, "a.txt"), format!("one\n{middle}2\n"));
}

#[tokio::test]
async fn rewinding_gives_a_request_back_and_the_tree_keeps_it() {
    let daemon = Daemon::new().await;
    run(&daemon, &["first"]).await;
    run(&daemon, &["--session", "last", "second"]).await;
    let mut screen = Screen::chat(&daemon, &["--resume", "last"]).await;
    screen.press("/rewind\r");
    screen.shows("❯ second").await;
    screen.press("\r");
    screen.shows("back before that request").await;
    screen.press("\x17third\r");
    screen.until("the second reply", |it| it.contents().matches("  ok").count() == 2).await;
    screen.hides("Esc interrupts").await;
    assert_eq!(daemon.model.requests().pop().unwrap().user_messages(), ["first", "third"]);

    screen.press("/tree\r");
    screen.shows("↳ ").await;
    screen.press("second\r");
    screen.shows("› second").await;
    screen.hides("third").await;
}

#[tokio::test]
async fn no_text_drives_the_terminal() {
    let daemon = Daemon::new().await;
    let mut screen = Screen::chat(&daemon, &[]).await;
    let hostile = "\x1b]52;c;eA==\x07\u{9b}31m\x1bP";
    let command = format!("printf '\\033]52;c;eA==\\007\\033Pq' # {hostile}");
    screen.send(&[say(hostile).then(say(" &#27;]52;")).then(bash(&command)), tool(hostile, json!({})), count(3)]);
    screen.shows("Allow bash?").await;
    screen.press("\r");
    screen.finishes("0 1 2").await;
    screen.press("\x0f");
    screen.paste(hostile);
    screen.shows("› ␛]52;c;eA==␇").await;
    let written = String::from_utf8_lossy(&screen.bytes);
    assert!(!["\x1b]", "\x07", "\u{9b}", "\x1bP"].iter().any(|code| written.contains(code)));
}

#[tokio::test]
async fn older_items_are_read_on_scrolling_and_any_size_draws() {
    let daemon = Daemon::new().await;
    // Each page holds at most 64 KiB.
    let long = repeat(&"long ".repeat(100), 30).then(bash("seq 30"));
    let steps = [&[count(6).then(bash("true"))], &vec![long; 5][..], &[repeat("end", 2)]].concat();
    let mut screen = Screen::chat(&daemon, &["--resume", run_steps(&daemon, &steps).await.session()]).await;
    screen.shows("endend").await;
    screen.shows("… 22 earlier lines").await;
    screen.press("\x0f");
    screen.shows("│ 15").await;
    screen.press(&PAGE_UP.repeat(60));
    screen.shows("› please").await;
    screen.shows("more rows").await;

    for (rows, columns) in [(1, 1), (3, 4), (12, 30)] {
        screen.press("项");
        screen.resize(rows, columns).await;
    }
    screen.press("\x0c\x1b[1;5F");
    screen.shows("endend").await;
    screen.shows("› 项项项").await;
}

#[tokio::test]
async fn a_signal_restores_the_terminal_and_ends_the_command() {
    for signal in [Signal::TERM, Signal::HUP] {
        let daemon = Daemon::new().await;
        let mut screen = Screen::chat(&daemon, FULL_ACCESS).await;
        screen.send(&[bash("sleep 619; true")]);
        eventually("the command runs", || daemon.running("619") == 1).await;
        screen.signal(signal);
        assert_eq!((screen.exited().await, daemon.running("619")), (0, 0));
        assert_eq!(run(&daemon, &["--session", "last", "more"]).await.outcome(), (0, "completed"));
    }
}

#[tokio::test]
async fn a_refusal_comes_before_the_terminal_is_touched() {
    let daemon = Daemon::new().await;
    let mut screen = Screen::start(&daemon, &["--resume", "nope"]);
    assert_eq!(screen.exited().await, 1);
    assert!(screen.bytes.starts_with(b"jucode: there is no session nope"));
    assert!(String::from_utf8(daemon.cli(&[]).await.stderr).unwrap().contains("needs a terminal"));
}

#[tokio::test]
async fn it_asks_about_what_a_run_left_open() {
    let daemon = Daemon::new().await;
    let deferred = run(&daemon, &[&script("please", &[bash("echo later >> decided")])]).await;
    let mut screen = Screen::chat(&daemon, &["--resume", deferred.session()]).await;
    screen.shows("This waits for your decision: bash").await;
    screen.press(&format!("{DOWN}\r"));
    screen.finishes("approved and executed").await;
    assert_eq!(file(&daemon, "decided"), "later\n");

    let mut screen = Screen::chat(&daemon, &["--resume", &crash_a_run(&daemon, "620").await]).await;
    screen.shows("Have you checked").await;
    screen.press("waiting\r");
    screen.shows("queued: waiting").await;
    screen.shows("❯ Not yet").await;
    screen.press(&format!("{DOWN}\r"));
    screen.finishes("  ok").await;
}

#[tokio::test]
async fn a_project_is_trusted_only_on_purpose() {
    let daemon = Daemon::new().await;
    let skill = daemon.project.join(".jucode/skills/tidy");
    fs::create_dir_all(&skill).unwrap();
    fs::write(skill.join("SKILL.md"), "---\nname: tidy\ndescription: Sweeps the floor\n---\nSweep.\n").unwrap();
    let mut screen = Screen::chat(&daemon, &[]).await;
    screen.shows("❯ Not now").await;
    screen.press(&format!("{DOWN}\r/skills\r"));
    screen.shows("Sweeps the floor").await;
    screen.hides("Use them?").await;
}

#[tokio::test]
async fn run_asks_at_a_terminal() {
    let daemon = Daemon::new().await;
    let mut screen = Screen::start(&daemon, &["run", &script("please", &[bash("echo x >> ran"), count(3)])]);
    screen.shows("Allow?").await;
    screen.press("y\r");
    assert_eq!((screen.exited().await, file(&daemon, "ran").as_str()), (0, "x\n"));
    assert!(screen.text().contains("0 1 2"));
}
