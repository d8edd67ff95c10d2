//! `jucode doctor`.

use std::{fs, os::unix::fs::PermissionsExt};

use jucode_testkit::{API_KEY, Daemon, Gateway, Relay};
use serde_json::{Value, json};
use tokio::net::TcpSocket;

use super::{run, write_program};

/// One that finds no other engine and no kernel, whatever this computer has.
async fn bare() -> Daemon {
    let mut daemon = Daemon::new().await;
    let kernels = daemon.home.join("jupyter");
    daemon.env("CLAUDE_BIN", "no-claude").env("CODEX_BIN", "no-codex").env("JUCODE_KERNEL_PATH", kernels);
    daemon
}

#[derive(Debug)]
struct Report(Value);

impl Report {
    async fn of(daemon: &Daemon) -> Self {
        let ended = run(daemon, &["doctor", "--json"]).await;
        let report = Self(serde_json::from_str(&ended.out).unwrap_or_else(|_| panic!("{ended:?}")));
        assert_eq!(ended.code == 1, report.findings().any(|it| it["health"] == "failed"), "{ended:?}");
        assert!(report.findings().all(|it| (it["health"] == "ok") != it["fix"].is_string()), "{ended:?}");
        assert!(!ended.out.contains(API_KEY));
        report
    }

    fn findings(&self) -> impl Iterator<Item = &Value> {
        self.0["findings"].as_array().unwrap().iter()
    }

    /// A finding starts as `line` does, which is `subject health`, and has each of the words in its detail or fix.
    #[track_caller]
    fn has(&self, line: &str, words: &[&str]) -> &Self {
        let matches = |finding: &Value| {
            let [subject, health, detail, fix] =
                ["subject", "health", "detail", "fix"].map(|key| finding[key].as_str().unwrap_or_default());
            format!("{subject} {health}") == line && words.iter().all(|it| detail.contains(it) || fix.contains(it))
        };
        assert!(self.findings().any(matches), "no `{line}` with {words:?} in {:#}", self.0);
        self
    }
}

#[tokio::test]
async fn without_a_daemon_it_checks_from_the_shell_and_spends_no_token() {
    let mut daemon = bare().await;
    daemon.configure(json!({"sandbox": "workspace-write"}));
    let report = Report::of(&daemon).await;
    assert_eq!(report.0["seen_by"], "shell");
    report.has("daemon off", &["jucode daemon install"]).has("model ok", &["scripted"]).has("sandbox ok", &[]);
    report.has("gateway off", &["jucode login"]).has("relay off", &["jucode pair --relay"]).has("state ok", &[]);
    report.has("claude off", &["CLAUDE_BIN"]).has("codex off", &["npm install"]).has("kernel off", &["ipykernel"]);
    assert_eq!(daemon.model.requests().iter().map(|it| it.path.clone()).collect::<Vec<_>>(), ["/v1/models"]);
    assert!(!daemon.state().exists());
    assert!(run(&daemon, &["doctor"]).await.ok().ends_with("as this shell sees it.\n"));
}

#[tokio::test]
async fn a_running_daemon_answers_from_its_own_surroundings() {
    let mut daemon = bare().await;
    let (empty, tools) = (daemon.home.join("empty"), daemon.home.join("tools"));
    daemon.env("PATH", &empty).env("SCRIPTED_KEY", "").start().await;
    write_program(&tools.join("git"), "#!/bin/sh\n");
    daemon.env("PATH", &tools).env("SCRIPTED_KEY", API_KEY);

    let report = Report::of(&daemon).await;
    assert_eq!(report.0["seen_by"], "daemon");
    report.has("daemon ok", &[&format!("pid {}", daemon.pid())]).has("relay off", &["--no-relay"]);
    report.has("git warning", &[]).has("shell warning", &["PATH lacks", tools.to_str().unwrap()]);
    report.has("shell warning", &["SCRIPTED_KEY", "Start the daemon again"]);
    if cfg!(target_os = "linux") {
        report.has("sandbox warning", &["not installed", "install bubblewrap"]);
    }

    daemon.crash().await;
    daemon.env("SCRIPTED_KEY", "").flags(&["--supervised"]).start().await;
    daemon.env("SCRIPTED_KEY", API_KEY);
    Report::of(&daemon).await.has("shell warning", &["SCRIPTED_KEY", "supervisor"]);
}

