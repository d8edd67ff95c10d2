//! Which program runs, in what environment, and who may say so.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use jucode_testkit::{Client, Daemon, Puppet};
use serde_json::json;

use crate::engines::{
    acp::fake::{Agent, Stage},
    support::*,
};

#[tokio::test]
async fn a_program_that_can_t_start_is_named_with_what_is_missing() {
    let stage = &mut Stage::new().await;
    let project = stage.daemon.project.clone();
    write_script(&project.join("direct"), "#!/nowhere/fakenode\n");
    write_script(&project.join("by-env"), "#!/usr/bin/env fakenode\n");
    fs::write(project.join("plain"), "").unwrap();
    for (engine, option, program, words) in [
        ("acp", "command", "no-such-agent", "`no-such-agent` is not on the daemon's PATH"),
        ("acp", "command", "./plain", "is not a program that can be run"),
        ("acp", "command", "./direct", "/nowhere/fakenode, is missing"),
        ("acp", "command", "./by-env", "fakenode"),
        // What a project brings is not found by its name alone.
        ("acp", "command", "direct", "is not on the daemon's PATH"),
        ("claude", "bin", "no-such-claude", "nstall"),
        ("codex", "bin", "no-such-codex", "nstall"),
    ] {
        let fields =
            json!({"engine": engine, "cwd": project, "options": {option: program, "env": {"PATH": ".:/usr/bin:/bin"}}});
        let refusal = stage.client.refusal("session_create", fields).await;
        assert_has(&refusal, json!({"code": "unavailable"}));
        assert_says(&refusal, words);
    }
    assert_eq!(stage.client.call("session_list", json!({})).await["sessions"], json!([]));
}

#[tokio::test]
async fn a_program_and_its_interpreter_are_found_off_a_short_path() {
    let mut daemon = Daemon::new().await;
    daemon.env("PATH", "/usr/bin:/bin");
    let mut interpreter = Puppet::at(&daemon, ".local/bin/fakenode");
    let script = daemon.home.join(".local/bin/fake-agent");
    write_script(&script, "#!/usr/bin/env fakenode\n");
    let stage = &mut Stage::on(daemon).await;
    let options = json!({"command": "fake-agent", "args": ["$HOME; ls"]});
    stage
        .client
        .send("session_create", json!({"engine": "acp", "cwd": stage.daemon.project, "options": options}))
        .await;
    assert_eq!(interpreter.started().await.args, [script.to_str().unwrap(), "$HOME; ls"]);
}

#[tokio::test]
async fn an_engine_does_not_inherit_the_marks_of_another_session() {
    let mut daemon = Daemon::new().await;
    daemon
        .env("CLAUDE_CONFIG_DIR", daemon.home.join("own"))
        .env("CLAUDECODE", "1")
        .env("CLAUDE_CODE_CHILD_SESSION", "1");
    let stage = &mut Stage::on(daemon).await;
    for (engine, option) in [("claude", "bin"), ("codex", "bin"), ("acp", "command")] {
        let fields = json!({"engine": engine, "cwd": stage.daemon.project, "options": {option: stage.puppet.path}});
        stage.daemon.connect().await.send("session_create", fields).await;
        let env = stage.puppet.started().await.env;
        assert!(!env.contains_key("CLAUDECODE") && !env.contains_key("CLAUDE_CODE_CHILD_SESSION"), "{env:?}");
        assert_eq!(Path::new(&env["CLAUDE_CONFIG_DIR"]), stage.daemon.home.join("own"));
    }
}

