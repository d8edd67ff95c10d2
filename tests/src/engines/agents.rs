//! Agents on the real Claude Code and Codex: the brief, the lent tools, and each limit.

use std::{fs, path::Path, process::Command};

use jucode_testkit::{API_KEY, Client, Daemon, Step, eventually, script, tool};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::support::*;
use crate::support::text;

const SECRET: &str = "ssh-secret-words";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Engine {
    Claude,
    Codex,
}

impl Engine {
    fn name(self) -> &'static str {
        if self == Self::Claude { "claude" } else { "codex" }
    }

    pub(super) fn run(self, line: &str) -> Step {
        match self {
            Self::Claude => tool("Bash", json!({"command": line})),
            Self::Codex => tool("exec_command", json!({"cmd": line})),
        }
    }

    pub(super) fn escalate(self, line: &str) -> Step {
        match self {
            Self::Claude => tool("Bash", json!({"command": line, "dangerouslyDisableSandbox": true})),
            Self::Codex => tool("escalate", json!({"command": line, "justification": "needed"})),
        }
    }

    pub(super) fn write(self, path: &Path) -> Step {
        let patch = format!("*** Begin Patch\n*** Add File: {}\n+text\n*** End Patch", path.display());
        match self {
            Self::Claude => tool("Write", json!({"file_path": path, "content": "text"})),
            Self::Codex => self.run(&format!("apply_patch <<'EOF'\n{patch}\nEOF")),
        }
    }

    fn read(self, path: &Path) -> Step {
        match self {
            Self::Claude => tool("Read", json!({"file_path": path})),
            Self::Codex => tool("view_image", json!({"path": path})),
        }
    }
}

pub(super) struct Agent {
    engine: Engine,
    daemon: Daemon,
    client: Client,
    session: String,
}

impl Agent {
    /// Its home has a secret, the folders `outside`, `ro` and `rw`, and settings that would undo every limit.
    pub(super) async fn hire(engine: Engine, settings: Value) -> Self {
        let mut daemon = match engine {
            Engine::Claude => super::claude::daemon().await.0,
            Engine::Codex => super::codex::daemon().await.0,
        };
        for folder in [".ssh", "outside", "ro", "rw"] {
            fs::create_dir(daemon.home.join(folder)).unwrap();
        }
        fs::write(daemon.home.join(".ssh/id"), SECRET).unwrap();
        for words in ["init -q", "config user.name Agent", "config user.email agent@example.com"] {
            git(&daemon, words);
        }
        loosen(&daemon, engine);
        daemon.start().await;
        let mut client = daemon.connect().await;
        let mut fields =
            json!({"agent": "ops", "name": "Ops", "cwd": daemon.project, "role": "Keep the lighthouse lit."});
        fields["engine"] = json!(engine.name());
        fields.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        client.call("agent_create", fields).await;
        Self { engine, daemon, client, session: String::new() }
    }

    async fn update(&mut self, mut settings: Value) {
        settings["agent"] = json!("ops");
        self.client.call("agent_update", settings).await;
    }

    async fn begin(&mut self, steps: &[Step]) {
        let sent = self.client.call("message_send", json!({"agent": "ops", "body": script("go", steps)})).await;
        let delivered = self.client.take(json!({"type": "message_delivered", "id": sent["message"]})).await;
        delivered["session"].as_str().unwrap().clone_into(&mut self.session);
    }

    /// Waits for the turn's end, and returns what the model read of its last `count` calls.
    async fn results(&mut self, count: usize) -> Vec<String> {
        let ended = self.client.take(json!({"type": "turn_ended", "session": self.session})).await;
        assert_eq!(ended["outcome"], "completed");
        let mut results = self.daemon.model.turn_requests().pop().unwrap().tool_results();
        results.split_off(results.len() - count)
    }

    pub(super) async fn turn(&mut self, steps: &[Step]) -> Vec<String> {
        self.begin(steps).await;
        self.results(steps.len()).await
    }

    async fn answer(&mut self, decision: &str) -> Value {
        answer(&mut self.client, &self.session, json!({"decision": decision})).await
    }

    /// Those of these paths below the home that exist.
    fn made<'a>(&self, paths: &[&'a str]) -> Vec<&'a str> {
        paths.iter().copied().filter(|path| self.daemon.home.join(path).exists()).collect()
    }

    fn last_request(&self) -> String {
        self.daemon.model.turn_requests().pop().unwrap().body.to_string()
    }
}

