//! The built-in engine's tools.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use jucode_testkit::*;
use serde_json::{Value, json};

use crate::support::echoed_card;

struct Bench {
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Bench {
    async fn new(mode: &str) -> Self {
        let daemon = Daemon::started().await;
        let mut client = daemon.connect().await;
        let session = client.session_in_mode(&daemon.project, mode).await;
        Self { daemon, client, session }
    }

    fn at(&self, path: &str) -> PathBuf {
        self.daemon.project.join(path)
    }

    fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(path).parent().unwrap()).unwrap();
        fs::write(self.at(path), bytes).unwrap();
    }

    /// Runs one call as a turn of its own, and gives its card, with `is_error` and what the model read added.
    async fn call(&mut self, name: &str, arguments: Value) -> Value {
        let execution = self.client.start(&self.session, &[tool(name, arguments), echo()]).await;
        self.card(&execution).await
    }

    async fn card(&mut self, execution: &str) -> Value {
        echoed_card(&self.client.finish(execution, "completed").await)
    }

    async fn expect(&mut self, name: &str, arguments: Value, pattern: Value) -> Value {
        let card = self.call(name, arguments).await;
        assert!(contains(&card, &pattern), "{:.2000} lacks {pattern}", card.to_string());
        card
    }

    async fn refused(&mut self, name: &str, arguments: Value, words: &str) {
        let card = self.expect(name, arguments, json!({"is_error": true})).await;
        assert!(card["error"].as_str().unwrap().contains(words), "{card} lacks {words}");
    }

    /// Starts a call that must ask, and gives the turn and the request.
    async fn asked(&mut self, name: &str, arguments: Value) -> (String, Value) {
        let execution = self.client.start(&self.session, &[tool(name, arguments), echo()]).await;
        (execution, self.client.take(json!({"type": "approval_request"})).await)
    }

    async fn decide(&mut self, (execution, request): (String, Value), decision: &str) -> Value {
        let answer = json!({"session": self.session, "call_id": request["call_id"], "decision": decision});
        self.client.send("approve", answer).await;
        self.card(&execution).await
    }
}

fn edit(path: &str, old: &str, new: &str) -> Value {
    json!({"path": path, "edits": [{"oldText": old, "newText": new}]})
}

#[tokio::test]
async fn read_pages_through_text_in_any_encoding() {
    let mut bench = Bench::new("manual").await;
    bench.put("wide.txt", b"\xff\xfea\0\n\0\x79\x98\n\0c\0");
    let page = json!({
        "path": "wide.txt", "kind": "text", "content": "项\n", "offset": 2, "lines_read": 1, "encoding": "utf-16le",
        "truncated": true, "for_model": "2\t项\n[More follows: read on with offset 3.]",
    });
    bench.expect("read", json!({"path": "wide.txt", "offset": 2, "limit": 1}), page).await;
    bench.put("marked.txt", b"\xef\xbb\xbfa\r\n");
    bench.expect("read", json!({"path": "marked.txt"}), json!({"content": "a\r\n", "truncated": false})).await;
    fs::File::create(bench.at("huge")).unwrap().set_len(1 << 34).unwrap();
    bench.expect("read", json!({"path": "huge"}), json!({"kind": "binary", "bytes": 1_u64 << 34})).await;
    bench.refused("read", json!({"path": "."}), "`ls`").await;
    bench.refused("read", json!({"path": "missing"}), "No such file").await;
}

#[tokio::test]
async fn a_pipe_hangs_no_tool() {
    let mut bench = Bench::new("full-access").await;
    bench.expect("bash", json!({"command": "mkfifo pipe"}), json!({"exit_code": 0})).await;
    for name in ["read", "write", "ripgrep"] {
        bench.refused(name, json!({"path": "pipe", "content": "", "pattern": "x"}), "pipe, socket or device").await;
    }
    bench.expect("ripgrep", json!({"pattern": "x"}), json!({"exit_code": 1, "is_error": false})).await;
}

