//! The conversations that Claude Code saves: listing, opening and resuming them.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
    time::{Duration, UNIX_EPOCH},
};

use super::*;

const ID: &str = "11111111-2222-4333-8444-555555555555";

/// Where a conversation of the project folder is saved.
pub(super) fn saved_file(daemon: &Daemon, id: &str) -> PathBuf {
    let folder = daemon.project.to_str().unwrap().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let folder = daemon.home.join(".claude/projects").join(folder);
    fs::create_dir_all(&folder).unwrap();
    folder.join(format!("{id}.jsonl"))
}

/// Runs the real program as a user would, in the daemon's environment.
async fn at_a_terminal(daemon: &Daemon, cwd: &Path, flag: &str, prompt: &str) {
    fs::create_dir_all(cwd).unwrap();
    let like = daemon.command(&[]);
    let mut claude = tokio::process::Command::new(real_engines().join("claude"));
    claude.env_clear().envs(like.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    claude.args(["--print", flag, prompt]).current_dir(cwd).stdin(std::process::Stdio::null()).kill_on_drop(true);
    let output = within("claude ends", claude.output()).await.unwrap();
    assert!(output.status.success(), "{output:?}");
}

async fn history(client: &mut Client, cwd: &Path) -> Value {
    client.call("session_history", json!({"cwd": cwd})).await["sessions"].take()
}

fn replies(items: &[Value]) -> Vec<&str> {
    said(items, "assistant")
}

#[tokio::test]
async fn history_is_found_whatever_the_directory_is_called() {
    let (mut daemon, _) = daemon().await;
    daemon.env("CLAUDE_CONFIG_DIR", daemon.home.join("moved")).start().await;
    let mut client = daemon.connect().await;
    for name in ["a.user/my app", "@org/x_y/项目🦀", &"long".repeat(55), "a-user/my-app"] {
        let cwd = daemon.home.join(name);
        at_a_terminal(&daemon, &cwd, "--verbose", "Fix the heron\nand more").await;
        assert_has(&history(&mut client, &cwd).await, json!([{"engine": "claude", "title": "Fix the heron"}]));
    }
}

#[tokio::test]
async fn a_conversation_that_the_daemon_never_hosted_opens_and_goes_on() {
    let (mut daemon, _) = daemon().await;
    let prompt = script("please", &[think("hmm", "signed").then(shell("echo a")).then(shell("echo b")), say("heron")]);
    at_a_terminal(&daemon, &daemon.project, &format!("--session-id={ID}"), &prompt).await;
    daemon.start().await;
    let mut client = daemon.connect().await;
    let unknown = json!({"session": ID.replace('1', "9"), "cwd": daemon.project, "engine": "claude"});
    assert_eq!(client.refusal("session_open", unknown).await["code"], "not_found");
    client.call("session_open", json!({"session": ID, "cwd": daemon.project, "engine": "claude"})).await;
    let items =
        json!([{"content": prompt}, {"content": "hmm"}, {"name": "bash"}, {"name": "bash"}, {"content": "heron"}]);
    assert_has(&json!(client.transcript(ID).await), items);

    let mut chat = Chat { daemon, client, session: ID.to_owned() };
    chat.turn(&[say("stork")]).await;
    assert!(chat.model_read("heron"));
    assert_eq!(replies(&chat.reopen(json!({})).await), ["heron", "stork"]);
}

#[tokio::test]
async fn resume_at_leaves_out_what_followed_that_reply() {
    let mut chat = Chat::new().await;
    let uuid = of_type(&chat.turn(&[say("heron")]).await, "assistant_uuid")[0]["uuid"].clone();
    chat.turn(&[say("stork")]).await;
    assert_eq!(replies(&chat.reopen(json!({"resume_at": uuid})).await), ["heron"]);
    // Claude Code itself keeps to that reply only once a turn follows it.
    assert_eq!(replies(&chat.reopen(json!({})).await), ["heron"]);
    chat.turn(&[say("crane")]).await;
    assert!(chat.model_read("heron") && !chat.model_read("stork"));
    assert_eq!(replies(&chat.reopen(json!({})).await), ["heron", "crane"]);
    chat.command("/compact").await;
    chat.next_turn().await;

    // Without its journal, the session is read from Claude Code's file: across the compaction, on the newest branch.
    close(&mut chat.client, &chat.session).await;
    chat.client.call("session_delete", json!({"session": chat.session})).await;
    let mut fields = json!({"session": chat.session, "cwd": chat.daemon.project, "engine": "claude"});
    chat.client.call("session_open", fields.clone()).await;
    let items = chat.reload().await;
    assert_eq!((replies(&items), &items[items.len() - 1]["content"]), (vec!["heron", "crane"], &json!("/compact")));

    close(&mut chat.client, &chat.session).await;
    fields["options"] = json!({"resume_at": ID});
    assert_says(&chat.client.refusal("session_open", fields).await, "`resume_at` is not the `uuid` of a reply");
}

#[tokio::test]
async fn a_session_whose_file_holds_no_message_begins_again() {
    let mut chat = Chat::new().await;
    fs::write(saved_file(&chat.daemon, &chat.session), "{\"type\":\"queue-operation\"}\n").unwrap();
    chat.reopen(json!({})).await;
    assert_eq!(text_of(&chat.turn(&[say("hi")]).await), "hi");
}

/// The picker of `claude --resume` hides those whose entry point is one of the SDK's.
#[tokio::test]
async fn a_hosted_conversation_is_saved_under_an_entry_point_of_our_own() {
    let mut chat = Chat::new().await;
    chat.turn(&[say("hi")]).await;
    let saved = || fs::read_to_string(saved_file(&chat.daemon, &chat.session)).unwrap_or_default();
    eventually("it is saved", || saved().contains(r#""entrypoint":"jucode""#)).await;
}

fn typed(uuid: &str, parent: Option<&str>, text: &str) -> String {
    format!("{}\n", json!({"type": "user", "uuid": uuid, "parentUuid": parent, "message": {"content": text}}))
}

#[tokio::test]
async fn huge_conversations_are_listed_from_their_ends() {
    let daemon = Daemon::started().await;
    // Sparse, and so large that reading one through would outlast the test's patience.
    for (number, size) in [100 << 20, 600 << 20, 1 << 40].into_iter().enumerate() {
        let file = File::create(saved_file(&daemon, &ID.replace('1', &number.to_string()))).unwrap();
        file.write_all_at(typed("a", None, "first words").as_bytes(), 0).unwrap();
        let name = json!({"type": "custom-title", "customTitle": "named"});
        file.write_all_at(format!("\n{name}\n").as_bytes(), size).unwrap();
    }
    let row = json!({"title": "named", "engine": "claude", "entries": null});
    assert_has(&history(&mut daemon.connect().await, &daemon.project).await, json!([row, row, row]));
}

#[tokio::test]
async fn the_oldest_of_many_conversations_opens_under_its_title() {
    let (mut daemon, _) = daemon().await;
    let named = typed("a", None, "first words") + &json!({"type": "ai-title", "aiTitle": "Herons"}).to_string();
    fs::write(saved_file(&daemon, ID), named).unwrap();
    File::open(saved_file(&daemon, ID)).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(1)).unwrap();
    for number in 0..600 {
        fs::write(saved_file(&daemon, &format!("{number:08}{}", &ID[8..])), typed("a", None, "later")).unwrap();
    }
    daemon.start().await;
    let mut client = daemon.connect().await;
    assert_has(&history(&mut client, &daemon.project).await[600], json!({"session": ID, "title": "Herons"}));
    client.call("session_open", json!({"session": ID, "cwd": daemon.project, "engine": "claude"})).await;
    assert_eq!(client.row(ID).await["title"], "Herons");
}

#[tokio::test]
async fn turns_that_ran_at_a_terminal_join_a_hosted_session_once() {
    let mut chat = Chat::new().await;
    chat.command("/model sonnet").await;
    chat.turn(&[say("heron")]).await;
    chat.command("/cost").await;
    chat.next_turn().await;
    let before = chat.reload().await;
    close(&mut chat.client, &chat.session).await;
    let resume = format!("--resume={}", chat.session);
    at_a_terminal(&chat.daemon, &chat.daemon.project, &resume, &script("please", &[say("stork")])).await;

    chat.client.call("session_open", json!({"session": chat.session})).await;
    let items = chat.reopen(json!({})).await;
    assert_eq!(items[..before.len()], before);
    assert_has(&json!(items[before.len()..]), json!([{"role": "user"}, {"content": "stork"}]));
}

#[tokio::test]
async fn damaged_lines_hide_only_themselves() {
    let (mut daemon, _) = daemon().await;
    let half_an_emoji = typed("d", Some("c"), "cut X").replace('X', "\\ud83d");
    let lines =
        [typed("a", None, "first"), "{\"uuid\":\"b\",\0\0\n".into(), typed("c", Some("b"), "third"), half_an_emoji];
    fs::write(saved_file(&daemon, ID), lines.concat()).unwrap();
    daemon.start().await;
    let mut client = daemon.connect().await;
    client.call("session_open", json!({"session": ID, "cwd": daemon.project, "engine": "claude"})).await;
    let items = json!([{"content": "first"}, {"content": "third"}, {"content": "cut \u{fffd}"}]);
    assert_has(&json!(client.transcript(ID).await), items);
}
