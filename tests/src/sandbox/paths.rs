//! What may be read and written.

use std::os::unix::fs::symlink;

use super::*;

/// A path from the project, and what a command may do there in `read-only`, `workspace-write` and `full-access`.
/// The file tools may do the same, except that no mode lets them touch a secret.
const TABLE: [(&str, [&str; 3]); 26] = [
    ("file", ["r", "rw", "rw"]),
    ("deep/er/file", ["r", "rw", "rw"]),
    ("../granted/file", ["r", "rw", "rw"]),
    ("../tmp/file", ["r", "rw", "rw"]),
    ("../.cache/file", ["r", "rw", "rw"]),
    ("../.cargo/registry/file", ["r", "rw", "rw"]),
    ("../.cargo/bin/file", ["r", "r", "rw"]),
    ("../.bashrc", ["r", "r", "rw"]),
    ("vendored/file", ["r", "r", "rw"]),
    (".git/config", ["r", "r", "rw"]),
    (".agents/file", ["r", "r", "rw"]),
    (".mcp.json", ["r", "r", "rw"]),
    ("lib/inner/.git/config", ["r", "r", "rw"]),
    ("../granted/.jucode/file", ["r", "r", "rw"]),
    ("behind-claude/settings.json", ["r", "r", "rw"]),
    ("to-home/.profile", ["r", "r", "rw"]),
    ("../.jucode/uploads/file", ["r", "r", "rw"]),
    ("../.jucode/skills/file", ["r", "r", "rw"]),
    ("../.ssh/id", ["", "", "rw"]),
    ("../.gnupg/key", ["", "", "rw"]),
    ("../.aws/credentials", ["", "", "rw"]),
    ("../.codex/auth.json", ["", "", "rw"]),
    ("../.claude/.credentials.json", ["", "", "rw"]),
    ("../.jucode/daemon/file", ["", "", "rw"]),
    ("../.jucode/sessions/other/file", ["", "", "rw"]),
    ("to-home/.ssh/other", ["", "", "rw"]),
];

/// `as_nobody` matters where the tests run as root, for whom bubblewrap works in another way.
async fn check_table(column: usize, sandbox: &str, as_nobody: bool) {
    let mut daemon = daemon(json!({"sandbox": sandbox})).await;
    let directories = json!([{"path": "~/granted", "mode": "rw"}, {"path": "~/project/vendored", "mode": "ro"}]);
    daemon.configure(json!({"sandbox_directories": directories}));
    symlink("..", daemon.project.join("to-home")).unwrap();
    symlink("behind-claude", daemon.project.join(".claude")).unwrap();
    for path in TABLE.map(|(path, _)| daemon.project.join(path)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "marrow").unwrap();
    }
    if as_nobody {
        daemon.without_privileges(&[]);
    }
    let mut bench = Bench::start(daemon, "full-access").await;

    let paths = TABLE.map(|(path, _)| path);
    let each = "grep -qs marrow $path && printf r; echo by-command 2>/dev/null >>$path && printf w; echo";
    let by_command = bench.succeeds(bash(&format!("for path in {}; do {each}; done", paths.join(" ")))).await;
    let calls = paths.into_iter().flat_map(|path| {
        let edits = json!([{"oldText": "marrow", "newText": "by-tool"}]);
        let search = tool("ripgrep", json!({"pattern": "marrow", "path": path}));
        [tool("read", json!({"path": path})), search, tool("str_replace", json!({"path": path, "edits": edits}))]
    });
    let by_tools = cards(&bench.client.turn(&bench.session, &[calls.reduce(Step::then).unwrap()]).await);

    assert_eq!((by_command.lines().count(), by_tools.len()), (TABLE.len(), 3 * TABLE.len()));
    for (((path, row), command), tools) in TABLE.iter().zip(by_command.lines()).zip(by_tools.chunks(3)) {
        let (expected, on_disk) = (row[column], fs::read_to_string(bench.at(path)).unwrap());
        assert_eq!((command, on_disk.contains("by-command")), (expected, expected == "rw"), "a command, at {path}");
        let expected = if row[0].is_empty() { "" } else { expected };
        let (reads, writes) = (!expected.is_empty(), expected == "rw");
        assert_eq!(
            tools.iter().map(|card| card["is_error"] == false).collect::<Vec<_>>(),
            [reads, reads, writes],
            "{path}"
        );
        assert_eq!(on_disk.contains("by-tool"), writes, "a tool, at {path}");
    }
}

#[tokio::test]
async fn reads_and_writes_in_read_only() {
    check_table(0, "read-only", false).await;
}

#[tokio::test]
async fn reads_and_writes_in_workspace_write() {
    check_table(1, "workspace-write", false).await;
    check_table(1, "workspace-write", true).await;
}

#[tokio::test]
async fn reads_and_writes_in_full_access() {
    check_table(2, "full-access", false).await;
}