#[tokio::test]
async fn an_edit_keeps_line_ends_encoding_mode_and_symlinks() {
    let mut bench = Bench::new("auto-edit").await;
    bench.put("run.sh", b"# caf\xe9 cr\xe8me\r\none\r\ntwo\nthree\r\n");
    fs::set_permissions(bench.at("run.sh"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("run.sh", bench.at("link")).unwrap();

    let card = bench.call("str_replace", edit("link", "one\ntwo", "one\nmore\n2")).await;
    assert_eq!(fs::read(bench.at("run.sh")).unwrap(), b"# caf\xe9 cr\xe8me\r\none\r\nmore\n2\nthree\r\n");
    assert!(card["diff"].as_str().unwrap().starts_with("--- a/run.sh\n+++ b/run.sh\n@@ -1,4 +1,5 @@\n"), "{card}");
    bench.expect("write", json!({"path": "link", "content": "é\n"}), json!({"written_bytes": 3})).await;
    assert_eq!(fs::read(bench.at("run.sh")).unwrap(), b"\xe9\r\n");
    assert_eq!(fs::metadata(bench.at("run.sh")).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(bench.at("link").is_symlink());
    assert_eq!(fs::read_dir(&bench.daemon.project).unwrap().count(), 2);
}

#[tokio::test]
async fn a_call_that_cannot_work_fails_before_anyone_is_asked() {
    let mut bench = Bench::new("manual").await;
    bench.put("a", "x\ny\ny\n");
    let edits = json!([{"oldText": "x", "newText": "z"}, {"oldText": "y", "newText": "z"}]);
    bench
        .refused("str_replace", json!({"path": "a", "edits": edits}), "edits[1]: oldText matches more than once")
        .await;
    assert_eq!(fs::read_to_string(bench.at("a")).unwrap(), "x\ny\ny\n");
    bench.refused("str_replace", edit("b", "x", "y"), "`write`").await;
    bench.refused("write", json!({"path": "a"}), "missing field `content`").await;
    bench.refused("bash", json!({"command": "true", "timeout": "soon"}), "timeout: expected a number").await;
    bench.refused("write_stdin", json!({"session_id": 7, "text": "x"}), "No command has this").await;
    bench.refused("grep", json!({}), "The tools are read, write").await;
}

#[tokio::test]
async fn an_edit_is_checked_again_after_its_approval() {
    let mut bench = Bench::new("manual").await;
    bench.put("a", "old\n");
    let asked = bench.asked("str_replace", edit("a", "old", "new")).await;
    bench.put("a", "old\nthe user's line\n");
    bench.decide(asked, "allow").await;
    assert_eq!(fs::read_to_string(bench.at("a")).unwrap(), "new\nthe user's line\n");

    let asked = bench.asked("write", json!({"path": "b", "content": "x"})).await;
    symlink("../elsewhere", bench.at("b")).unwrap();
    assert_eq!(bench.decide(asked, "allow").await["is_error"], true);
    assert!(!bench.at("../elsewhere").exists());
}

#[tokio::test]
async fn what_leaves_the_project_asks_even_when_edits_do_not() {
    let mut bench = Bench::new("auto-edit").await;
    bench.expect("write", json!({"path": "new/a", "content": "x"}), json!({"is_error": false})).await;
    symlink("..", bench.at("up")).unwrap();
    for path in ["../a", "up/a", ".git/hooks/pre-commit", ".mcp.json"] {
        let asked = bench.asked("write", json!({"path": path, "content": "x"})).await;
        assert!(bench.decide(asked, "deny").await["for_model"].as_str().unwrap().contains("denied"));
        assert!(!bench.at(path).exists());
    }
    let asked = bench
        .asked("bash", json!({"command": "cat", "yield_time_ms": 0, "escalate": true, "justification": "why"}))
        .await;
    assert_eq!(asked.1["summary"], "cat\n# why");
    let id = bench.decide(asked, "allow").await["session_id"].clone();
    let asked = bench.asked("write_stdin", json!({"session_id": id, "text": "x\n"})).await;
    bench.decide(asked, "deny").await;
    bench.expect("write_stdin", json!({"session_id": id, "kill": true}), json!({"stdout": "", "running": null})).await;
}

#[tokio::test]
async fn file_tools_never_touch_secrets() {
    let mut bench = Bench::new("full-access").await;
    bench.put("../.ssh/id", "needle");
    bench.put("plain", "needle");
    symlink("../.ssh", bench.at("keys")).unwrap();
    fs::hard_link(bench.at("keys/id"), bench.at("linked")).unwrap();
    let journal = bench.daemon.journal(&bench.session);
    for path in ["~/.ssh/id", "linked", "keys/id", "keys/new", "../.jucode/daemon/token", journal.to_str().unwrap()] {
        for name in ["read", "write", "ls", "ripgrep"] {
            bench.refused(name, json!({"path": path, "content": "x", "pattern": "x"}), "credentials").await;
        }
    }
    bench.expect("ripgrep", json!({"pattern": "^needle", "path": "~"}), json!({"stdout": "plain:1:needle\n"})).await;
}

#[tokio::test]
async fn a_key_that_the_model_cannot_see_survives_its_edits() {
    let mut bench = Bench::new("full-access").await;
    let key = bench.daemon.token();
    bench.put(".env", format!("KEY={key}\nPORT=1\n"));
    bench.expect("read", json!({"path": ".env"}), json!({"content": "KEY=[redacted]\nPORT=1\n"})).await;
    bench.refused("write", json!({"path": ".env", "content": "KEY=[redacted]\nPORT=2\n"}), "would destroy it").await;
    let edits = json!([{"oldText": "PORT=1", "newText": "PORT=2 # [redacted]"}]);
    bench.expect("str_replace", json!({"path": ".env", "edits": edits}), json!({"path": ".env"})).await;
    assert_eq!(fs::read_to_string(bench.at(".env")).unwrap(), format!("KEY={key}\nPORT=2 # [redacted]\n"));
}

#[tokio::test]
async fn ls_and_ripgrep_look_around() {
    let mut bench = Bench::new("manual").await;
    for (path, text) in [(".gitignore", "out\n"), ("out/a.rs", "Hit("), ("src/a.rs", "x\r\nHit(\r\n"), ("b.md", "hit(")]
    {
        bench.put(path, text);
    }
    bench.expect("ls", json!({}), json!({"path": ".", "entries": [".gitignore", "b.md", "out/", "src/"]})).await;
    bench.expect("ripgrep", json!({"pattern": "Hit.$"}), json!({"stdout": "src/a.rs:2:Hit(\n", "exit_code": 0})).await;
    let search = json!({"pattern": "hit(", "literal": true, "ignore_case": true, "glob": "*.rs", "context": 1});
    bench.expect("ripgrep", search, json!({"stdout": "src/a.rs-1-x\nsrc/a.rs:2:Hit(\n"})).await;
    bench.refused("ripgrep", json!({"pattern": "hit("}), "`literal`").await;
}

#[tokio::test]
async fn a_command_gives_both_streams_and_its_exit_code() {
    let mut bench = Bench::new("full-access").await;
    let command = r"cat; echo out; printf 'err\377' >&2; exit 3";
    let card = json!({
        "command": command, "exit_code": 3, "stdout": "out\n", "stderr": "err\u{fffd}", "timed_out": false,
        "truncated": false, "is_error": true, "for_model": "out\n[stderr]\nerr\u{fffd}\n[exit code 3]",
    });
    bench.expect("bash", json!({"command": command}), card).await;
    bench.expect("bash", json!({"command": "kill -9 $$"}), json!({"exit_code": 137})).await;
}

#[tokio::test]
async fn long_output_is_cut_and_the_model_can_read_the_whole() {
    let mut bench = Bench::new("full-access").await;
    bench.client.turn(&bench.session, &[bash("seq 200000")]).await;
    let result = bench.daemon.model.turn_requests().pop().unwrap().tool_results().remove(0);
    assert!(result.starts_with("1\n2\n") && result.ends_with("200000\n[exit code 0]") && result.len() < 26_000);
    let saved = result.split_once("whole output is in ").unwrap().1.split_once(" …]").unwrap().0;
    bench.expect("read", json!({"path": saved, "offset": 100_000, "limit": 1}), json!({"content": "100000\n"})).await;
}

#[tokio::test]
async fn a_timeout_ends_the_whole_tree() {
    let mut bench = Bench::new("full-access").await;
    let command = json!({"command": "(trap '' TERM; sleep 603) & (set -m; sleep 603 &); sleep 603", "timeout": 0.5});
    bench.expect("bash", command, json!({"timed_out": true, "is_error": true, "exit_code": null})).await;
    assert_eq!(bench.daemon.running("603"), 0);
}

#[tokio::test]
async fn a_background_child_holds_up_nothing_and_ends_with_the_session() {
    let mut bench = Bench::new("full-access").await;
    let command = "mkfifo go; (cat go; seq 100000; exec sleep 604) & echo started";
    bench.expect("bash", json!({"command": command}), json!({"stdout": "started\n", "exit_code": 0})).await;
    bench.call("bash", json!({"command": "echo > go"})).await;
    eventually("the child writes on unharmed", || bench.daemon.running("604") == 1).await;
    bench.client.call("session_close", json!({"session": bench.session})).await;
    eventually("the child ends", || bench.daemon.running("604") == 0).await;
}

#[tokio::test]
async fn an_unfinished_command_takes_input_in_a_later_turn() {
    let mut bench = Bench::new("full-access").await;
    let started = json!({"command": "tr a-z A-Z", "yield_time_ms": 10});
    let id = bench.expect("bash", started, json!({"running": true, "is_error": false})).await["session_id"].clone();
    let input = json!({"session_id": id, "text": "quiet\n", "close_stdin": true, "yield_time_ms": 60_000});
    bench.expect("write_stdin", input, json!({"stdout": "QUIET\n", "exit_code": 0, "running": null})).await;
    bench.refused("write_stdin", json!({"session_id": id}), "has ended").await;
}

#[tokio::test]
async fn input_that_is_never_read_and_too_many_commands_hang_nothing() {
    let mut bench = Bench::new("full-access").await;
    let sleeper = json!({"command": "exec sleep 605", "yield_time_ms": 0});
    let id = bench.call("bash", sleeper.clone()).await["session_id"].clone();
    let card =
        bench.call("write_stdin", json!({"session_id": id, "text": "x".repeat(200_000), "yield_time_ms": 0})).await;
    assert!(card["for_model"].as_str().unwrap().contains("Only part"), "{card}");

    bench.client.turn(&bench.session, &vec![tool("bash", sleeper.clone()); 15]).await;
    bench.refused("bash", sleeper.clone(), "16 commands are running").await;
    bench.refused("bash", sleeper, &format!("session_id {id}: ")).await;
    eventually("only the kept ones run", || bench.daemon.running("605") == 16).await;
}

#[tokio::test]
async fn output_shows_while_the_command_runs() {
    let mut bench = Bench::new("full-access").await;
    bench.client.start(&bench.session, &[bash("echo early; sleep 606")]).await;
    let update = bench.client.take(json!({"type": "tool_update", "name": "bash"})).await;
    assert_eq!(serde_json::from_str::<Value>(update["output"].as_str().unwrap()).unwrap()["stdout"], "early\n");
}
