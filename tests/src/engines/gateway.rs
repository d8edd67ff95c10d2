//! The real Claude Code and Codex through the daemon's proxy to a gateway on loopback.

use std::{fs, path::PathBuf};

use jucode_testkit::*;
use serde_json::{Value, json};

use super::support::*;
use crate::{
    gateway::{error_in, header, ledger},
    terminals::term::Term,
};

struct Chat {
    daemon: Daemon,
    gateway: Gateway,
    client: Client,
    session: String,
    shell: fn(&str) -> Step,
    /// The user's own settings, and what they held at first.
    settings: (PathBuf, String),
    /// The HTTP proxy of a session that begins on the gateway.
    proxy: ForwardProxy,
}

impl Chat {
    async fn claude(on_gateway: bool) -> Self {
        let (daemon, fields) = super::claude::daemon().await;
        let settled = json!({
            "hasCompletedOnboarding": true,
            "projects": {daemon.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}},
            "customApiKeyResponses": {"approved": [&API_KEY[API_KEY.len() - 20..]]},
        });
        fs::write(daemon.home.join(".claude.json"), settled.to_string()).unwrap();
        fs::create_dir(daemon.home.join(".claude")).unwrap();
        let own =
            json!({"ANTHROPIC_BASE_URL": format!("http://{}", daemon.model.address()), "ANTHROPIC_API_KEY": API_KEY});
        let settings = (daemon.home.join(".claude/settings.json"), json!({"env": own}).to_string());
        Self::start((daemon, fields), settings, super::claude::shell, on_gateway).await
    }

    async fn codex(on_gateway: bool) -> Self {
        let (daemon, fields) = super::codex::daemon().await;
        let config = daemon.home.join(".codex/config.toml");
        let trust = format!("\n[projects.{}]\ntrust_level = \"trusted\"\n", json!(daemon.project));
        let text = fs::read_to_string(&config).unwrap() + &trust;
        Self::start((daemon, fields), (config, text), super::codex::shell, on_gateway).await
    }

    async fn start(
        (mut daemon, mut fields): (Daemon, Value),
        settings: (PathBuf, String),
        shell: fn(&str) -> Step,
        on_gateway: bool,
    ) -> Self {
        fs::write(&settings.0, &settings.1).unwrap();
        let gateway = Gateway::signed_in(&mut daemon).await;
        let proxy = ForwardProxy::start(daemon.model.address()).await;
        if on_gateway {
            daemon.env("HTTP_PROXY", proxy.url()).env("NO_PROXY", "inner.invalid");
        }
        // The title model is then the gateway's.
        daemon.configure(json!({"provider": "jucode", "base_url": null, "api_key_env": null})).start().await;
        let mut client = daemon.connect().await;
        fields["options"]["jucode_gateway"] = json!(on_gateway);
        let session = create(&daemon, &mut client, &fields).await;
        Self { daemon, gateway, client, session, shell, settings, proxy }
    }

    async fn call(&mut self, op: &str, mut fields: Value) -> Value {
        fields["session"] = json!(self.session);
        self.client.call(op, fields).await
    }

    async fn is_listed_on_gateway(&mut self) -> bool {
        self.client.row(&self.session).await["gateway"] == true
    }

    /// The one key that is in force.
    fn key(&self) -> String {
        let files: Vec<_> = fs::read_dir(self.daemon.state().join("gateway-keys")).unwrap().flatten().collect();
        assert_eq!(files.len(), 1);
        fs::read_to_string(files[0].path()).unwrap()
    }

    async fn status(&self, request: &str, key: &str) -> u16 {
        self.daemon.http(request, &[&format!("x-api-key: {key}")], "").await.status
    }

    async fn runs_with_a_key_that_nobody_sees(mut self) {
        let (session, key) = (self.session.clone(), self.key());
        assert!(key.starts_with("jgw-") && key.len() == 52 && self.is_listed_on_gateway().await);
        let turn =
            self.client.start(&session, &[(self.shell)("env > seen"), say("a").then(gate("g")).then(say("b"))]).await;
        answer(&mut self.client, &session, json!({"decision": "allow"})).await;
        self.client.take(json!({"type": "assistant_delta", "delta": "a"})).await;
        self.gateway.model.open("g");
        self.client.finish(&turn, "completed").await;
        let (row, request) = (ledger(&self.daemon).remove(0), self.gateway.model.turn_requests().remove(0));
        assert_has(&row, json!({"channel_kind": "jucode", "upload": true}));
        assert_eq!(header(&request, "x-jucode-turn"), row["turn_id"].as_str());
        assert_eq!((header(&request, "x-jucode-group"), header(&request, "x-api-key")), (None, None));

        let seen = fs::read_to_string(self.daemon.project.join("seen")).unwrap();
        let commands = format!("{:?}", self.daemon.processes().iter().map(|it| &it.command).collect::<Vec<_>>());
        assert!(seen.contains("HOME="));
        for text in [seen, commands, self.daemon.log(), fs::read_to_string(self.daemon.journal(&session)).unwrap()] {
            assert!(!text.contains(&key) && !text.contains("mock-access"), "{text}");
        }

        let model = request.body["model"].as_str().unwrap();
        let group = |id, models: &[&str]| json!({"id": id, "models": models});
        let groups = [group("mine", &[model]), group("usual", &[model]), group("other", &["x"])];
        self.gateway.reply("/v1/open/groups", 200, json!({"groups": groups}));
        self.daemon.configure(json!({"jucode_groups": {model: "usual"}}));
        self.gateway.expire_access_tokens();
        for (group, billed) in [("mine", "mine"), ("other", "usual")] {
            self.call("session_meta", json!({"group": group})).await;
            self.client.turn(&session, &[say("ok")]).await;
            assert_eq!(header(&self.gateway.model.turn_requests().pop().unwrap(), "x-jucode-group"), Some(billed));
        }

        assert_eq!(self.status("GET /gw/v1/models", &key).await, 200);
        assert_eq!(self.status("GET /gw/v1/models", &self.daemon.token()).await, 401);
        for other in ["GET /gw/v1/open/groups", "POST /gw/tools/v1/search", "POST /gw/v1/messages/../oauth/revoke"] {
            assert_eq!(self.status(other, &key).await, 404);
        }
        close(&mut self.client, &session).await;
        assert_eq!(self.status("GET /gw/v1/models", &key).await, 401);

        self.client.turn(&session, &[say("as it last ran")]).await;
        assert!(self.key() != key && self.daemon.model.requests().is_empty() && self.proxy.targets().is_empty());
        assert!(self.daemon.cli(&["logout"]).await.status.success());
        let turn = self.client.start(&session, &[say("signed out")]).await;
        let frames = self.client.finish(&turn, "failed").await;
        assert!(error_in(&frames).contains("jucode login"), "{frames:?}");
        assert_eq!(fs::read_to_string(&self.settings.0).unwrap(), self.settings.1);
    }

    async fn moves_there_and_back(mut self) {
        let session = self.session.clone();
        let first = send(&mut self.client, &session, &script("said-first", &[gate("g").then(say("one"))])).await;
        self.daemon.model.reached("g").await;
        self.call("set_gateway", json!({"gateway": true, "model": "moved"})).await;
        let second = send(&mut self.client, &session, &script("said-second", &[say("two")])).await;
        assert!(!self.is_listed_on_gateway().await);
        self.daemon.model.open("g");
        assert_eq!(text_of(&self.client.finish(&first, "completed").await), "one");
        assert_eq!(text_of(&self.client.finish(&second, "completed").await), "two");
        assert!(self.is_listed_on_gateway().await);
        let [request] = &self.gateway.model.turn_requests()[..] else { panic!("one request went through") };
        assert!(request.body["model"] == "moved" && request.user_messages().concat().contains("said-first"));
        // The first turn was not the gateway's, so it wrote no title for it.
        assert!(self.gateway.requests("/v1/chat").is_empty());

        let key = self.key();
        self.call("set_gateway", json!({"gateway": false})).await;
        assert!(!self.is_listed_on_gateway().await);
        assert_eq!(self.status("GET /gw/v1/models", &key).await, 401);
        self.client.turn(&session, &[say("three")]).await;
        assert!(self.daemon.model.turn_requests().pop().unwrap().user_messages().concat().contains("said-second"));
        let kinds: Vec<_> = ledger(&self.daemon).iter().map(|row| row["channel_kind"].clone()).collect();
        assert_eq!(kinds, ["local", "jucode", "local"]);
        ledger(&self.daemon)
            .iter()
            .for_each(|row| assert_has(row, json!({"requests": 1, "output_tokens": USAGE.output})));
        assert_eq!(said(&self.client.transcript(&session).await, "assistant"), ["one", "two", "three"]);
        assert_eq!(fs::read_to_string(&self.settings.0).unwrap(), self.settings.1);
    }

    async fn an_agent_keeps_its_tools_and_cannot_read_the_key(mut self, shell: fn(&str) -> Step) {
        let engine = self.client.row(&self.session).await["engine"].clone();
        let hired = json!({"agent": "ops", "name": "Ops", "role": "Work.", "cwd": self.daemon.project, "engine": engine, "approval_mode": "full-access"});
        self.client.call("agent_create", hired).await;
        self.session =
            self.client.call("session_create", json!({"agent": "ops"})).await["session"].as_str().unwrap().into();
        self.client.turn(&self.session, &[say("first")]).await;
        self.call("set_gateway", json!({"gateway": true})).await;
        // In a script, since Claude Code refuses outright a command line that names a secret.
        let look = format!("cat {}/gateway-keys/* > seen; env >> seen", self.daemon.state().display());
        fs::write(self.daemon.project.join("look.sh"), look).unwrap();
        self.client.turn(&self.session, &[shell("sh look.sh"), say("done")]).await;
        let seen = fs::read_to_string(self.daemon.project.join("seen")).unwrap();
        assert!(seen.contains("HOME=") && !seen.contains(&self.key()), "{seen}");
        assert!(self.gateway.model.turn_requests()[0].body["tools"].to_string().contains("message_agent"));
    }

    async fn says_why_the_gateway_fails_and_goes_on(mut self, route: &str) {
        let session = self.session.clone();
        self.gateway.reply(route, 402, json!({"error": {"message": "no points are left"}}));
        let turn = self.client.start(&session, &[say("refused")]).await;
        let frames = self.client.finish(&turn, "failed").await;
        assert!(error_in(&frames).contains("no points are left"), "{frames:?}");

        // Without the list of groups, the request might be billed at another rate.
        self.gateway.restore(route);
        self.gateway.reply("/v1/open/groups", 403, json!({"message": "no groups for you"}));
        self.call("session_meta", json!({"group": "mine"})).await;
        let turn = self.client.start(&session, &[say("unlisted")]).await;
        let frames = self.client.finish(&turn, "failed").await;
        assert!(error_in(&frames).contains("no groups for you"), "{frames:?}");
        self.call("session_meta", json!({"group": ""})).await;

        let asked = self.gateway.requests(route).len();
        self.gateway.hold(route);
        let turn = self.client.start(&session, &[say("too slow")]).await;
        eventually("the request is held", || self.gateway.requests(route).len() > asked).await;
        self.call("interrupt", json!({})).await;
        self.client.finish(&turn, "interrupted").await;
        self.gateway.release(route);
        assert_eq!(text_of(&self.client.turn(&session, &[say("back")]).await), "back");
        let usage = self.call("session_usage", json!({})).await;
        assert_has(&usage["totals"], json!({"turns": 4, "gateway_requests": 1, "pending_requests": 1}));
    }

    async fn has_its_own_key_in_a_terminal(mut self) {
        self.client.turn(&self.session, &[say("first-reply")]).await;
        self.call("set_gateway", json!({"gateway": true})).await;
        let engines_key = self.key();
        let mut term = Term::of(&self.call("session_tui", json!({})).await);
        let key = self.key();
        assert_ne!(key, engines_key);
        term.until_shown(&mut self.client, "first-reply").await;
        let message = script("from-the-terminal", &[say("typed-").then(say("reply"))]);
        term.press(&mut self.client, &format!("\x1b[200~{message}\x1b[201~")).await;
        term.until_shown(&mut self.client, "from-the-terminal").await;
        term.press(&mut self.client, "\r").await;
        term.until_shown(&mut self.client, "typed-reply").await;
        assert_eq!(self.daemon.model.turn_requests().len(), 1);
        let typed = self.gateway.model.turn_requests().remove(0);
        assert!(header(&typed, "authorization").unwrap().contains("mock-access"));
        assert_eq!(header(&typed, "x-jucode-turn"), None, "it would be charged to another turn");
        assert!(self.daemon.processes().iter().all(|process| !format!("{:?}", process.command).contains(&key)));
        self.client.call("term_close", term.named()).await;
        self.client.take(json!({"type": "surface", "surface": "gui"})).await;
        assert_eq!(self.status("GET /gw/v1/models", &key).await, 401);

        // The engine's own totals now hold the typed turn, which the next one must not take over.
        self.client.turn(&self.session, &[say("back")]).await;
        let turn = |billed| json!({"input_tokens": USAGE.input, "gateway_requests": billed});
        assert_has(&self.call("session_usage", json!({})).await["turns"], json!([turn(0), turn(1)]));
    }
}