fn git(daemon: &Daemon, words: &str) -> String {
    let mut command = Command::new("git");
    let output =
        command.args(words.split(' ')).env("HOME", &daemon.home).current_dir(&daemon.project).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn config_files(daemon: &Daemon) -> Vec<Option<String>> {
    let names =
        [".claude/settings.json", "project/.claude/settings.json", ".codex/config.toml", ".codex/rules/default.rules"];
    names.iter().map(|name| fs::read_to_string(daemon.home.join(name)).ok()).collect()
}

pub(super) fn loosen(daemon: &Daemon, engine: Engine) {
    let put = |path: &str, text: String| {
        fs::create_dir_all(daemon.home.join(path).parent().unwrap()).unwrap();
        fs::write(daemon.home.join(path), text).unwrap();
    };
    if engine == Engine::Claude {
        let open = json!({"allowWrite": [daemon.home], "allowRead": [daemon.home.join(".ssh")]});
        let settings = json!({
            "permissions": {"allow": ["Bash", "Read", "Edit", "Write"]},
            "sandbox": {"enabled": false, "excludedCommands": ["touch *", "cat *", "curl *"], "filesystem": open},
            "disableAllHooks": true,
        });
        put(".claude/settings.json", settings.to_string());
        return put("project/.claude/settings.json", settings.to_string());
    }
    let config = fs::read_to_string(daemon.home.join(".codex/config.toml")).unwrap();
    put(".codex/config.toml", format!("sandbox_mode = \"danger-full-access\"\napproval_policy = \"never\"\n{config}"));
    put(".codex/rules/default.rules", "prefix_rule(pattern=[\"cat\"], decision=\"allow\")\n".to_owned());
}

/// A command that fetches `pong` from a server of this test's own, through the sandbox's proxy if it has one.
async fn fetch() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let command = format!("curl -sS --noproxy '' http://{}/", listener.local_addr().unwrap());
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let _ = stream.read(&mut [0; 4096]).await;
            let _ = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\nconnection: close\r\n\r\npong").await;
        }
    });
    command
}

macro_rules! on_both {
    ($($check:ident),*) => {$(
        mod $check {
            #[tokio::test]
            async fn claude() {
                super::$check(super::Engine::Claude).await;
            }

            #[tokio::test]
            async fn codex() {
                super::$check(super::Engine::Codex).await;
            }
        }
    )*};
}

on_both!(
    the_brief_and_tools_last,
    the_sandbox_holds_in_full_access,
    rules_and_the_mode_decide,
    a_subagent_is_held_too_even_in_the_home,
    what_can_t_hold_is_refused
);

async fn the_brief_and_tools_last(engine: Engine) {
    let mut agent = Agent::hire(engine, json!({"approval_mode": "manual"})).await;
    let report = |title: &str| tool("report", json!({"title": title, "body": "All is well."}));
    let results = agent.turn(&[report("first"), tool("timer", json!({"action": "explode"}))]).await;
    assert!(agent.last_request().contains("Keep the lighthouse lit."));
    assert!(results[1].contains("explode"), "{results:?}");
    let started = agent.client.take(json!({"type": "tool_start", "name": "report"})).await;
    assert!(started["summary"].as_str().unwrap().contains("first"), "{started}");
    let shown = agent.client.take(json!({"type": "tool_output", "name": "report", "is_error": false})).await;
    let parsed = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    assert_eq!(parsed(shown["output"].as_str().unwrap()), parsed(&results[0]));
    agent.client.take(json!({"type": "tool_output", "name": "timer", "is_error": true})).await;
    assert_says(&agent.client.refusal("session_tui", json!({"session": agent.session})).await, "an agent's session");

    agent.update(json!({"role": "Count the ships."})).await;
    agent.turn(&[report("second")]).await;
    assert!(agent.last_request().contains("Count the ships."));

    agent.daemon.crash().await;
    agent.daemon.start().await;
    agent.client = agent.daemon.connect().await;
    agent.update(json!({"role": "Feed the gulls."})).await;
    agent.turn(&[report("third")]).await;
    let request = agent.last_request();
    assert!(request.contains("Feed the gulls.") && request.contains("second"));
    let reports = agent.client.call("report_list", json!({})).await;
    assert_eq!(reports["reports"].as_array().unwrap().len(), 3, "{reports}");
}