#[tokio::test]
async fn protected_paths_cannot_be_made_and_leave_no_litter() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    let names = ".git .jucode .agents .claude .codex .mcp.json";
    let each = "mkdir -p $name/a || echo >$name || rmdir $name || mv $name moved || ln -sT kept $name || continue";
    let made = bench.succeeds(bash(&format!("touch kept; for name in {names}; do {each}; echo $name; done"))).await;
    assert_eq!(made, "");
    for path in [".mcp.json", ".claude/settings.json", "new/.GIT/config"] {
        bench.fails(write(path), "escalate").await;
    }
    bench.fails(bash("touch ../outside"), "The sandbox may have refused this").await;
    eventually("the stand-ins are gone", || bench.names_in(".") == ["kept"]).await;
}

#[tokio::test]
async fn a_rename_carries_no_protected_path_away() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    bench.put("a/b/.git/config", "kept");
    for command in ["mv a z", "mv a/b a/z", "mv a/b/.git a/b/z", "rm -r a", "ln a/b/.git/config name"] {
        assert_eq!(bench.run(bash(command)).await["is_error"], true, "{command}");
    }
    // The folders around it are still one file system with the rest.
    bench.succeeds(bash("touch file && ln file a/b/file")).await;
    assert_eq!(fs::read_to_string(bench.at("a/b/.git/config")).unwrap(), "kept");
}

#[tokio::test]
async fn a_protected_symlink_guards_its_target_and_is_put_back() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    symlink("not/yet", bench.at(".claude")).unwrap();
    bench.fails(bash("mkdir -p not/yet && touch not/yet/settings.json"), "Read-only").await;
    bench.fails(write("not/yet/settings.json"), "not writable").await;

    let card = bench.run(bash("rm .claude && mkdir .claude && touch .claude/settings.json")).await;
    assert!(card["for_model"].as_str().unwrap().contains(".claude is protected"), "{card}");
    assert_eq!(fs::read_link(bench.at(".claude")).unwrap(), PathBuf::from("not/yet"));
}

#[tokio::test]
async fn a_command_cannot_widen_the_next_ones_sandbox() {
    let directories = json!([{"path": "~/tmp/later", "mode": "rw"}]);
    let mut bench = Bench::new("auto-edit", json!({"sandbox_directories": directories})).await;
    bench.succeeds(bash("ln -s ~ ~/tmp/later && mkdir odd && touch file && ln -s ../file/x odd/.claude")).await;
    bench.fails(bash("touch ~/tmp/later/escaped"), "Read-only").await;
    bench.fails(write("~/tmp/later/escaped"), "not writable").await;
}

#[tokio::test]
async fn working_in_the_home_opens_neither_its_secrets_nor_our_own_folder() {
    let directories = json!([{"path": "~/.jucode/agents", "mode": "rw"}, {"path": "~/.ssh", "mode": "rw"}]);
    let mut bench = Bench::new("auto-edit", json!({"sandbox_directories": directories})).await;
    bench.put("../.jucode/agents/ops/notes", "kept");
    bench.move_to("..", "auto-edit").await;
    bench.succeeds(bash("touch made")).await;
    let attempts = [
        "echo >.jucode/agents/ops/notes",
        "echo >.jucode/config.json",
        "cat .jucode/config.json",
        "cat .jucode/daemon/token",
        "mkdir .jucode/skills",
        "mv .jucode moved",
        "mkdir -p .ssh && touch .ssh/authorized_keys",
    ];
    let attempts = attempts.map(|attempt| format!("({attempt}) 2>/dev/null && echo '{attempt}'; ")).concat();
    assert_eq!(bench.succeeds(bash(&(attempts + "true"))).await, "");
    bench.fails(write(".jucode/agents/ops/notes"), "not writable").await;
    eventually("the stand-ins are gone", || !bench.at("../.ssh").exists()).await;
}

#[tokio::test]
async fn a_session_reads_its_own_outputs_and_no_journal() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    bench.succeeds(bash("seq 100000")).await;
    let folder = format!("~/.jucode/sessions/{}", bench.session);
    assert_eq!(bench.succeeds(bash(&format!("tail -n1 {folder}/artifacts/*"))).await, "100000\n");
    bench.fails(bash(&format!("cat {folder}/events.jsonl")), "No such file").await;
    bench.fails(bash(&format!("rm {folder}/artifacts/*")), "Read-only").await;
    bench.move_to(".", "auto-edit").await;
    bench.fails(bash(&format!("cat {folder}/artifacts/*")), "No such file").await;
}

#[tokio::test]
async fn a_chat_writes_in_its_own_folder() {
    let mut bench = Bench::new("auto-edit", json!({"approval_mode": "auto-edit"})).await;
    bench.session =
        bench.client.call("session_create", json!({"chat": true})).await["session"].as_str().unwrap().into();
    bench.client.transcript(&bench.session).await;
    bench.succeeds(bash("touch by-command")).await;
    bench.succeeds(write("by-tool")).await;
    bench.fails(bash("touch ../beside"), "Read-only").await;
    eventually("both are there", || bench.names_in("../.jucode/chats") == ["by-command", "by-tool"]).await;
}