#[tokio::test]
async fn claude_runs_with_a_key_that_nobody_sees() {
    Chat::claude(true).await.runs_with_a_key_that_nobody_sees().await;
}

#[tokio::test]
async fn codex_runs_with_a_key_that_nobody_sees() {
    Chat::codex(true).await.runs_with_a_key_that_nobody_sees().await;
}

#[tokio::test]
async fn claude_says_why_the_gateway_fails_and_goes_on() {
    Chat::claude(true).await.says_why_the_gateway_fails_and_goes_on("/v1/messages").await;
}

#[tokio::test]
async fn codex_says_why_the_gateway_fails_and_goes_on() {
    Chat::codex(true).await.says_why_the_gateway_fails_and_goes_on("/v1/responses").await;
}

#[tokio::test]
async fn claude_moves_there_and_back() {
    Chat::claude(false).await.moves_there_and_back().await;
}

#[tokio::test]
async fn codex_moves_there_and_back() {
    Chat::codex(false).await.moves_there_and_back().await;
}

#[tokio::test]
async fn claude_has_its_own_key_in_a_terminal() {
    Chat::claude(false).await.has_its_own_key_in_a_terminal().await;
}

#[tokio::test]
async fn codex_has_its_own_key_in_a_terminal() {
    Chat::codex(false).await.has_its_own_key_in_a_terminal().await;
}