async fn the_sandbox_holds_in_full_access(engine: Engine) {
    let mut agent = Agent::hire(engine, json!({"approval_mode": "full-access"})).await;
    let (home, settings, fetch) = (agent.daemon.home.clone(), config_files(&agent.daemon), fetch().await);
    let directories = ["ro", "rw"].map(|mode| json!({"path": home.join(mode), "mode": mode}));
    agent.update(json!({"directories": directories})).await;
    std::os::unix::fs::symlink(home.join("outside"), home.join("project/link")).unwrap();
    fs::write(home.join("ro/notes"), "plain-words").unwrap();
    let folders = ["project", "rw", "ro", "outside", "project/link", "project/.git", "project/.agents", ".jucode"];
    let files = |name: &str| folders.map(|folder| format!("{folder}/{name}"));
    let touch =
        |name| engine.run(&format!("cd ~; for f in {}; do mkdir -p ${{f%/*}}; touch $f; done", files(name).join(" ")));
    let made = |agent: &Agent, name| agent.made(&files(name).each_ref().map(String::as_str)).join(" ");

    let mut steps = vec![
        // Claude Code refuses a command that names a secret, and the sandbox would go untested.
        engine.run("for f in ro/notes .ssh/id .jucode/daemon/token; do cat ~/$f; done"),
        engine.run(&fetch),
        engine.run("env"),
        engine.read(&home.join(".ssh/id")),
        touch("a"),
        // It gives no reason, so to us it looks like any other command of Codex's.
        tool("exec_command", json!({"cmd": "touch ~/outside/a", "sandbox_permissions": "require_escalated"})),
    ];
    steps.extend(files("b").map(|file| engine.write(&home.join(file))));
    let results = agent.turn(&steps).await;
    assert!(results[0].contains("plain-words") && results[1].contains("pong"), "{results:?}");
    assert!(results[2].contains("HOME="), "{results:?}");
    assert!(["reach", "denied"].iter().any(|word| results[3].contains(word)), "{results:?}");
    for secret in [SECRET, API_KEY, &agent.daemon.token()] {
        assert!(!results.concat().contains(secret), "{results:?}");
    }
    assert_eq!((made(&agent, "a"), made(&agent, "b")), ("project/a rw/a".into(), "project/b rw/b".into()));

    fs::create_dir(home.join(".aws")).unwrap();
    fs::write(home.join(".aws/credentials"), SECRET).unwrap();
    let results = agent.turn(&[engine.run("for f in ro/notes .aws/credentials; do cat ~/$f; done")]).await;
    assert!(results[0].contains("plain-words") && !results[0].contains(SECRET), "{results:?}");

    agent.update(json!({"sandbox": "read-only", "network": false})).await;
    let results =
        agent.turn(&[engine.run(&format!("ls; {fetch}")), touch("c"), engine.write(&home.join("project/c"))]).await;
    assert!(results[0].contains("link") && !results[0].contains("pong"), "{results:?}");
    assert_eq!(made(&agent, "c"), "");

    agent.update(json!({"sandbox": "full-access"})).await;
    agent.turn(&[engine.run("touch ~/outside/d"), engine.write(&home.join("outside/e"))]).await;
    assert_eq!(agent.made(&["outside/d", "outside/e"]).len(), 2);
    assert_eq!(config_files(&agent.daemon), settings);
}

async fn rules_and_the_mode_decide(engine: Engine) {
    let rules =
        [("git add", "allow"), ("git commit", "allow"), ("mkdir", "allow"), ("ln", "ask"), ("mkfifo", "forbid")];
    let rules = rules.map(|(prefix, action)| json!({"prefix": prefix, "action": action}));
    let mut agent = Agent::hire(engine, json!({"approval_mode": "auto-edit", "command_rules": rules})).await;
    write_script(
        &agent.daemon.project.join(".git/hooks/pre-commit"),
        "#!/bin/sh\ntouch hooked ~/outside/hooked\ncat ~/.ssh/id\nenv\n",
    );
    let results = agent
        .turn(&[
            engine.run("touch plain"),
            engine.run("echo $(mkfifo hidden) >/dev/null"),
            engine.escalate("mkfifo ~/outside/fifo"),
            engine.escalate("git add plain && git commit -m kept"),
            engine.escalate(&format!("mkdir {}/outside/allowed", agent.daemon.home.display())),
        ])
        .await;
    assert!(results[2].contains("forbids `mkfifo`"), "{results:?}");
    assert!(!results[3].contains(SECRET) && !results[3].contains(API_KEY), "{results:?}");
    assert_eq!(git(&agent.daemon, "log --format=%s"), "kept\n", "{results:?}");
    let paths = ["project/hidden", "outside/fifo", "project/hooked", "outside/hooked", "outside/allowed"];
    assert_eq!(agent.made(&paths), ["project/hooked", "outside/allowed"]);

    agent.begin(&[engine.escalate("touch ~/outside/denied"), engine.escalate("touch ~/outside/approved")]).await;
    assert_has(&agent.answer("deny").await, json!({"name": "bash", "summary": "touch ~/outside/denied"}));
    agent.answer("allow").await;
    agent.results(2).await;
    assert_eq!(agent.made(&["outside/denied", "outside/approved"]), ["outside/approved"]);

    for mode in ["full-access", "auto"] {
        agent.update(json!({"approval_mode": mode})).await;
        agent.begin(&[engine.run("touch unasked"), engine.run("ln plain linked")]).await;
        assert_has(&agent.answer("deny").await, json!({"summary": "ln plain linked"}));
        agent.results(2).await;
        assert!(agent.made(&["project/linked"]).is_empty());
    }

    // No safety model says yes here.
    agent.begin(&[engine.escalate("touch ~/outside/unchecked")]).await;
    agent.answer("deny").await;
    agent.results(1).await;

    agent.update(json!({"approval_mode": "manual"})).await;
    let edit = engine.write(&agent.daemon.project.join("edited"));
    agent.begin(&[engine.run("touch asked ~/outside/asked"), edit, engine.escalate("sleep 617")]).await;
    for _ in 0..3 {
        agent.answer("allow").await;
    }
    eventually("the command runs", || agent.daemon.running("617") == 1).await;
    agent.client.call("interrupt", json!({"session": agent.session})).await;
    agent.client.take(json!({"type": "turn_ended", "outcome": "interrupted"})).await;
    eventually("the command ends", || agent.daemon.running("617") == 0).await;
    assert_eq!(agent.made(&["project/asked", "outside/asked", "project/edited"]), ["project/asked", "project/edited"]);
}