#[tokio::test]
async fn a_bad_variable_is_refused_by_name() {
    let stage = &mut Stage::new().await;
    for (name, value, words) in [
        ("LD_PRELOAD", "x", "`LD_PRELOAD`: it would change which libraries"),
        ("DYLD_LIBRARY_PATH", "x", "which libraries"),
        ("", "x", "a name is"),
        ("1A", "x", "a name is"),
        ("API_KEY=sk-misplaced", "", "`API_KEY=`: a name is"),
        ("A", "\0", "NUL"),
    ] {
        let refusal = stage.client.refusal("session_create", stage.fields(json!({"env": {name: value}}))).await;
        assert_has(&refusal, json!({"code": "bad_request"}));
        assert_says(&refusal, words);
    }
    assert!(stage.puppet.starts() == 0 && !stage.daemon.log().contains("sk-misplaced"));
}

#[tokio::test]
async fn the_command_and_its_environment_are_remembered_and_keys_stay_private() {
    const KEY: &str = "sk-private-0123456789";
    let stage = &mut Stage::new().await;
    let options = json!({"args": ["--acp"], "env": {"AGENT_API_KEY": KEY, "COLOUR": "red"}});
    let (session, mut agent) = stage.session_with(options, json!({}), json!({"sessionId": "keys"})).await;
    stage.turn(&session, &mut agent, "first").await;
    stage.daemon.crash().await;
    stage.daemon.start().await;

    stage.client = stage.daemon.connect().await;
    let (execution, mut agent) =
        tokio::join!(send(&mut stage.client, &session, "go"), Agent::resumed(&mut stage.puppet, "keys"));
    assert_eq!(agent.process.args, ["--acp"]);
    assert_eq!([&agent.process.env["AGENT_API_KEY"], &agent.process.env["COLOUR"]], [KEY, "red"]);
    agent.prompted().await;
    agent
        .update(json!({"sessionUpdate": "tool_call", "toolCallId": "env", "status": "completed", "rawOutput": KEY}))
        .await;
    agent.process.exit(1, &format!("bad key {KEY}")).await;
    assert_says(of_type(&stage.client.finish(&execution, "failed").await, "error")[0], "bad key [redacted]");

    let read = |path| fs::read_to_string(path).unwrap();
    let (journal, list) = (stage.daemon.journal(&session), stage.daemon.state().join("sessions.jsonl"));
    assert_eq!(fs::metadata(journal.with_file_name("program.json")).unwrap().permissions().mode() & 0o077, 0);
    for text in [read(journal), read(list), stage.daemon.log(), json!(stage.client.frames).to_string()] {
        assert!(!text.contains(KEY), "{text}");
    }
}

#[tokio::test]
async fn only_a_local_client_names_a_program_or_reopens_an_agent() {
    let stage = &mut Stage::new().await;
    let device = stage.daemon.pair(&mut stage.client, "phone").await;
    let phone = &mut Client::connect(stage.daemon.address(), device["token"].as_str().unwrap(), "").await.unwrap();
    let (session, mut agent) = stage.session("local").await;
    let (program, cwd) = (&stage.puppet.path, &stage.daemon.project);
    for (engine, options) in [
        ("acp", json!({})),
        ("acp", json!({"command": program})),
        ("claude", json!({"bin": program})),
        ("codex", json!({"env": {"CODEX_BIN": program}})),
        ("codex", json!({"args": ["x"]})),
    ] {
        let fields = json!({"engine": engine, "cwd": cwd, "options": options});
        assert_eq!(phone.refusal("session_create", fields).await["code"], "forbidden");
    }

    let execution = send(phone, &session, "from the phone").await;
    agent.prompted().await;
    agent.stop("end_turn").await;
    phone.finish(&execution, "completed").await;
    close(phone, &session).await;
    for (op, mut fields) in [
        ("session_open", json!({})),
        ("user_message", json!({"content": "wake up"})),
        ("command", json!({"input": "/model"})),
        ("set_approval_mode", json!({"mode": "auto"})),
    ] {
        fields["session"] = json!(session);
        assert_eq!(phone.refusal(op, fields).await["code"], "forbidden", "{op}");
    }
    assert_eq!((said(&phone.transcript(&session).await, "user"), stage.puppet.starts()), (vec!["from the phone"], 1));
}