#[tokio::test]
async fn each_fault_of_the_model_has_its_own_fix() {
    let mut daemon = bare().await;
    let strict = Gateway::of(&mut daemon).await;
    daemon.configure(json!({"base_url": format!("{}/v1", strict.url())}));
    Report::of(&daemon).await.has("model failed", &["refuses the key", "auth.json"]);

    let deaf = TcpSocket::new_v4().unwrap();
    deaf.bind(([127, 0, 0, 1], 0).into()).unwrap();
    daemon.configure(json!({"base_url": format!("http://{}/v1", deaf.local_addr().unwrap())}));
    Report::of(&daemon).await.has("model failed", &["Cannot reach", "Start that server"]);

    let config = daemon.home.join(".jucode/config.json");
    fs::write(&config, "{\n\"sandbox\": 3}").unwrap();
    Report::of(&daemon).await.has("model failed", &["config.json, line 2"]);
    fs::remove_file(&config).unwrap();
    Report::of(&daemon).await.has("model failed", &["No model is set up", "Set ANTHROPIC_API_KEY"]);
}

#[tokio::test]
async fn the_gateway_is_asked_only_with_a_login() {
    let mut daemon = bare().await;
    let gateway = Gateway::of(&mut daemon).await;
    Report::of(&daemon).await.has("gateway off", &[]);
    assert!(gateway.requests("/").is_empty());
    gateway.sign_in(&daemon, 3600);
    Report::of(&daemon).await.has("gateway ok", &[]);
    gateway.reply("/v1/open/groups", 503, json!({}));
    Report::of(&daemon).await.has("gateway failed", &["503"]);
}

#[tokio::test]
async fn the_real_engines_tell_their_versions_and_logins() {
    let mut daemon = Daemon::new().await;
    let model = daemon.model.base_url();
    daemon.find_real_engines().env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    daemon.env("ANTHROPIC_BASE_URL", &model).env("OPENAI_BASE_URL", &model);
    let report = Report::of(&daemon).await;
    report.has("claude warning", &["(Claude Code)", "not signed in", "claude auth login"]);
    report.has("codex warning", &["codex-cli", "not signed in", "codex login"]);

    fs::create_dir_all(daemon.home.join(".codex")).unwrap();
    fs::write(daemon.home.join(".codex/auth.json"), json!({"OPENAI_API_KEY": API_KEY}).to_string()).unwrap();
    daemon.env("ANTHROPIC_API_KEY", API_KEY);
    Report::of(&daemon).await.has("claude ok", &[", signed in"]).has("codex ok", &[", signed in"]);
}

#[tokio::test]
async fn an_engine_that_does_not_run_is_named_and_leaves_no_process() {
    let mut daemon = bare().await;
    let (claude, codex) = (daemon.home.join("claude"), daemon.home.join("codex"));
    write_program(&claude, "#!/bin/sh\ncd; sleep 86399 &\necho 1.0");
    write_program(&codex, "#!/usr/bin/env no-node\n");
    daemon.env("CLAUDE_BIN", claude).env("CODEX_BIN", codex).start().await;
    let report = Report::of(&daemon).await;
    report.has("claude warning", &["1.0 at", "can't be told"]).has("codex failed", &["no-node", "interpreter"]);
    assert_eq!(daemon.running("86399"), 0);
}

#[tokio::test]
async fn damaged_and_exposed_state_is_named() {
    let mut daemon = bare().await;
    fs::create_dir(daemon.state()).unwrap();
    fs::write(daemon.state().join("sessions.jsonl"), "damage\n{}\n").unwrap();
    daemon.start().await;
    let auth = daemon.home.join(".jucode/auth.json");
    fs::write(&auth, "{}").unwrap();
    for (path, mode) in [(&auth, 0o644), (&daemon.home.join(".jucode"), 0o755)] {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }
    fs::write(daemon.state().join("settings.json"), r#"{"relay": "perhaps"}"#).unwrap();
    let report = Report::of(&daemon).await;
    report.has("state warning", &["sessions.jsonl"]).has("state warning", &["settings.json, line 1"]);
    report.has("state warning", &["auth.json is open to other users", "chmod go="]);
}

#[tokio::test]
async fn a_kernel_and_the_relay_are_found() {
    let (mut daemon, mut relay) = (bare().await, Relay::started(&[]).await);
    let spec = json!({"argv": ["/bin/sh"], "language": "python"});
    write_program(&daemon.home.join("jupyter/kernels/python3/kernel.json"), &spec.to_string());
    daemon.flags(&["--relay", &relay.url()]).start().await;
    let mut client = daemon.connect().await;
    client.call("relay_set", json!({"enabled": true})).await;
    client.take(json!({"type": "relay_status", "connected": true})).await;
    let report = Report::of(&daemon).await;
    report.has("kernel ok", &["Python"]).has("kernel off", &["none for R"]).has("relay ok", &[&relay.url()]);

    client.forget_frames();
    relay.stop().await;
    client.take(json!({"type": "relay_status", "connected": false})).await;
    Report::of(&daemon).await.has("relay failed", &["keeps trying"]);
}