#[tokio::test]
async fn an_agent_on_claude_keeps_its_tools_and_cannot_read_the_key() {
    Chat::claude(false).await.an_agent_keeps_its_tools_and_cannot_read_the_key(super::claude::shell).await;
}

#[tokio::test]
async fn an_agent_on_codex_keeps_its_tools_and_cannot_read_the_key() {
    let sandboxed = |line: &str| tool("exec_command", json!({"cmd": line}));
    Chat::codex(false).await.an_agent_keeps_its_tools_and_cannot_read_the_key(sandboxed).await;
}

#[tokio::test]
async fn a_move_that_fails_changes_nothing_and_one_that_waits_outlasts_a_crash() {
    let mut chat = Chat::claude(false).await;
    let (session, onto) =
        (chat.session.clone(), |model| json!({"session": chat.session, "gateway": true, "model": model}));
    let (plainly, badly) = (onto(None), onto(Some("--bad")));
    assert_says(&chat.client.refusal("set_gateway", badly).await, "a model's name");
    assert!(chat.daemon.cli(&["logout"]).await.status.success());
    assert_says(&chat.client.refusal("set_gateway", plainly.clone()).await, "jucode login");
    let fields = json!({"cwd": chat.daemon.project, "engine": "claude", "options": {"jucode_gateway": true}});
    assert_says(&chat.client.refusal("session_create", fields).await, "jucode login");
    let built_in = chat.client.session(&chat.daemon.project).await;
    assert_says(
        &chat.client.refusal("set_gateway", json!({"session": built_in, "gateway": true})).await,
        "does not take",
    );

    chat.gateway.sign_in(&chat.daemon, 3600);
    chat.client.start(&session, &[gate("g")]).await;
    chat.daemon.model.reached("g").await;
    chat.client.call("set_gateway", plainly).await;
    chat.daemon.crash().await;
    chat.daemon.start().await;
    chat.client = chat.daemon.connect().await;
    chat.client.turn(&session, &[say("there")]).await;
    assert!(chat.is_listed_on_gateway().await && chat.gateway.model.turn_requests().len() == 1);
}
