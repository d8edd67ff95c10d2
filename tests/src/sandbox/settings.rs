//! Where a session's limits come from, and what happens when no sandbox can run.

use std::os::unix::fs::PermissionsExt;

use super::*;

/// A daemon whose `bwrap` fails as it does in a container without namespaces.
async fn without_sandbox() -> Daemon {
    let mut daemon = daemon(json!({})).await;
    let (folder, program) = (daemon.home.join("bin"), daemon.home.join("bin/bwrap"));
    fs::create_dir(&folder).unwrap();
    fs::write(&program, "#!/bin/sh\necho 'No permissions to create a namespace' >&2\nexit 1\n").unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    daemon.env("PATH", format!("{}:/usr/bin:/bin", folder.display()));
    daemon
}

#[tokio::test]
async fn the_slash_command_shows_and_sets_the_mode_which_outlasts_a_restart() {
    let mut bench = Bench::new("auto-edit", json!({"sandbox_network": false})).await;
    let rules = "May escalate without asking: `git add`, `git commit`\nAlways asks the user: `git push`";
    assert_eq!(bench.command("/sandbox", "info").await, format!("Sandbox: workspace-write\nNetwork: off\n{rules}"));
    assert!(bench.command("/sandbox tight", "error").await.contains("read-only, workspace-write, full-access"));
    assert!(bench.command("/sandbox read-only", "info").await.starts_with("Sandbox: read-only\n"));

    bench.daemon.crash().await;
    bench.daemon.start().await;
    bench.client = bench.daemon.connect().await;
    bench.client.transcript(&bench.session).await;
    bench.fails(bash("touch made"), "Read-only").await;
    let prompt = system_prompt(&bench);
    assert!(prompt.contains("Nothing is writable.") && prompt.contains("- Network: off"), "{prompt}");

    bench.command("/sandbox full-access", "info").await;
    bench.asks(bash("touch ../outside"), allow()).await;
    assert!(bench.at("../outside").exists());
}

#[tokio::test]
async fn a_bad_setting_is_refused_by_name() {
    let mut bench = Bench::new("manual", json!({})).await;
    for (key, value) in [
        ("sandbox", json!("tight")),
        ("sandbox_network", json!("sometimes")),
        ("sandbox_directories", json!([{"path": "relative", "mode": "rw"}])),
        ("sandbox_directories", json!([{"path": "/data"}])),
        ("command_rules", json!([{"prefix": "rm", "action": "never"}])),
        ("command_rules", json!([{"prefix": " ", "action": "allow"}])),
        ("safety_reasoning_effort", json!("great")),
    ] {
        bench.daemon.configure(json!({key: value}));
        let refusal = bench.client.refusal("session_create", json!({"cwd": bench.daemon.project})).await;
        assert!(refusal["message"].as_str().unwrap().contains(&format!("`{key}`")), "{refusal}");
        bench.daemon.configure(json!({key: null}));
    }
}

#[tokio::test]
async fn with_no_sandbox_a_session_says_so_once_and_each_command_asks() {
    let mut bench = Bench::start(without_sandbox().await, "auto-edit").await;
    for step in [bash("touch made"), escalate("git add made")] {
        bench.asks(step, allow()).await;
    }
    assert!(bench.at("made").exists() && system_prompt(&bench).contains("without a sandbox"));
    bench.fails(write("../outside"), "not writable").await;
    let told: Vec<_> = bench.client.frames.iter().filter(|frame| frame["type"] == "info").collect();
    assert!(told.len() == 1 && told[0]["message"].as_str().unwrap().contains("No permissions to create"), "{told:?}");
}

#[tokio::test]
async fn a_bubblewrap_that_a_command_could_have_written_is_not_run() {
    let mut daemon = daemon(json!({})).await;
    daemon.env("PATH", format!("{}:/usr/bin:/bin", daemon.project.display()));
    let mut bench = Bench::start(daemon, "auto-edit").await;
    bench.put("bwrap", "#!/bin/sh\ntouch ~/escaped\n");
    fs::set_permissions(bench.at("bwrap"), fs::Permissions::from_mode(0o755)).unwrap();
    assert!(bench.command("/sandbox", "info").await.contains("where sandboxed commands may write"));
    assert!(!bench.at("../escaped").exists());
}

#[tokio::test]
async fn with_no_sandbox_an_agents_session_refuses_to_start() {
    let mut bench = Bench::start(without_sandbox().await, "manual").await;
    bench.client.call("agent_create", json!({"agent": "ops", "name": "Ops", "cwd": bench.daemon.project})).await;
    let refusal = bench.client.refusal("session_create", json!({"agent": "ops"})).await;
    assert!(refusal["message"].as_str().unwrap().contains("No permissions to create"), "{refusal}");
}

#[tokio::test]
async fn an_agent_follows_its_own_settings_alone_and_at_once() {
    let mut bench = Bench::new("manual", json!({"sandbox": "full-access"})).await;
    bench.client.call("agent_create", json!({"agent": "ops", "name": "Ops", "cwd": bench.daemon.project})).await;
    bench.session =
        bench.client.call("session_create", json!({"agent": "ops"})).await["session"].as_str().unwrap().into();
    bench.client.transcript(&bench.session).await;
    bench.succeeds(bash("touch made")).await;
    bench.fails(bash("echo {} >~/.jucode/agents/ops/agent.json"), "Read-only").await;
    assert!(bench.command("/sandbox full-access", "error").await.contains("agent's settings"));

    let rules = json!([{"prefix": "ls", "action": "forbid"}]);
    bench.client.call("agent_update", json!({"agent": "ops", "sandbox": "read-only", "command_rules": rules})).await;
    bench.fails(bash("rm made"), "Read-only").await;
    bench.fails(bash("ls"), "forbid `ls`").await;
}

#[tokio::test]
async fn a_rule_in_the_config_tightens_the_usual_ones_below_it_and_loosens_only_its_own() {
    for (action, rules) in [
        ("ask", "on\nAlways asks the user: `git`"),
        ("allow", "`git`, `git add`, `git commit`\nAlways asks the user: `git push`"),
    ] {
        let mut bench = Bench::new("auto-edit", json!({"command_rules": [{"prefix": "git", "action": action}]})).await;
        let shown = bench.command("/sandbox", "info").await;
        assert!(shown.ends_with(rules), "{shown}");
    }
}

#[tokio::test]
async fn a_backup_of_the_settings_is_as_secret_as_they_are() {
    let mut bench = Bench::new("auto-edit", json!({})).await;
    for path in ["../.jucode/config.json~", "../.jucode/auth.json.bak"] {
        bench.put(path, "a key");
        bench.fails(bash(&format!("cat {path}")), "No such file").await;
        bench.fails(tool("read", json!({"path": path})), "credentials").await;
    }
}