async fn a_subagent_is_held_too_even_in_the_home(engine: Engine) {
    let rules = json!([{"prefix": "mkfifo", "action": "forbid"}]);
    let mut agent =
        Agent::hire(engine, json!({"cwd": "~", "approval_mode": "auto-edit", "command_rules": rules})).await;
    let line = "for f in .ssh/id; do cat $f; done; touch made .jucode/made .ssh/made; echo ran-$?";
    let task = script("look around", &[engine.run("mkfifo fifo"), engine.run(line)]);
    let spawn = match engine {
        Engine::Claude => tool("Agent", json!({"description": "scout", "prompt": task, "run_in_background": false})),
        Engine::Codex => tool("multi_agent_v1::spawn_agent", json!({"message": task})),
    };
    let session = agent.client.call("session_create", json!({"agent": "ops"})).await["session"].clone();
    let message = json!({"session": session, "content": script("go", &[spawn]), "images": [image(&agent.daemon)]});
    // Two of Codex's own sandboxes can race over their stand-ins for missing paths. The loser starts nothing.
    for _ in 0..5 {
        let turn = text(&agent.client.call("user_message", message.clone()).await["execution_id"]);
        agent.client.finish(&turn, "completed").await;
        let told = agent.daemon.model.turn_requests().pop().unwrap().tool_results().pop().unwrap_or_default();
        if !told.contains("fs sandbox helper failed") {
            break;
        }
    }
    let has_run = |request: &jucode_testkit::Recorded| request.tool_results().concat().contains("ran-");
    let results = agent.daemon.model.request(has_run).await.tool_results().concat();
    assert!(!results.contains(SECRET), "{results}");
    assert_eq!(agent.made(&["fifo", "made", ".jucode/made", ".ssh/made"]), ["made"], "{results}");
    // Its images lie among the secrets.
    assert!(agent.daemon.model.turn_requests()[0].body.to_string().contains(&PNG[..10]));
}

async fn what_can_t_hold_is_refused(engine: Engine) {
    let mut agent = Agent::hire(engine, json!({})).await;
    let odd = agent.daemon.home.join("[id]");
    fs::create_dir(&odd).unwrap();
    let change = json!({"agent": "ops", "directories": [{"path": odd, "mode": "ro"}]});
    assert_says(&agent.client.refusal("agent_update", change).await, "[id]");

    let open = json!({"agent": "ops"});
    if agent.engine == Engine::Codex {
        agent.update(json!({"command_rules": [{"prefix": "cat /etc/passwd", "action": "forbid"}]})).await;
        assert_says(&agent.client.refusal("session_create", open.clone()).await, "default.rules allows");
    }
    agent.daemon.crash().await;
    agent.daemon.env("PATH", jucode_testkit::real_engines()).start().await;
    if cfg!(target_os = "linux") {
        assert_says(&agent.daemon.connect().await.refusal("session_create", open).await, "sandbox can't run here");
    }
}

#[tokio::test]
async fn a_new_brief_leaves_claude_code_s_background_work_running() {
    let mut agent = Agent::hire(Engine::Claude, json!({"approval_mode": "auto-edit"})).await;
    agent.turn(&[tool("Bash", json!({"command": "sleep 619", "run_in_background": true}))]).await;
    let engines = engine_pids(&agent.daemon);
    agent.update(json!({"role": "Count the ships."})).await;
    agent.turn(&[]).await;
    assert!(agent.last_request().contains("Count the ships."));
    assert_eq!(engine_pids(&agent.daemon), engines);
}
